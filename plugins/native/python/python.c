#include "plugins/native/python/python.h"

#include "plugins/native/python/stand_ins.h"
#include "plugins/native/python/weave.h"
#include "plugins/native/run.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/values.h>

#include <errno.h>
#include <string.h>

#define RELEASE_CANDIDATE 0xc /* from this stage of a version on, its structs stay as they are */
#define START_UP_SEC 0.05     /* a launched Python is to be found before it runs the script */
#define EXACT_HINT "The backend option sampler=ptrace stops the thread for each sample."
#define NOTABLE_SHARE 0.02
#define NOTABLE_COUNT 20

/* A process that has the interpreter loaded. */
struct python_process {
    uint32_t pid;
    uint32_t interpreter; /* its id; 0 for another program */
    uint64_t bias;        /* from the addresses of its file to those of the process */
    struct runtime runtime;
};

struct python {
    struct run *run;
    struct records interpreters; /* of every module that was seen, most of which hold none */
    struct records processes;
    struct python_process latest;
    struct stack_reader reader;
    struct capture capture; /* of a thread that stands still */
    struct watchers *watchers;
    double watched_since;
    struct stand_ins stand_ins;
    uint64_t samples[MISSED + 1]; /* by enum timing, but for those that got a stand-in */
    uint64_t replaced;
    struct weaver weaver;
};

struct python *python_new(struct run *run, bool keep_interpreter)
{
    struct python *python = xcalloc(1, sizeof *python);
    size_t depth = run->call_graph ? MAX_FRAMES : 1;
    python->run = run;
    python->interpreters = RECORDS(struct interpreter, sizeof(struct module *));
    python->processes = RECORDS(struct python_process, sizeof(uint32_t));
    stack_reader_init(&python->reader, depth);
    python->watchers = watchers_new(depth);
    stand_ins_init(&python->stand_ins);
    weaver_init(&python->weaver, run, keep_interpreter);
    return python;
}

void python_free(struct python *python)
{
    watchers_free(python->watchers);
    stand_ins_free(&python->stand_ins);
    weaver_free(&python->weaver);
    stack_reader_free(&python->reader);
    free(python->capture.stack.frames);
    records_free(&python->interpreters);
    records_free(&python->processes);
    free(python);
}

/* The id of the interpreter in that module, or 0. */
static uint32_t interpreter_id(struct python *python, const struct module *module)
{
    if (!module || module->kind != MODULE_ELF)
        return 0;
    uint32_t before = python->interpreters.count;
    uint32_t id = records_intern(&python->interpreters, &module);
    struct interpreter *interpreter = records_at(&python->interpreters, id);
    if (id > before)
        *interpreter = interpreter_in(module);
    return interpreter->evaluator ? id : 0;
}

/* The runtime's address stays 0 if its stacks cannot be read. False if the thread is gone. */
static bool find_runtime(struct python *python, uint32_t tid, struct python_process *process)
{
    const struct interpreter *interpreter = records_at(&python->interpreters, process->interpreter);
    pmx_value *info = pmx->result_info(python->run->result);
    const char *path = interpreter->module->path;
    uint64_t version = 0;
    uint64_t readable = interpreter->version ? interpreter->version : interpreter->evaluator;
    if (!read_process(tid, process->bias + readable, &version, sizeof version)) {
        if (errno != EPERM && errno != ENOSYS)
            return false;
        add_line(info, "notes",
                 "%s is shown by its C frames, as its memory may not be read (%s). Launch it under "
                 "profmux, or run with the capability SYS_PTRACE.",
                 path, strerror(errno));
        return true;
    }
    bool released = version >> 24 == 3 && (version >> 4 & 0xf) >= RELEASE_CANDIDATE;
    uint32_t minor = interpreter->version && released ? version >> 16 & 0xff : interpreter->minor;
    uint64_t address = process->bias + interpreter->runtime;
    if (interpreter->runtime && layout_find(minor, tid, address, &process->runtime.layout))
        process->runtime.address = address;
    else
        add_line(info, "notes",
                 "%s is shown by its C frames: Python frames are read from CPython 3.%d to 3.%d.",
                 path, OLDEST_MINOR, NEWEST_MINOR);
    return true;
}

struct search {
    struct python *python;
    struct process *process;
    const struct module *wanted; /* or NULL, for one that is named like Python */
    struct python_process found;
};

static void look_at_region(void *data, const struct region *region)
{
    struct search *search = data;
    if (search->found.interpreter || (!search->wanted && !strstr(region->path, "python")))
        return;
    struct site site = tasks_locate(&search->python->run->tasks, search->process, region->start);
    if (search->wanted && site.module != search->wanted)
        return;
    search->found.interpreter = interpreter_id(search->python, site.module);
    search->found.bias = region->start - site.address;
}

static void remember(struct python *python, struct python_process process)
{
    uint32_t id = records_intern(&python->processes, &process.pid);
    *(struct python_process *)records_at(&python->processes, id) = python->latest = process;
    if (process.runtime.address)
        watchers_add_process(python->watchers, process.pid, &process.runtime);
}

static bool look_for_interpreter(struct python *python, struct process *process, uint32_t tid,
                                 const struct module *wanted)
{
    struct search search = {python, process, wanted, {.pid = process->pid}};
    struct python_process *found = &search.found;
    proc_regions(process->pid, look_at_region, &search);
    if (!found->interpreter || !find_runtime(python, tid, found))
        return false;
    remember(python, *found);
    return true;
}

/* False after an exec, or when the id has passed to another process. */
static bool is_loaded_in(struct python *python, const struct python_process *known,
                         struct process *process)
{
    if (!known->interpreter)
        return false;
    const struct interpreter *interpreter = records_at(&python->interpreters, known->interpreter);
    struct site site =
        tasks_locate(&python->run->tasks, process, known->bias + interpreter->evaluator);
    return site.module == interpreter->module && site.address == interpreter->evaluator;
}

static const struct module *interpreter_among(struct python *python, const struct trace *trace)
{
    for (size_t i = 0; i < trace->count; i++) {
        const struct module *module = trace->sites[i].module;
        if ((!i || module != trace->sites[i - 1].module) && interpreter_id(python, module))
            return module;
    }
    return NULL;
}

/* NULL for another program. */
static const struct python_process *process_of(struct python *python, const struct thread *thread,
                                               const struct trace *trace)
{
    struct process *process = thread->process;
    uint32_t id = records_find(&python->processes, &process->pid);
    if (id && is_loaded_in(python, records_at(&python->processes, id), process))
        return records_at(&python->processes, id);
    const struct module *module = interpreter_among(python, trace);
    if (!module)
        return NULL;
    if (is_loaded_in(python, &python->latest, process)) { /* a fork, which may be gone by now */
        python->latest.pid = process->pid;
        remember(python, python->latest);
    } else if (!look_for_interpreter(python, process, thread->tid, module)) {
        return NULL;
    }
    return &python->latest;
}

void python_watch(struct python *python, const struct python_feed *feeds, size_t count)
{
    struct run *run = python->run;
    /* On the whole system, the watchers' own events would wake them without end. */
    for (size_t i = 0; i < count; i++)
        if (run->pid || feeds[i].is_clock)
            watchers_add_feed(python->watchers, feeds[i]);
    python->watched_since = monotonic_seconds();
    for (uint32_t id = 1; id <= run->tasks.processes.count; id++) {
        struct process *process = tasks_process_at(&run->tasks, id);
        look_for_interpreter(python, process, process->pid, NULL);
    }
}

bool python_is_watching(const struct python *python)
{
    return watchers_running(python->watchers) ||
           monotonic_seconds() < python->watched_since + START_UP_SEC;
}

void python_unwatch(struct python *python)
{
    watchers_stop(python->watchers);
}

void python_weave(struct python *python, const struct thread *thread, const struct sample *sample,
                  struct trace *trace)
{
    if (python->weaver.keep_interpreter && !python->run->call_graph)
        return;
    const struct python_process *process = process_of(python, thread, trace);
    if (!process || !process->runtime.address)
        return;
    struct capture *taken = NULL, *capture = &python->capture;
    capture->timing = MISSED;
    if (sample->snapshot.still_tid && interpreter_among(python, trace))
        stack_reader_expect(&python->reader, thread->tid);
    if (!sample->snapshot.still_tid)
        taken = watchers_take(python->watchers, sample);
    else if (stack_read(&python->reader, &process->runtime, process->pid, thread->tid,
                        &capture->stack))
        capture->timing = ON_TIME;
    if (taken)
        capture = taken;
    if (capture->timing != ON_TIME && stand_ins_use(&python->stand_ins, sample, trace)) {
        python->replaced++;
    } else {
        python->samples[capture->timing]++;
        weave(&python->weaver, records_at(&python->interpreters, process->interpreter), capture,
              trace);
    }
    if (taken && taken->timing == ON_TIME)
        stand_ins_keep(&python->stand_ins, sample, trace);
    capture_free(taken);
}

void python_add_notes(const struct python *python)
{
    pmx_value *info = pmx->result_info(python->run->result);
    double late = (double)python->samples[LATE], missed = (double)python->samples[MISSED];
    double all = (double)python->samples[ON_TIME] + (double)python->replaced + late + missed;
    if (all > 0) /* the thread waits while its frames are read */
        pmx_put_flag(info, "costly_samples", true);
    if (missed >= NOTABLE_COUNT && missed > all * NOTABLE_SHARE)
        add_line(info, "warnings",
                 "In %.0f%% of Python's samples the thread had moved on before its stack was read: "
                 "see " STACK_NOT_READ ". " EXACT_HINT,
                 100 * missed / all);
    if (late >= NOTABLE_COUNT && late > all * NOTABLE_SHARE)
        add_line(
            info, "warnings",
            "%.0f%% of Python's stacks were read late: they lack their C frames, and lines that "
            "call the kernel get too much of them. " EXACT_HINT,
            100 * late / all);
    if (python->replaced >= NOTABLE_COUNT && (double)python->replaced > all / 2)
        add_line(
            info, "notes",
            "Only %.0f%% of Python's stacks could be read on time. They stand for the rest, so "
            "shares are less certain than the number of samples suggests. " EXACT_HINT,
            100 * (double)python->samples[ON_TIME] / all);
}
