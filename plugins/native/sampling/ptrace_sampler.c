/* The sampler that needs no privilege. At each tick it stops the threads that are running, and
 * charges the place where each one stands with the CPU time that it used since its last sample. */
#include "plugins/native/recorder.h"
#include "plugins/native/sampling/tracee.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/values.h>

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#define DEFAULT_HZ 499
#define MAX_HZ 5000
#define REST_FACTOR 4 /* with many threads, ticks slow down so that we rest this much longer */
#define MAPS_LAST_SEC 0.1
#define DETACH_PATIENCE_SEC 1.0
#define OPTIONS                                                                                    \
    (PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACEEXEC |         \
     PTRACE_O_TRACEEXIT)

struct usage {
    uint64_t cpu_ns, turns; /* how long, and how many times, it has been on a CPU */
};

struct tracee {
    uint32_t tid, pid;
    bool traced, listed, interrupted;
    bool suspended; /* let go for as long as job control stops it */
    uint64_t charged_ns;
    double system_sec, charged_system_sec;
    uint64_t turns;        /* when it was last interrupted or sampled */
    uint64_t sleeps;       /* its voluntary context switches that we know of */
    uint64_t memory_bytes; /* a change tells that its mappings changed */
    bool maps_changed;
};

struct tracer {
    struct run *run;
    struct records tracees;
    uint32_t *listed; /* the ids of those that may still be traced */
    size_t listed_count, listed_capacity;
    bool recording, leaving;
    double next_tick;
    unsigned char *stack;
};

static long request(enum __ptrace_request what, uint32_t tid, long data)
{
    return ptrace(what, (pid_t)tid, NULL, data);
}

static struct usage usage_of(uint32_t tid)
{
    char text[80];
    unsigned long long cpu_ns, turns;
    struct task_stat stat;
    if (proc_read(tid, "schedstat", text, sizeof text) &&
        sscanf(text, "%llu %*u %llu", &cpu_ns, &turns) == 2 && turns)
        return (struct usage){cpu_ns, turns};
    return (struct usage){proc_stat(tid, &stat) ? (uint64_t)(stat.cpu_sec * 1e9) : 0, 0};
}

/* The CPU time that the thread has used since the last call. */
static uint64_t charge(struct tracer *tracer, struct tracee *tracee, uint64_t cpu_ns)
{
    uint64_t used = cpu_ns > tracee->charged_ns ? cpu_ns - tracee->charged_ns : 0;
    tracee->charged_ns += used;
    if (tracer->recording)
        tracer->run->tallies[CPU_TIME].counted += (double)used;
    return used;
}

static struct tracee *listed_tracee(const struct tracer *tracer, size_t place)
{
    return records_at(&tracer->tracees, tracer->listed[place]);
}

/* Valid until the next call. A new thread may report before the one that made it does. */
static struct tracee *tracee_of(struct tracer *tracer, uint32_t tid)
{
    uint32_t id = records_intern(&tracer->tracees, &tid);
    struct tracee *tracee = records_at(&tracer->tracees, id);
    if (!tracee->listed) {
        GROW(tracer->listed, tracer->listed_capacity, tracer->listed_count + 1);
        tracer->listed[tracer->listed_count++] = id;
    }
    if (!tracee->traced) {
        uint32_t pid = (uint32_t)proc_status_number(tid, "Tgid", tid);
        *tracee = (struct tracee){.tid = tid, .pid = pid, .traced = true, .listed = true};
        tasks_thread(&tracer->run->tasks, pid, tid);
    }
    return tracee;
}

static void forget(struct tracer *tracer, struct tracee *tracee)
{
    tracee->traced = false;
    tasks_exit(&tracer->run->tasks, tracee->tid);
}

/* Whether a thread that stands at the end of a system call spent its time there. One that was
 * waiting for a CPU may just have woken, and system calls are where the scheduler likes to switch.
 * So it is believed only if it has not slept, and as far as the kernel's own accounts agree. */
static bool worked_in_kernel(struct tracee *tracee, struct usage usage)
{
    if (usage.turns == tracee->turns)
        return true;
    uint64_t known = tracee->sleeps;
    tracee->sleeps = proc_status_number(tracee->tid, "voluntary_ctxt_switches", 0);
    return tracee->sleeps <= known && tracee->charged_system_sec < tracee->system_sec;
}

/* Lets the thread go on as soon as its stack is copied. */
static void take_sample(struct tracer *tracer, struct tracee *tracee)
{
    struct run *run = tracer->run;
    struct sample sample = {.pid = tracee->pid, .tid = tracee->tid, .has_snapshot = true};
    enum position position = tracee_inspect(tracee->tid, &sample.snapshot);
    struct usage usage = usage_of(tracee->tid);
    if (position == IN_USER_CODE || (position == AFTER_CALL && worked_in_kernel(tracee, usage)))
        sample.weight = charge(tracer, tracee, usage.cpu_ns);
    tracee->turns = usage.turns;
    sample.in_kernel = position == AFTER_CALL;
    if (sample.in_kernel)
        tracee->charged_system_sec += (double)sample.weight / 1e9;
    sample.ip = sample.snapshot.registers[REGISTER_PC];

    struct thread *thread = tasks_thread(&run->tasks, tracee->pid, tracee->tid);
    if (sample.weight && !tasks_locate(&run->tasks, thread->process, sample.ip).module)
        tasks_read_maps(&run->tasks, thread->process);
    if (sample.weight && run->call_graph)
        tracee_copy_stack(tracee->tid, &sample.snapshot, tracer->stack, run->stack_bytes);
    request(PTRACE_CONT, tracee->tid, 0);
    if (!sample.weight)
        return;
    if (tracee->maps_changed || monotonic_seconds() - thread->process->maps_read_at > MAPS_LAST_SEC)
        tasks_read_maps(&run->tasks, thread->process);
    tracee->maps_changed = false;
    recorder_add(run->recorder, thread, &sample);
}

static void note_exec(struct tracer *tracer, struct tracee *tracee)
{
    unsigned long former = tracee->tid;
    struct task_stat stat;
    ptrace(PTRACE_GETEVENTMSG, (pid_t)tracee->tid, NULL, &former);
    if (former != tracee->tid) /* another thread has taken over the id, with its own clock */
        tracee->charged_ns = usage_of(tracee->tid).cpu_ns;
    if (proc_stat(tracee->tid, &stat))
        tasks_exec(&tracer->run->tasks, tracee->pid, stat.name);
}

static void handle_stop(struct tracer *tracer, uint32_t tid, int signal, int event)
{
    struct tracee *tracee = tracee_of(tracer, tid);
    bool ours = tracee->interrupted && event == PTRACE_EVENT_STOP && signal == SIGTRAP;
    bool group_stop = event == PTRACE_EVENT_STOP && signal != SIGTRAP;
    tracee->interrupted = false; /* any stop uses up an interrupt */
    tracee->sleeps++;
    if (ours && !tracer->leaving) {
        take_sample(tracer, tracee);
        return;
    }
    if (!event || event == PTRACE_EVENT_STOP)
        tracee_inspect(tid, NULL); /* under a tracer, even an ignored signal breaks a wait */
    if (event == PTRACE_EVENT_EXEC)
        note_exec(tracer, tracee);
    if (tracer->leaving || event == PTRACE_EVENT_EXIT) {
        charge(tracer, tracee, usage_of(tid).cpu_ns);
        forget(tracer, tracee);
    }
    /* The core must see Ctrl-Z stop the program, to give the terminal back to the shell. */
    bool suspend = group_stop && tracer->run->program && tid == tracer->run->pid;
    tracee->suspended = suspend;
    unsigned long child = 0;
    if (event == PTRACE_EVENT_FORK || event == PTRACE_EVENT_VFORK || event == PTRACE_EVENT_CLONE)
        ptrace(PTRACE_GETEVENTMSG, (pid_t)tid, NULL, &child);
    if (child && tracer->leaving && !records_find(&tracer->tracees, &(uint32_t){child}))
        tracee_of(tracer, (uint32_t)child); /* so that we wait for its first stop */

    if (tracer->leaving || event == PTRACE_EVENT_EXIT || suspend)
        request(PTRACE_DETACH, tid, event ? 0 : signal);
    else
        request(group_stop ? PTRACE_LISTEN : PTRACE_CONT, tid, event ? 0 : signal);
}

static void handle_stops(struct tracer *tracer)
{
    /* With WNOWAIT a signal stays in place, and is delivered even if we are killed now. The
     * bound gives the caller its turn under a storm of signals. */
    for (size_t turns = tracer->listed_count + 16; turns; turns--) {
        siginfo_t stop = {0};
        if (waitid(P_ALL, 0, &stop, WSTOPPED | WNOHANG | WNOWAIT | __WALL) || !stop.si_pid)
            return;
        /* A thread that changed its id in exec obeys no request until its stop is taken. */
        int event = stop.si_status >> 8;
        if (stop.si_code != CLD_TRAPPED || event == PTRACE_EVENT_EXEC)
            waitid(P_PID, (id_t)stop.si_pid, &(siginfo_t){0}, WSTOPPED | WNOHANG | __WALL);
        if (stop.si_code == CLD_TRAPPED)
            handle_stop(tracer, (uint32_t)stop.si_pid, stop.si_status & 0xff, event);
    }
}

static void interrupt_if_running(struct tracer *tracer, struct tracee *tracee)
{
    struct tasks *tasks = &tracer->run->tasks;
    struct task_stat stat;
    if (!proc_stat(tracee->tid, &stat) || stat.state == 'Z') {
        forget(tracer, tracee);
        return;
    }
    if (tracee->suspended && stat.state != 'T')
        tracee->suspended = request(PTRACE_SEIZE, tracee->tid, OPTIONS);
    if (stat.state != 'R' || tracee->interrupted)
        return;
    uint64_t turns = usage_of(tracee->tid).turns;
    if (turns && turns == tracee->turns) /* it has been waiting for a CPU since its last sample */
        return;
    tracee->turns = turns;
    tracee->interrupted = !request(PTRACE_INTERRUPT, tracee->tid, 0);
    tracee->maps_changed |= stat.memory_bytes != tracee->memory_bytes;
    tracee->memory_bytes = stat.memory_bytes;
    tracee->system_sec = stat.system_sec;
    if (strcmp(tasks_thread(tasks, tracee->pid, tracee->tid)->name, stat.name))
        tasks_rename(tasks, tracee->pid, tracee->tid, stat.name);
}

static void drop_untraced(struct tracer *tracer)
{
    size_t kept = 0;
    for (size_t i = 0; i < tracer->listed_count; i++) {
        struct tracee *tracee = listed_tracee(tracer, i);
        tracee->listed = tracee->traced;
        if (tracee->listed)
            tracer->listed[kept++] = tracer->listed[i];
    }
    tracer->listed_count = kept;
}

static double own_cpu_seconds(void)
{
    return clock_seconds(CLOCK_THREAD_CPUTIME_ID);
}

static void tick(struct tracer *tracer, double now)
{
    double before = own_cpu_seconds();
    drop_untraced(tracer);
    for (size_t i = 0; i < tracer->listed_count; i++)
        interrupt_if_running(tracer, listed_tracee(tracer, i));
    double interval =
        fmax(1.0 / tracer->run->frequency_hz, (own_cpu_seconds() - before) * (REST_FACTOR + 1));
    tracer->next_tick = fmax(tracer->next_tick + interval, now + interval / 2);
}

static bool tracer_poll(void *self, double timeout_sec)
{
    struct tracer *tracer = self;
    if (tracer->recording) {
        double now = monotonic_seconds();
        if (now >= tracer->next_tick)
            tick(tracer, now);
        timeout_sec = fmax(0, fmin(timeout_sec, tracer->next_tick - monotonic_seconds()));
    }
    bool ended = pmx->process_wait(tracer->run->program, -1, timeout_sec);
    handle_stops(tracer);
    return ended;
}

static void tracer_begin(void *self)
{
    struct tracer *tracer = self;
    for (size_t i = 0; i < tracer->listed_count; i++)
        charge(tracer, listed_tracee(tracer, i), usage_of(listed_tracee(tracer, i)->tid).cpu_ns);
    tracer->recording = true;
    tracer->next_tick = monotonic_seconds() + 1.0 / tracer->run->frequency_hz;
}

/* Only a stopped thread can be let go. One that does not stop in time is let go when we exit. */
static void tracer_close(void *self)
{
    struct tracer *tracer = self;
    tracer->leaving = true;
    for (double deadline = monotonic_seconds() + DETACH_PATIENCE_SEC;
         monotonic_seconds() < deadline;) {
        for (size_t i = 0; i < tracer->listed_count; i++) {
            struct tracee *tracee = listed_tracee(tracer, i);
            if (tracee->traced && request(PTRACE_INTERRUPT, tracee->tid, 0))
                forget(tracer, tracee);
        }
        handle_stops(tracer);
        drop_untraced(tracer);
        if (!tracer->listed_count)
            break;
        pmx->process_wait(NULL, -1, 0.001);
    }
    records_free(&tracer->tracees);
    free(tracer->listed);
    free(tracer->stack);
    free(tracer);
}

/* A thread that starts meanwhile is either ours already, or is found in the next round. */
static int seize_threads(struct tracer *tracer)
{
    int cause = ESRCH;
    for (size_t before = SIZE_MAX; before != tracer->listed_count;) {
        before = tracer->listed_count;
        AUTO_FREE uint32_t *tids = proc_threads(tracer->run->pid);
        for (const uint32_t *tid = tids; *tid; tid++) {
            if (request(PTRACE_SEIZE, *tid, OPTIONS))
                cause = errno;
            else
                tracee_of(tracer, *tid);
        }
    }
    return tracer->listed_count ? 0 : cause;
}

static void *tracer_open(struct run *run)
{
    if (!CAN_TRACE) {
        pmx->fail(PMX_UNAVAILABLE, "Use an x86-64 host.", "the ptrace sampler needs x86-64");
        return NULL;
    }
    if (proc_check_namespace())
        return NULL;
    struct tracer *tracer = xcalloc(1, sizeof *tracer);
    tracer->run = run;
    tracer->tracees = RECORDS(struct tracee, sizeof(uint32_t));
    tracer->stack = xmalloc(run->stack_bytes);
    int cause = seize_threads(tracer);
    if (cause) {
        tracer_close(tracer);
        pmx->fail(PMX_PERMISSION_DENIED, "End any debugger on it, or run as root.",
                  "cannot trace process %u (%s; kernel.yama.ptrace_scope is %ld)", run->pid,
                  strerror(cause), kernel_setting("yama/ptrace_scope", 0));
        return NULL;
    }
    pmx_value *info = pmx->result_info(run->result);
    if (run->events.count > 1 || run->kernel_symbols)
        add_line(info, "warnings", "The ptrace sampler sees no counters and no kernel functions.");
    if (run->frequency_hz > MAX_HZ)
        add_line(info, "warnings", "Sampled at %d Hz, the most for the ptrace sampler.", MAX_HZ);
    run->frequency_hz = run->frequency_hz ? (uint32_t)fmin(run->frequency_hz, MAX_HZ) : DEFAULT_HZ;
    run->events.count = 1;
    run->exact_time = true;
    run->kernel_symbols = false;
    return tracer;
}

const struct sampler ptrace_sampler = {"ptrace", tracer_open, tracer_poll, tracer_begin,
                                       tracer_close};
