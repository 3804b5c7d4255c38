#include "plugins/native/collect.h"

#include "plugins/native/naming/bus_guard.h"
#include "plugins/native/naming/jit.h"
#include "plugins/native/recorder.h"
#include "plugins/native/sampling/diagnosis.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/tool.h>
#include <profmux/sdk/values.h>

#include <fcntl.h>
#include <math.h>
#include <sys/resource.h>

#define POLL_SEC 0.02 /* short, so that a file is opened before a script deletes it */
#define MAX_STACK_BYTES 65528

static int check_attachable(uint32_t pid)
{
    if (check_process_exists((int)pid))
        return pmx->status();
    AUTO_FREE char *path = xasprintf("/proc/%u/maps", pid);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return pmx->fail(PMX_PERMISSION_DENIED, "Run profmux as that process's user, or as root.",
                         "not allowed to look into process %u", pid);
    if (!proc_is_running(pid))
        return pmx->fail(PMX_NOT_FOUND, "Name a process that is running.", "process %u has ended",
                         pid);
    return PMX_OK;
}

static int read_request(const pmx_value *params, struct run *run)
{
    const pmx_value *options = pmx_get(params, "options");
    run->call_graph = pmx_flag(params, "call_graph");
    run->kernel_symbols = pmx_flag(params, "kernel_symbols");
    run->frequency_hz = (uint32_t)pmx_number(params, "frequency_hz", 0);
    run->delay_sec = pmx_number(params, "start_delay_sec", 0);
    run->stack_bytes = (uint32_t)fmin(pmx_number(options, "stack_kb", 0) * 1024, MAX_STACK_BYTES);
    run->buffer_bytes = (uint32_t)pmx_number(options, "buffer_kb", 0) * 1024;
    run->event_period = (uint32_t)pmx_number(options, "event_period", 0);
    if (!pmx_get(params, "command")) {
        run->cpus = pmx_text(params, "affinity", NULL);
        if (proc_check_namespace())
            return pmx->status();
    }
    uint32_t pid = (uint32_t)pmx_number(params, "pid", 0);
    if (pid && check_attachable(pid))
        return pmx->status();
    run->pid = pid ? (uint32_t)proc_status_number(pid, "Tgid", pid) : 0;
    return events_choose(params, &run->events);
}

static int launch(struct run *run, const char *folder, bool jit)
{
    AUTO_WORDS struct words env = {0};
    if (jit)
        jit_environment(folder, run->call_graph, &env);
    run->program = pmx->program_start(run->result, words_argv(&env));
    if (!run->program)
        return pmx->status();
    run->pid = (uint32_t)pmx->process_id(run->program);
    return PMX_OK;
}

/* ptrace sees CPU time alone, and only that of processes which we name. */
static bool can_trace(const struct run *run)
{
    for (size_t i = CPU_TIME + 1; i < run->events.count; i++)
        if (!run->events.items[i].optional)
            return false;
    return run->pid && !run->cpus;
}

static void *fall_back(struct run *run)
{
    AUTO_VALUE pmx_value *refusal = pmx->value_copy(pmx->error());
    const char *cause = pmx_text(refusal, "message", ""), *hint = pmx_text(refusal, "hint", "");
    void *state = ptrace_sampler.open(run);
    if (state) {
        add_line(pmx->result_info(run->result), "warnings",
                 "Sampled with ptrace, which is slower and coarser, as %s. %s", cause, hint);
        return state;
    }
    AUTO_FREE char *second = xstrdup(pmx_text(pmx->error(), "message", ""));
    AUTO_FREE char *hints =
        xasprintf("%s For ptrace: %s", hint, pmx_text(pmx->error(), "hint", ""));
    pmx->fail(pmx->status(), hints, "%s, and %s", cause, second);
    return NULL;
}

static void *open_sampler(struct run *run, const char *choice, const struct sampler **sampler)
{
    *sampler = same(choice, "ptrace") ? &ptrace_sampler : &perf_sampler;
    if (*sampler == &ptrace_sampler && !can_trace(run)) {
        pmx->fail(
            PMX_INVALID_ARGUMENT, "Leave out sampler=ptrace.",
            "the ptrace sampler does without extra_events, system_wide, and `affinity` with `pid`");
        return NULL;
    }
    void *state = (*sampler)->open(run);
    if (state || !same(choice, "auto") || pmx->status() != PMX_UNAVAILABLE || !can_trace(run))
        return state;
    *sampler = &ptrace_sampler;
    return fall_back(run);
}

/* The kernel time so far of the process and of those that it has started; NaN once it is gone. */
static double system_seconds(const struct run *run)
{
    double seconds = proc_system_seconds(run->pid);
    for (uint32_t id = 1; id <= run->tasks.processes.count; id++) {
        const struct process *process = tasks_process_at(&run->tasks, id);
        if (process->threads && process->pid != run->pid)
            seconds += fmax(proc_system_seconds(process->pid), 0);
    }
    return seconds;
}

static void watch(struct run *run, const pmx_value *params, const struct sampler *sampler,
                  void *state)
{
    pmx_value *info = pmx->result_info(run->result);
    double now = monotonic_seconds(), begin = now + run->delay_sec;
    double end = run->program ? INFINITY : begin + pmx_number(params, "duration_sec", 0);
    bool recording = false, ended = false, attached = run->pid && !run->program;
    double system_before = NAN;
    while (!ended && now < end) {
        if (!recording && now >= begin) {
            sampler->begin(state);
            system_before = attached ? system_seconds(run) : NAN;
            recording = true;
        }
        ended = sampler->poll(state, fmin(POLL_SEC, (recording ? end : begin) - now));
        if (attached && !proc_is_running(run->pid)) {
            add_line(info, "notes", "Process %u ended before duration_sec was over.", run->pid);
            ended = true;
        }
        if (!ended)
            recorder_advance(run->recorder);
        now = monotonic_seconds();
    }
    run->system_sec = attached ? system_seconds(run) - system_before : NAN;
    if (!run->program)
        pmx_put_number(info, "elapsed_sec", fmax(now - begin, 0));
    if (!recording)
        add_line(info, "warnings",
                 "The run ended within start_delay_sec (%g): nothing was sampled.", run->delay_sec);
}

static int measure(struct run *run, const pmx_value *params)
{
    const struct sampler *sampler;
    void *state = open_sampler(run, pmx_text(pmx_get(params, "options"), "sampler", ""), &sampler);
    if (!state) {
        int status = pmx->status();
        if (run->program)
            pmx->process_abort(run->program);
        return status;
    }
    watch(run, params, sampler, state);
    sampler->close(state);
    if (run->program && pmx->process_finish(run->program, NULL))
        return pmx->status();

    account_for_unseen_time(run);
    recorder_finish(run->recorder);
    diagnose(run);
    pmx_value *platform = pmx_map(pmx->result_info(run->result), "platform_info");
    pmx_put_text(platform, "sampler", sampler->name);
    put_printf(platform, "frequency_hz", "%u", run->frequency_hz);
    return PMX_OK;
}

int native_collect(const pmx_value *params, pmx_result *result)
{
    struct run run = {.result = result};
    bool launching = pmx_get(params, "command"), jit = pmx_flag(pmx_get(params, "options"), "jit");
    if (read_request(params, &run) ||
        (launching && launch(&run, pmx_text(params, "working_dir", "."), jit)))
        return pmx->status();

    /* After the launch, so that the program keeps the user's limit and priority. Where we may, we
     * go first: among hundreds of busy threads, a fair share is too small to keep up. */
    int niceness = getpriority(PRIO_PROCESS, 0);
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    bus_guard_begin();
    tasks_init(&run.tasks);
    run.recorder = recorder_new(&run);
    setpriority(PRIO_PROCESS, 0, PRIO_MIN);

    int status = measure(&run, params);
    if (launching && jit)
        jit_clean_up(&run.tasks);

    recorder_free(run.recorder);
    tasks_free(&run.tasks);
    bus_guard_end();
    setrlimit(RLIMIT_NOFILE, &files);
    setpriority(PRIO_PROCESS, 0, niceness);
    return status;
}
