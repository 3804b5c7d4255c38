/* The sampler that needs no privilege. At random ticks it stops the threads that are running.
 *
 * A thread that has not slept since its last sample is charged the CPU time that it used since.
 * One that has slept did that work in other bursts, perhaps in other code. Its sample is worth the
 * gap between two ticks, as an estimate that the recorder scales to the CPU time of all bursts. */
#include "plugins/native/recorder.h"
#include "plugins/native/sampling/diagnosis.h"
#include "plugins/native/sampling/pace.h"
#include "plugins/native/sampling/tracer.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/values.h>

#include <string.h>

#define DEFAULT_HZ 499
#define MAX_HZ 5000
#define LOOKS_PER_SLEEP 4
#define GAP_PER_THREAD_SEC 0.0004 /* so that all long sleeps together cost some 2% of a CPU */
#define MOST_DEFERRED_SEC 0.02    /* after longer, the thread may be doing something else */

struct sampling {
    struct tracer tracer; /* first, so that its callbacks find the rest */
    bool recording;
    double last_tick, next_tick;
    struct budget budget;
    unsigned char *stack;
};

static void count_cpu_time(struct sampling *sampling, struct tracee *tracee, double cpu_sec)
{
    double used = fmax(cpu_sec - tracee->counted_sec, 0);
    tracee->counted_sec += used;
    if (sampling->recording)
        sampling->tracer.run->tallies[CPU_TIME].counted += used;
}

static void count_last_cpu_time(struct tracer *tracer, struct tracee *tracee)
{
    struct schedstat times;
    if (proc_schedstat(tracee->tid, &times))
        count_cpu_time((struct sampling *)tracer, tracee, times.cpu_sec);
}

static bool has_slept(struct tracee *tracee, const struct schedstat *times)
{
    if (tracee->sampled && times->turns == tracee->at_sample.turns + 1)
        return false;
    uint64_t known = tracee->sleeps;
    tracee->sleeps = proc_status_number(tracee->tid, "voluntary_ctxt_switches", 0);
    return !tracee->sampled || tracee->sleeps > known;
}

/* A thread that stands in a system call may have woken only just now, and calls are where the
 * scheduler likes to switch. So unless it was on a CPU all along, it is believed only as far as
 * the kernel's own accounts agree. */
static bool worked_in_kernel(const struct tracee *tracee, const struct schedstat *times)
{
    return (tracee->sampled && times->turns == tracee->at_sample.turns + 1) ||
           tracee->charged_system_sec < tracee->system_sec;
}

/* A tick also finds the threads that only queue for a CPU. */
static double chance_of_running(const struct tracee *tracee, const struct schedstat *times)
{
    double ran = times->cpu_sec - tracee->at_sample.cpu_sec;
    double queued = times->queue_sec - tracee->at_sample.queue_sec;
    return ran > 0 ? ran / (ran + queued) : 0;
}

static void record_sample(struct sampling *sampling, struct tracee *tracee, struct sample *sample)
{
    struct run *run = sampling->tracer.run;
    sample->pid = tracee->pid;
    sample->tid = sample->snapshot.still_tid = tracee->tid;
    sample->ip = sample->snapshot.registers[REGISTER_PC];
    sample->time_ns = (uint64_t)(tracee->interrupted_at * 1e9);
    sample->has_snapshot = true;
    if (run->call_graph)
        tracee_copy_stack(tracee->tid, &sample->snapshot, sampling->stack, run->stack_bytes);
    if (sample->in_kernel)
        tracee->charged_system_sec += sample->weight;
    recorder_add(run->recorder, tasks_thread(&run->tasks, tracee->pid, tracee->tid), sample);
}

static void take_sample(struct tracer *tracer, struct tracee *tracee, const struct stopped *stopped)
{
    struct sampling *sampling = (struct sampling *)tracer;
    struct schedstat times;
    if (stopped->position == GONE || tracee->restart.deadline || !sampling->recording ||
        !proc_schedstat(tracee->tid, &times))
        return;
    struct sample sample = {.snapshot = stopped->snapshot,
                            .in_kernel = stopped->position != IN_USER_CODE,
                            .estimated = has_slept(tracee, &times)};
    double used_sec = times.cpu_sec - tracee->at_sample.cpu_sec + tracee->deferred_sec;
    sample.weight =
        sample.estimated ? tracee->gap_sec * chance_of_running(tracee, &times) : used_sec;
    tracee->deferred_sec = 0;
    if (sample.in_kernel && !worked_in_kernel(tracee, &times)) {
        tracee->deferred_sec = sample.estimated ? 0 : fmin(used_sec, MOST_DEFERRED_SEC);
        sample.weight = 0;
    }
    if (sample.weight > 0 || tracer->run->wall) /* any stop shows where the thread has queued */
        record_sample(sampling, tracee, &sample);
    count_cpu_time(sampling, tracee, times.cpu_sec);
    tracee->at_sample = times;
    tracee->sampled = true;

    struct account *account = tasks_thread(&tracer->run->tasks, tracee->pid, tracee->tid)->account;
    double queued = times.queue_sec - tracee->at_tick.queue_sec;
    if (account)
        account->held_sec += fmax(monotonic_seconds() - tracee->interrupted_at - queued, 0);
}

static void note_sleep(struct tracee *tracee, double now)
{
    tracee->sleep = (struct sleep){.since = now};
#if defined(__aarch64__) /* only there does a broken call lose an argument */
    read_thread_state(tracee->tid, &(bool){false}, &tracee->sleep.where);
#endif
}

static void look_at(struct sampling *sampling, struct tracee *tracee, double now)
{
    struct tasks *tasks = &sampling->tracer.run->tasks;
    struct schedstat before = tracee->at_tick, times;
    double gap_sec = now - (tracee->sleep.since ? tracee->looked_at : sampling->last_tick);
    tracee->looked_at = now;
    if (!proc_schedstat(tracee->tid, &times)) {
        tracer_forget(&sampling->tracer, tracee);
        return;
    }
    bool has_run = !times.turns || times.turns != before.turns || times.cpu_sec != before.cpu_sec;
    if (!has_run && tracee->sleep.since && !tracee->suspended)
        return;
    struct task_stat stat;
    if (!proc_stat(tracee->tid, &stat) || stat.state == 'Z') {
        tracer_forget(&sampling->tracer, tracee);
        return;
    }
    if (tracee->suspended && stat.state != 'T')
        tracer_resume_suspended(tracee);
    if (stat.state == 't') /* its stop is yet to be handled */
        return;

    /* At once, since a burst may be short. */
    bool queued_since_sample = times.turns && times.turns == tracee->at_sample.turns;
    if (stat.state == 'R' && sampling->recording && !queued_since_sample &&
        !tracee->restart.deadline)
        tracer_interrupt(tracee);
    tracee->at_tick = times;
    tracee->gap_sec = gap_sec;
    tracee->system_sec = stat.system_sec;
    tracee->sleep.since = 0;
    if (stat.state != 'R')
        note_sleep(tracee, monotonic_seconds());

    struct thread *thread = tasks_thread(tasks, tracee->pid, tracee->tid);
    if (thread->account)
        thread->account->held = tracee->interrupted_at > 0;
    if (strcmp(thread->name, stat.name))
        tasks_rename(tasks, tracee->pid, tracee->tid, stat.name);
}

/* In a crowd, a thread that has slept for long skips ticks. Its next sample weighs so much more. */
static bool is_due(const struct sampling *sampling, const struct tracee *tracee, double now)
{
    double for_crowd = (double)sampling->tracer.listed_count * GAP_PER_THREAD_SEC;
    double for_sleep = (tracee->looked_at - tracee->sleep.since) / LOOKS_PER_SLEEP;
    return !tracee->sleep.since || now - tracee->looked_at >= fmin(for_crowd, for_sleep);
}

static void tick(struct sampling *sampling, double now)
{
    struct tracer *tracer = &sampling->tracer;
    budget_start(&sampling->budget);
    tracer_drop_untraced(tracer);
    for (size_t i = 0; i < tracer->listed_count; i++) {
        struct tracee *tracee = tracer_listed(tracer, i);
        if (tracee->interrupted_at)
            continue;
        if (tracee->restart.deadline && now >= tracee->restart.deadline)
            tracer_interrupt(tracee);
        else if (is_due(sampling, tracee, now))
            look_at(sampling, tracee, now);
    }
    double gap = fmax(1.0 / tracer->run->frequency_hz, budget_stop(&sampling->budget));
    sampling->last_tick = now;
    sampling->next_tick = now + jittered(gap);
}

static bool ptrace_poll(void *self, double timeout_sec)
{
    struct sampling *sampling = self;
    double now = monotonic_seconds();
    if (now >= sampling->next_tick)
        tick(sampling, now);
    timeout_sec = clamp(sampling->next_tick - monotonic_seconds(), 0, timeout_sec);
    bool ended = pmx->process_wait(sampling->tracer.run->program, -1, timeout_sec);
    tracer_handle_stops(&sampling->tracer);
    return ended;
}

static void ptrace_begin(void *self)
{
    struct sampling *sampling = self;
    for (size_t i = 0; i < sampling->tracer.listed_count; i++) {
        struct tracee *tracee = tracer_listed(&sampling->tracer, i);
        struct task_stat stat;
        proc_schedstat(tracee->tid, &tracee->at_sample);
        count_cpu_time(sampling, tracee, tracee->at_sample.cpu_sec);
        tracee->at_sample.turns = 0; /* it may be running, and is then due for a sample */
        if (proc_stat(tracee->tid, &stat))
            tracee->charged_system_sec = stat.system_sec;
    }
    sampling->recording = true;
}

static void ptrace_close(void *self)
{
    struct sampling *sampling = self;
    tracer_leave(&sampling->tracer);
    free(sampling->stack);
    free(sampling);
}

static int seize(struct sampling *sampling, uint32_t pid)
{
    int cause = tracer_seize(&sampling->tracer, pid);
    if (!cause)
        return PMX_OK;
    ptrace_close(sampling);
    return pmx->fail(PMX_PERMISSION_DENIED, "End any debugger on it, or run as root.",
                     "cannot trace process %u (%s; kernel.yama.ptrace_scope is %ld)", pid,
                     strerror(cause), kernel_setting("yama/ptrace_scope", 0));
}

static void limit_request(struct run *run)
{
    pmx_value *info = pmx->result_info(run->result);
    if (run->events.count > 1 || run->kernel_symbols)
        add_line(info, "warnings", "The ptrace sampler sees no counters and no kernel functions.");
    AUTO_FREE char *advice = run->events.count > 1 ? advise_simulation(run) : NULL;
    if (advice)
        add_line(info, "warnings", "%s", advice);
    if (run->frequency_hz > MAX_HZ)
        add_line(info, "warnings", "Sampled at %d Hz, the most for the ptrace sampler.", MAX_HZ);
    run->frequency_hz = run->frequency_hz ? (uint32_t)fmin(run->frequency_hz, MAX_HZ) : DEFAULT_HZ;
    run->events.count = 1;
    run->kernel_symbols = false;
}

static void *ptrace_open(struct run *run)
{
    if (!CAN_TRACE) {
        pmx->fail(PMX_UNAVAILABLE, "Allow perf events.",
                  "the ptrace sampler needs x86-64 or AArch64");
        return NULL;
    }
    if (proc_check_namespace())
        return NULL;
    struct sampling *sampling = xmalloc(sizeof *sampling);
    *sampling = (struct sampling){
        .tracer = {.run = run,
                   .on_sample = take_sample,
                   .on_parting = count_last_cpu_time,
                   .tracees = RECORDS(struct tracee, sizeof(uint32_t))},
        .last_tick = monotonic_seconds(),
        .budget = {.cpu_share = 0.2, .most_sec = 0.005}, /* with many threads, ticks slow down */
        .stack = xmalloc(run->stack_bytes)};
    if (run->program && seize(sampling, run->pid))
        return NULL;
    for (size_t i = 0; i < run->attached_count; i++)
        if (seize(sampling, run->attached[i]))
            return NULL;
    limit_request(run);
    run->exact_time = run->tasks.mappings_are_polled = true;
    return sampling;
}

const struct sampler ptrace_sampler = {.name = "ptrace",
                                       .interface = "ptrace",
                                       .open = ptrace_open,
                                       .poll = ptrace_poll,
                                       .begin = ptrace_begin,
                                       .close = ptrace_close};
