/* The profmux plugin ABI, version 1.1. SPDX-License-Identifier: MIT
 *
 * A plugin is a shared object that exports one function, made by PMX_PLUGIN(). The host hands it
 * a table of services (struct pmx_host, then reachable as `pmx`) and gets its vtable back
 * (struct pmx_plugin). profmux-plugin(3) describes the manifest and the well-known fields.
 *
 * Growth     A struct that crosses starts with its size and only grows at the end; zero or NULL in
 *            a new field means the old behaviour. Initialise with `{.size = sizeof(struct X)}`.
 *            What came with a later minor version is marked "Since 1.N".
 * Ownership  Arguments are borrowed for the call, and the host copies what it keeps. A returned
 *            pointer is borrowed unless its comment says who frees it.
 * Errors     A function that returns `int` gives PMX_OK or an enum pmx_status, and has then called
 *            fail(). One that returns a handle gives NULL, and status() tells the code.
 * Threads    Services are called from the thread that the host called you on, and no other.
 * Processes  A frontend runs in the host. Every other entry runs in a worker that is forked for
 *            one request, so no state survives a request. A plugin that calls no result, table,
 *            process, progress or cancelled service for `hang_timeout_sec` counts as hung.
 */
#ifndef PROFMUX_PLUGIN_H
#define PROFMUX_PLUGIN_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PMX_ABI_MAJOR 1
#define PMX_ABI_MINOR 1

#define PMX_PRINTF(string, first) __attribute__((format(printf, string, first)))

typedef struct pmx_value pmx_value;     /* JSON-like data: parameters, replies, facts */
typedef struct pmx_result pmx_result;   /* facts, a profile, tables and a folder */
typedef struct pmx_table pmx_table;     /* named, typed columns; lives as long as its result */
typedef struct pmx_process pmx_process; /* a launched program or tool */

/* Users see these as error codes, in lower case. */
enum pmx_status {
    PMX_OK = 0,
    PMX_INVALID_ARGUMENT = 1,
    PMX_NOT_FOUND = 2,
    PMX_UNAVAILABLE = 3,
    PMX_PERMISSION_DENIED = 4,
    PMX_BAD_INPUT = 5,
    PMX_BACKEND_FAILED = 6,
    PMX_TIMEOUT = 7,
    PMX_CANCELLED = 8,
    PMX_REGRESSION = 9,
    PMX_IO = 10
};

enum pmx_type { PMX_NULL = 0, PMX_BOOL, PMX_NUMBER, PMX_STRING, PMX_LIST, PMX_MAP };

enum pmx_kind {
    PMX_BACKEND = 1,  /* measures */
    PMX_FRONTEND = 2, /* talks to users */
    PMX_EXTENSION = 3 /* only adds operations, importers or formats, as any kind may */
};

/* ---- The profile model ---------------------------------------------------------------------- */

enum pmx_aggregate {
    PMX_SUM = 0,  /* values add up */
    PMX_MEAN = 1, /* values are averaged, weighted by their sample's `count` */
    PMX_RATIO = 2 /* has no values of its own: scale * numerator / denominator */
};

enum pmx_better { PMX_LOWER_IS_BETTER = 0, PMX_HIGHER_IS_BETTER = 1 };

/* The first metric of a result is the one that reports show by default. Times are in seconds:
 * "cpu_time", "gpu_time". A flat table that also knows inclusive values puts them in a metric
 * named "NAME.inclusive". */
struct pmx_metric {
    uint32_t size;
    uint32_t aggregate; /* enum pmx_aggregate */
    const char *name;
    const char *unit; /* "seconds", "count", "bytes", "percent", ...; NULL for none */
    uint32_t better;  /* enum pmx_better */
    uint32_t numerator, denominator; /* PMX_RATIO: ids of two earlier PMX_SUM metrics */
    uint32_t reserved;
    double scale; /* PMX_RATIO; 0 means 1 */
};

#define PMX_FRAME_INLINED 1u /* the compiler inlined this frame into its parent */
/* Since 1.1. A script's line in a profile without stacks: a frame under it is the native code that
 * it ran, through calls that are unknown, as its own callers are. */
#define PMX_FRAME_SCRIPT_LINE 2u

/* A place in a function. A function is its name and module. Made-up names stand in brackets:
 * "[kernel]", and "[truncated]" as the root of a stack whose outer part is missing. */
struct pmx_frame {
    uint32_t size;
    uint32_t flags;
    const char *function;
    const char *module; /* its path if known, else its name; NULL or "" for unknown */
    const char *file;
    uint32_t line;
    uint32_t reserved;
    /* Since 1.1. The address is that of the module's own file, as objdump shows it; 0 if unknown.
     * In a caller's frame it lies inside the call instruction. */
    uint64_t address;
    const char *build_id; /* of the module, in hexadecimal */
};

/* Who a sample belongs to. The core sets `rank` and `repeat` (from 0) when it merges runs. */
struct pmx_labels {
    uint32_t size;
    uint32_t pid, tid;
    uint32_t rank, repeat;
    uint32_t reserved;
    const char *process, *thread;
    /* Since 1.1. */
    const char *command; /* the process's command line, as it would be typed */
    const char *wait;    /* what a blocked thread waited in, such as "futex" */
};

/* Samples with the same stack, labels and metric are merged as they are added. */
struct pmx_sample {
    uint32_t size;
    uint32_t stack;  /* 0: part of the total that belongs to no listed function */
    uint32_t labels; /* 0: none */
    uint32_t metric;
    double value;
    /* PMX_SUM: how many statistical samples stand behind the value; 0 if it was not sampled or
     * that is unknown. PMX_MEAN: the weight; 0 means 1. */
    uint64_t count;
    /* Since 1.1, for PMX_SUM: when it happened, in seconds since its run began. They are equal for
     * a moment; a span is spread over the slices of time that it covers. `to_sec` 0: unknown. */
    double from_sec, to_sec;
};

/* What result_count() counts. */
enum pmx_part { PMX_METRICS = 1, PMX_FRAMES, PMX_STACKS, PMX_LABELS, PMX_SAMPLES, PMX_SLICES };

/* What result_merge() adds. */
enum pmx_merge { PMX_AS_REPEAT = 0, PMX_AS_RANK = 1 };

/* What job_state() does first. */
enum pmx_job_action { PMX_READ_JOB = 0, PMX_CANCEL_JOB, PMX_FORGET_JOB };

/* ---- Requests and documents ----------------------------------------------------------------- */

/* Without PMX_SHARE_STDIO a launched program reads /dev/null and writes to its result's folder. */
#define PMX_SHARE_STDIO 1u      /* it gets the host's standard streams and terminal */
#define PMX_STDOUT_TO_STDERR 2u /* and its standard output goes to standard error */

struct pmx_request {
    uint32_t size;
    uint32_t flags;
    const char *operation;
    const pmx_value *params;    /* a map, or NULL; the core checks it */
    double default_timeout_sec; /* for a program launched without `timeout_sec`; 0: unlimited */
    void *data;                 /* handed to the two callbacks, which only step() calls */
    /* Optional. `progress` is {message, elapsed_sec}, and `fraction` (0 to 1) where known. */
    void (*on_progress)(void *data, const pmx_value *progress);
    /* Called exactly once. `error` is NULL or {code, message, hint}. `reply` is NULL after an
     * error, except that `regression` comes with the comparison. */
    void (*on_done)(void *data, const pmx_value *reply, const pmx_value *error);
};

/* What an output format writes: one result, or a comparison of two. */
struct pmx_document {
    uint32_t size;
    uint32_t reserved;
    const char *format;
    const pmx_value *params;     /* of the operation, such as `separator` and `output` */
    pmx_result *result;          /* the candidate, in a comparison */
    pmx_result *baseline;        /* NULL unless this is a comparison */
    const pmx_value *comparison; /* the reply of `compare` or `ab`, with all its rows */
};

/* ---- Services ------------------------------------------------------------------------------- */

struct pmx_host {
    uint32_t size;
    uint16_t abi_major, abi_minor;
    const char *version; /* of profmux */

    /* Values. The readers accept NULL, and give NULL or 0 for a value of another type. Numbers
     * are doubles: whole numbers are exact up to 2^53. See value.h for shorthands. */
    pmx_value *(*value_new)(uint32_t type, double number, const char *text); /* yours to free */
    pmx_value *(*value_copy)(const pmx_value *value);                        /* yours to free */
    void (*value_free)(pmx_value *value);
    /* Hands `child` over to a list (`key` NULL) or a map, where it replaces a member of that key.
     * A NULL child removes the key. Returns `child`. */
    pmx_value *(*value_put)(pmx_value *parent, const char *key, pmx_value *child);
    pmx_value *(*value_get)(const pmx_value *map, const char *key);
    /* The child after `previous`, or the first for NULL. */
    pmx_value *(*value_next)(const pmx_value *parent, const pmx_value *previous);
    const char *(*value_key)(const pmx_value *member);
    uint32_t (*value_type)(const pmx_value *value);
    double (*value_number)(const pmx_value *value); /* 0 or 1 for a bool */
    const char *(*value_text)(const pmx_value *value);
    /* Strict JSON: refuses invalid UTF-8, \u0000, repeated keys, trailing text and nesting past
     * 64 levels. Yours to free. */
    pmx_value *(*value_parse)(const char *json, size_t length);
    /* One line of valid JSON, with invalid UTF-8 repaired. Release it with text_free(). */
    char *(*value_print)(const pmx_value *value);
    void (*text_free)(char *text);

    /* Errors and liveness. fail() records the cause (`format`) and the fix (`hint`), replacing an
     * earlier error, and returns `status`. */
    int (*fail)(int status, const char *hint, const char *format, ...) PMX_PRINTF(3, 4);
    int (*status)(void);             /* of the last fail() */
    const pmx_value *(*error)(void); /* {code, message, hint}, until the next fail() */
    void (*log)(const char *format, ...) PMX_PRINTF(1, 2);  /* shown under `verbose = true` */
    void (*progress)(double fraction, const char *message); /* a fraction below 0 is unknown */
    /* PMX_CANCELLED or PMX_TIMEOUT once the request should stop, else PMX_OK. A backend that is
     * told so while measuring returns PMX_OK with what it has; the core marks the result. */
    int (*cancelled)(void);

    /* The checked settings that the named plugin's manifest declares, with their defaults. Since
     * 1.1 also those of "core", and for "policy" {read_only, rules[]}, the rules as lines of text.
     */
    const pmx_value *(*settings)(const char *plugin);

    /* Results. Ids count from 1, and adding the same thing again gives the same id. */
    pmx_result *(*result_open)(const char *name);    /* an id, `last`, a group, a label or a path */
    void (*result_close)(pmx_result *result);        /* only what you opened or made */
    pmx_value *(*result_info)(pmx_result *result);   /* its facts: a map to read and to fill */
    const char *(*result_dir)(pmx_result *result);   /* for a vendor's files; moves on publishing */
    int (*result_write)(pmx_result *result, int fd); /* the lossless file that `import` reads */
    uint32_t (*add_metric)(pmx_result *result, const struct pmx_metric *metric); /* by name */
    uint32_t (*add_frame)(pmx_result *result, const struct pmx_frame *frame);
    /* The stack in which `parent` (0 at the root) called `frame`. */
    uint32_t (*add_stack)(pmx_result *result, uint32_t parent, uint32_t frame);
    uint32_t (*add_labels)(pmx_result *result, const struct pmx_labels *labels);
    void (*add_sample)(pmx_result *result, const struct pmx_sample *sample);
    /* These fill `out`, whose size you set, and return 0 past the last id. A stack's parent has a
     * lower id. Strings are never NULL, and last as long as the result. */
    int32_t (*get_metric)(const pmx_result *result, uint32_t id, struct pmx_metric *out);
    int32_t (*get_frame)(const pmx_result *result, uint32_t id, struct pmx_frame *out);
    int32_t (*get_stack)(const pmx_result *result, uint32_t id, uint32_t *parent, uint32_t *frame);
    int32_t (*get_labels)(const pmx_result *result, uint32_t id, struct pmx_labels *out);
    int32_t (*get_sample)(const pmx_result *result, uint32_t id, struct pmx_sample *out);

    /* Tables. Rows and columns count from 0; setting a cell makes its row. add_table() and
     * add_column() give the existing one of that name. An empty cell reads as NaN or NULL. */
    pmx_table *(*add_table)(pmx_result *result, const char *name);
    pmx_table *(*get_table)(const pmx_result *result, uint32_t id); /* from 1; NULL past the end */
    /* {name, rows, columns[]{name, type: "number" or "string", unit}}, until the next call. */
    const pmx_value *(*table_info)(pmx_table *table);
    uint32_t (*add_column)(pmx_table *table, const char *name, uint32_t type, const char *unit);
    /* Takes `text` in a PMX_STRING column and `number` in a PMX_NUMBER column. */
    void (*set_cell)(pmx_table *table, uint32_t row, uint32_t column, double number,
                     const char *text);
    double (*cell_number)(const pmx_table *table, uint32_t row, uint32_t column);
    const char *(*cell_text)(const pmx_table *table, uint32_t row, uint32_t column);

    /* Processes. The core gives the request's program its `command`, `working_dir`, `env`,
     * `env_file`, `full_env`, `affinity`, streams and time-out, and writes into the result how it
     * ended. `env` is NULL or a NULL-ended list of further KEY=VALUE entries, set last; a bare KEY
     * removes that variable.
     *
     * program_start() leaves the program held just before its exec, for you to attach to; the
     * first process_wait() lets it go. */
    pmx_process *(*program_start)(pmx_result *result, const char *const *env);
    /* What the request's program would get for a variable, to extend it in `env`; or NULL. */
    const char *(*program_getenv)(const char *name);
    /* For a tool that launches the program itself: two words, free of spaces and shell syntax, to
     * give it in place of the program. Each time the tool runs them, they run the program as a
     * child, away from the tool's streams, and exit with 0. For the next tool_start(). The
     * program gets what the tool adds to the environment, and the stub's process is named
     * "profmux-stub". For a tool that follows no child, put PROFMUX_STUB=exec in `env`: the stub
     * then becomes the program, and you set `app_exit_code` from the tool's status unless the core
     * could. With PROFMUX_PASS_PRELOAD=1 in the tool's `env`, its LD_PRELOAD skips the stub. With
     * PROFMUX_STUB=none, the words are the program's own: the tool then gets its environment and
     * `stdin`, and SIGINT when time is up. Both are since 1.1. */
    const char *const *(*program_stub)(pmx_result *result, const char *const *env);
    /* Runs a tool with no input, and captures its two output streams as one. It is ended after
     * `tool_timeout_sec`, not counting the time that a stub's program or `duration_sec` takes.
     * When the request is cancelled or times out, a stub's program is ended (without one, the
     * tool gets SIGINT) and the tool has a few seconds to save its data. */
    pmx_process *(*tool_start)(const char *const *argv, const char *const *env);
    /* Likewise, but its standard output goes to the descriptor `out`, whole. */
    pmx_process *(*tool_start_to)(const char *const *argv, const char *const *env, int out);
    int32_t (*process_id)(const pmx_process *process);
    /* Sleeps until `fd` (or -1) is readable, `timeout_sec` (below 0: no limit) has passed, or a
     * child changes state; it may return sooner. Gives 1 once the process has ended, else 0. With
     * NULL it only sleeps, and gives 1 once cancelled(). It reaps children that have exited, and
     * leaves ptrace stops alone: a tracer peeks with WNOWAIT and leaves exits to it. */
    int32_t (*process_wait)(pmx_process *process, int fd, double timeout_sec);
    /* Waits for the end and releases the process. Fails if it could not be executed, or if a tool
     * had to be ended; an exit status is no failure. `outcome`, if not NULL, is a map that gets
     * `exit_code` or `signal`, and for a tool `output` (capped at 4 MiB: head and tail). */
    int (*process_finish)(pmx_process *process, pmx_value *outcome);
    /* Ends the process and releases it: for giving up, as on a program that is still held. */
    void (*process_abort)(pmx_process *process);
    /* A private folder whose path has no spaces or shell syntax. It ends with the request. */
    const char *(*scratch_dir)(void);

    /* Operations, from a worker. call() fills the map `reply`. render() has the plugin that knows
     * the format write it to `output` (else beside the result), and sets `path`, `format`, `bytes`.
     */
    int (*call)(const char *operation, const pmx_value *params, pmx_value *reply);
    int (*render)(const struct pmx_document *document, pmx_value *reply);

    /* Operations, from a frontend. describe() gives the declaration of the operation with that
     * name or command (NULL if there is none), or for NULL the list of all, which loads every
     * plugin. Declarations last as long as the host. */
    const pmx_value *(*describe)(const char *name);
    uint64_t (*start)(const struct pmx_request *request); /* its handle; errors go to on_done */
    void (*cancel)(uint64_t request);                     /* 0: all, background work included */
    /* Has step() call `ready` while `fd` has one of the poll(2) `events`. 0 ends the watch. */
    void (*watch)(int fd, int32_t events, void (*ready)(void *data), void *data);
    /* Waits up to `timeout_sec` (below 0: no limit) for something to happen, and calls callbacks.
     * With no request and no watch it never waits without limit.
     * Gives the number of unfinished requests, background work included. SIGINT, SIGTERM and
     * SIGHUP cancel them all, and cancelled() says so from then on. */
    uint32_t (*step)(double timeout_sec);

    /* Since 1.1. */

    uint32_t (*result_count)(const pmx_result *result, uint32_t part); /* enum pmx_part */
    /* get_sample() gives a sample over the whole run, without times. This gives the part of a
     * sample that fell into one slice of time, in no particular order. All slices of a result have
     * one width, and lie at multiples of it; it doubles as a run grows. */
    int32_t (*get_slice)(const pmx_result *result, uint32_t id, struct pmx_sample *out);
    /* Narrows an opened result, in memory only, to the time between `from_sec` and `to_sec` (0 and
     * 0: all of it, known or not) and to the samples that `keep` (or NULL) accepts. `keep` may move
     * a sample to another stack. */
    void (*result_narrow)(pmx_result *result, double from_sec, double to_sec,
                          int32_t (*keep)(void *data, uint32_t *stack, uint32_t labels),
                          void *data);
    /* Has the importer that knows the file or folder add it to a result that is being made. */
    int (*result_import)(pmx_result *result, const char *path);

    /* Measuring, from a worker; sdk/measurement.h puts these together. result_new() gives an empty
     * result for the store or, with `whole`, for a further run of that one. Release either with
     * result_close(), which drops what was not published. measure() has a backend fill it with one
     * run of "collect", "timechart" or "roofline", whose `params` it checks. */
    pmx_result *(*result_new)(const pmx_result *whole);
    int (*measure)(const char *operation, const pmx_value *params, pmx_result *result);
    /* Adds the profile of `from`, with `number` as its samples' repeat or rank (enum pmx_merge). */
    int (*result_merge)(pmx_result *into, const pmx_result *from, uint32_t as, uint32_t number);
    int (*result_publish)(pmx_result *result);
    /* Calls the entry "check", "system_info" or "report_raw" of the `backend` in `params`, and adds
     * its `backend` and `mode` to `reply`. Without a name, "system_info" goes to the first
     * configured one that agrees. Only "report_raw" takes a `result`; it writes to the `path` in
     * `params`, and sets `command`. "names" calls nothing, and fails if a name is mistyped. */
    int (*backend_ask)(const char *entry, const pmx_value *params, pmx_result *result,
                       pmx_value *reply);

    /* As program_start(), but executes the words of `wrapper` (the first is a path), followed by
     * the program's path and arguments: for a tool such as valgrind, which becomes the program. */
    pmx_process *(*program_start_under)(pmx_result *result, const char *const *env,
                                        const char *const *wrapper);
    /* Runs the `command` of `params` unmeasured, as `collect` would launch it, and adds to the map
     * `facts` how it ended. An exit status is no failure. */
    int (*program_run)(const pmx_value *params, pmx_value *facts);

    /* For a plugin that offers several backends: the one that is being called. settings() takes
     * this name. */
    const char *(*backend_name)(void);

    /* The facts of the stored result with that id, without its profile; yours to free. As a
     * shortcut, they are empty where their JSON does not hold the text `mention` (or NULL). */
    pmx_value *(*result_facts)(const char *id, const char *mention);
    int (*result_remove)(const char *id);
    /* Background work: {operation, state, label, reply, error}, or NULL if there is none. For an
     * `id` of NULL, the list of all ids, oldest first. Yours to free. */
    pmx_value *(*job_state)(const char *id, uint32_t action);

    /* The parts of render(): all plugins' declared formats, the one that `document` names writing
     * to a descriptor, and whether the policy lets a request write to that path. */
    const pmx_value *(*formats)(void);
    int (*format_write)(const struct pmx_document *document, int fd);
    int (*check_output)(const char *path);
};

/* ---- The vtable ----------------------------------------------------------------------------- */

/* Every function is optional, except that a frontend needs serve() and a backend one way to
 * measure. `params` are those of the operation: checked, and with their defaults. */
struct pmx_plugin {
    uint32_t size;
    uint16_t abi_major, abi_minor; /* a host with another major or an older minor skips it */
    uint32_t kind;                 /* enum pmx_kind */
    uint32_t reserved;
    const char *name; /* letters, digits, '-' and '_' */
    const char *version;
    const char *manifest; /* JSON that declares settings, options, operations, formats; or NULL */

    /* Backends. accepts() says, quickly, whether this host can do that request; on a failure the
     * core tries the next backend. check() fails if the backend is of no use here. */
    int (*accepts)(const char *operation, const pmx_value *params);
    int (*check)(pmx_value *reply); /* binary, binary_found, version, available_analyses, notes */
    int (*system_info)(const pmx_value *params, pmx_value *reply);
    int (*collect)(const pmx_value *params, pmx_result *result);
    int (*timechart)(const pmx_value *params, pmx_result *result);
    int (*roofline)(const pmx_value *params, pmx_result *result);
    /* Writes the tool's report with `extra_args` to `path`, and its argv to the list `command`. */
    int (*report_raw)(const pmx_value *params, pmx_result *result, const char *path,
                      pmx_value *command);

    /* Importers. `head` is the file's first 64 KiB and a NUL, or NULL for a folder. The highest
     * score above 0 wins: 100 for a sure signature, 50 for known columns, 10 for a guess. */
    int32_t (*recognise)(const char *path, const char *head, size_t length);
    int (*import)(const char *path, pmx_result *result);

    /* The operations and output formats that the manifest declares. */
    int (*operate)(const char *operation, const pmx_value *params, pmx_value *reply);
    int (*write)(const struct pmx_document *document, int fd);

    /* Frontends. Gets the words after its name in argv[1...], and returns the exit status. Work
     * that is unfinished by then is ended. */
    int32_t (*serve)(int argc, char **argv);

    /* Since 1.1. Fills `group` from the stored results whose ids are in the list `members`, newest
     * first. The core asks the plugin that has the operation `collect`. */
    int (*merge)(const pmx_value *members, pmx_result *group);
    /* Since 1.1. Adds the ids that `last`, a label or a group stands for to the list `ids` of the
     * map `found`, and sets `is_group`. The core asks the plugin that has `list_results`. */
    int (*resolve)(const char *name, pmx_value *found);
    int (*render)(const struct pmx_document *document, pmx_value *reply); /* likewise */
};

#define PMX_PLUGIN_HEAD                                                                            \
    .size = sizeof(struct pmx_plugin), .abi_major = PMX_ABI_MAJOR, .abi_minor = PMX_ABI_MINOR

extern __attribute__((visibility("hidden"))) const struct pmx_host *pmx;

__attribute__((visibility("default"))) const struct pmx_plugin *
profmux_plugin(const struct pmx_host *host);

/* Put this once in a plugin, after `static const struct pmx_plugin X = {PMX_PLUGIN_HEAD, ...}`. */
#define PMX_PLUGIN(vtable)                                                                         \
    const struct pmx_host *pmx;                                                                    \
    const struct pmx_plugin *profmux_plugin(const struct pmx_host *host)                           \
    {                                                                                              \
        pmx = host;                                                                                \
        return &(vtable);                                                                          \
    }

#ifdef __cplusplus
}
#endif
#endif
