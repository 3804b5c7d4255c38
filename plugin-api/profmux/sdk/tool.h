/* Finding and running a vendor's command-line tool. */
#ifndef PROFMUX_SDK_TOOL_H
#define PROFMUX_SDK_TOOL_H

#include <profmux/sdk/values.h>

/* Lists end with NULL. */
struct tool_search {
    const char *setting;        /* for messages: "binary in [backend.vtune]" */
    const char *configured;     /* that setting's value: a program or its folder; NULL or "" */
    const char *const *names;   /* the program's names, best first */
    const char *const *folders; /* glob patterns of folders that hold it; may be NULL */
    const char *hint;           /* how to get it */
};

/* The tool's absolute path: from the setting, else PATH, else the first pattern that has it, where
 * the highest version wins (5.10 beats 5.9). Yours to free. NULL after failing with
 * PMX_UNAVAILABLE. It starts no process, so accepts() may call it. */
char *find_tool(const struct tool_search *search);

struct tool_run {
    char *name;    /* the tool's file name */
    char *output;  /* both streams, with CR turned into LF; "" if it did not run */
    int exit_code; /* 0 after a signal */
    int signal;
};
void tool_run_free(struct tool_run *run);
#define AUTO_TOOL_RUN __attribute__((cleanup(tool_run_free)))

/* Runs `argv` to its end; `env` is NULL or further KEY=VALUE entries. Fails only if it could not
 * run or had to be ended. `run` starts as {0}, and may be used again. */
int run_tool(const char *const *argv, const char *const *env, struct tool_run *run);
/* The same, and an exit status other than 0 goes to fail_tool(). */
int run_tool_checked(const char *const *argv, const char *const *env, struct tool_run *run,
                     const char *hint);
/* The second half of run_tool(), for the tool at `path` that you started; NULL if that failed. */
int finish_tool(pmx_process *process, const char *path, struct tool_run *run);
bool tool_succeeded(const struct tool_run *run);
/* Fails as "NAME `what`: OUTPUT", quoting the output's error lines, or else its last ones. For a
 * NULL `what`, it says how the tool ended. */
int fail_tool(const struct tool_run *run, int status, const char *hint, const char *what);
/* The rest of the first output line that starts with `prefix`, trimmed; or NULL. Yours to free. */
char *tool_line(const struct tool_run *run, const char *prefix);
/* Adds each output line that starts with `prefix` to the result's warnings, up to ten. */
void keep_tool_warnings(const struct tool_run *run, const char *prefix, pmx_result *result);

/* Ends `argv` with the words that stand for the request's program (see program_stub()). */
int add_program_stub(struct words *argv, pmx_result *result, const char *const *env);

/* Adds the list `extra_args` to `argv`. Each must start with '-', so a value goes after '=' or,
 * in the same entry, after a space, where it is split off. `reserved` names, without dashes, the
 * options that the backend sets itself or that reach outside the result; they are refused, also
 * when shortened (-report-out) or joined to a value (-o/path). */
int add_extra_args(struct words *argv, const pmx_value *extra_args, const char *const *reserved);
/* The same for `tool_args` of `params`, where a value may also be the entry after its option. */
int add_tool_args(struct words *argv, const pmx_value *params, const char *const *reserved);

/* Adds the ids of `pids` to `list`, joined by commas. With `must_exist`, fails as
 * check_process_exists() does. */
int list_pids(struct buf *list, const pmx_value *params, bool must_exist);

/* Fails with PMX_NOT_FOUND unless there is such a process to attach to. */
int check_process_exists(int pid);

/* Adds {name, description} to the list `items` of system_info, and gives that map. */
pmx_value *add_info_item(pmx_value *items, const char *name, const char *description);
/* Sets `available_analyses` of check() to the names in a list of such items. */
void put_available_analyses(pmx_value *reply, const pmx_value *items);

/* kernel.perf_event_paranoid, or PERF_EVENTS_ABSENT if this kernel has no perf events. */
int perf_event_paranoid(void);
#define PERF_EVENTS_ABSENT 100

#endif
