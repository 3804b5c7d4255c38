#include "plugins/native/collect.h"

#include "plugins/native/naming/bus_guard.h"
#include "plugins/native/naming/jit.h"
#include "plugins/native/python/python.h"
#include "plugins/native/recorder.h"
#include "plugins/native/request.h"
#include "plugins/native/sampling/census.h"
#include "plugins/native/sampling/diagnosis.h"
#include "plugins/native/sampling/pace.h"
#include "plugins/native/sampling/unseen.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/values.h>

#include <sys/resource.h>

#define POLL_SEC 0.02 /* short, so that a file is opened before a script deletes it */

static int launch(struct run *run, bool jit)
{
    AUTO_WORDS struct words env = {0};
    if (jit)
        jit_environment(run->call_graph, &env);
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
        pmx->fail(PMX_INVALID_ARGUMENT, "Leave out sampler=ptrace.",
                  "the ptrace sampler does without `extra_events`, `system_wide`, and `affinity` "
                  "with `pid`");
        return NULL;
    }
    void *state = (*sampler)->open(run);
    if (state || !same(choice, "auto") || pmx->status() != PMX_UNAVAILABLE || !can_trace(run))
        return state;
    *sampler = &ptrace_sampler;
    return fall_back(run);
}

/* The kernel time so far of the attached processes and of those that they have started. NaN once
 * one of the former is gone, and where there is none. */
static double system_seconds(const struct run *run)
{
    if (!run->attached_count)
        return NAN;
    double seconds = 0;
    for (size_t i = 0; i < run->attached_count; i++)
        seconds += proc_system_seconds(run->attached[i]);
    for (uint32_t id = 1; id <= run->tasks.processes.count; id++) {
        const struct process *process = tasks_process_at(&run->tasks, id);
        if (process->threads && !run_attaches_to(run, process->pid))
            seconds += fmax(proc_system_seconds(process->pid), 0);
    }
    return seconds;
}

static bool all_attached_have_ended(const struct run *run)
{
    for (size_t i = 0; i < run->attached_count; i++)
        if (proc_is_running(run->attached[i]))
            return false;
    return run->attached_count > 0;
}

/* A sampler at work. */
struct session {
    struct run *run;
    const struct sampler *sampler;
    void *state;
    struct census *census; /* NULL before the recording, and for the whole system */
};

/* True if the time was reached; false if the run ended before. */
static bool watch_until(const struct session *session, double end)
{
    struct run *run = session->run;
    double now = monotonic_seconds(), check_at = now, census_in = 0.001;
    while (now < end) {
        if (session->sampler->poll(session->state, fmin(census_in, end - now)))
            return false;
        recorder_advance(run->recorder);
        census_in = session->census ? fmin(census_take(session->census), POLL_SEC) : POLL_SEC;
        now = monotonic_seconds();
        if (now < check_at)
            continue;
        check_at = now + POLL_SEC / 2;
        if (all_attached_have_ended(run))
            return false;
    }
    return true;
}

static void record(struct session *session)
{
    struct run *run = session->run;
    pmx_value *info = pmx->result_info(run->result);
    double duration = pmx_number(run->params, "duration_sec", INFINITY);
    session->sampler->begin(session->state);
    double system_before = system_seconds(run), begin = monotonic_seconds();
    session->census = run->pid ? census_begin(run, session->sampler, session->state) : NULL;
    /* The core ends a launched program. */
    watch_until(session, run->program ? INFINITY : begin + duration);
    run->system_sec = system_seconds(run) - system_before;
    if (!run->program)
        pmx_put_number(info, "elapsed_sec", monotonic_seconds() - begin);
    for (size_t i = 0; i < run->attached_count; i++)
        if (!proc_is_running(run->attached[i]))
            add_line(info, "notes", "Process %u ended while it was being measured.",
                     run->attached[i]);
}

static void describe_sampling(const struct run *run, const struct sampler *sampler)
{
    pmx_value *info = pmx->result_info(run->result), *platform = pmx_map(info, "platform_info");
    pmx_put_text(info, "sampler", sampler->name);
    pmx_put_number(info, "frequency_hz", run->frequency_hz);
    pmx_put_text(platform, "sampler", sampler->interface);
    put_printf(platform, "frequency_hz", "%u", run->frequency_hz);
}

static int measure(struct run *run)
{
    struct session session = {.run = run};
    const char *choice = pmx_text(pmx_get(run->params, "options"), "sampler", "");
    session.state = open_sampler(run, choice, &session.sampler);
    if (!session.state) {
        int status = pmx->status();
        if (run->program)
            pmx->process_abort(run->program);
        return status;
    }
    pmx_value *info = pmx->result_info(run->result);
    run->began_at = monotonic_seconds();
    if (!run->delay_sec || watch_until(&session, run->began_at + run->delay_sec)) {
        record(&session);
    } else {
        pmx_put_number(info, "elapsed_sec", 0);
        add_line(info, "warnings",
                 "The run ended within `start_delay_sec` (%g): nothing was sampled.",
                 run->delay_sec);
    }
    double ended_at = monotonic_seconds();
    session.sampler->close(session.state);
    if (session.census)
        census_end(session.census, ended_at);
    if (run->program && pmx->process_finish(run->program, NULL))
        return pmx->status();

    account_for_unseen_time(run);
    recorder_finish(run->recorder);
    describe_sampling(run, session.sampler);
    diagnose(run);
    python_add_notes(run->python);
    return PMX_OK;
}

int native_collect(const pmx_value *params, pmx_result *result)
{
    struct run run = {.params = params, .result = result, .system_sec = NAN};
    bool launching = pmx_get(params, "command"), jit = pmx_flag(pmx_get(params, "options"), "jit");
    if (read_request(&run) || (launching && launch(&run, jit))) {
        free(run.attached);
        return pmx->status();
    }

    /* After the launch, so that the program keeps the user's limit and priority. Where we may, we
     * go first: among hundreds of busy threads, a fair share is too small to keep up. */
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    bus_guard_begin();
    tasks_init(&run.tasks);
    run.python = python_new(&run, pmx_flag(pmx_get(params, "options"), "interpreter_frames"));
    run.recorder = recorder_new(&run);
    struct priority priority = priority_raise();

    int status = measure(&run);
    if (launching && jit)
        jit_clean_up(&run.tasks);

    recorder_free(run.recorder);
    python_free(run.python);
    tasks_free(&run.tasks);
    free(run.attached);
    bus_guard_end();
    setrlimit(RLIMIT_NOFILE, &files);
    priority_restore(priority);
    return status;
}
