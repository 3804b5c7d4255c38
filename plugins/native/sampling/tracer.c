#include "plugins/native/sampling/tracer.h"

#include <profmux/sdk/file.h>

#include <errno.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#define PATIENCE_SEC 1.0
#define CALL_STOP (SIGTRAP | 0x80)
#define OPTIONS                                                                                    \
    (PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACEEXEC |         \
     PTRACE_O_TRACEEXIT | PTRACE_O_TRACESYSGOOD)

static long request(enum __ptrace_request what, uint32_t tid, long data)
{
    return ptrace(what, (pid_t)tid, NULL, data);
}

static uint32_t event_message(uint32_t tid)
{
    unsigned long message = 0;
    ptrace(PTRACE_GETEVENTMSG, (pid_t)tid, NULL, &message);
    return (uint32_t)message;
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
        tracer->run->tasks.now = monotonic_seconds();
        tasks_discover(&tracer->run->tasks, pid, tid);
    }
    return tracee;
}

void tracer_forget(struct tracer *tracer, struct tracee *tracee)
{
    tracee->traced = false;
    tracer->run->tasks.now = monotonic_seconds();
    tasks_exit(&tracer->run->tasks, tracee->tid);
}

void tracer_drop_untraced(struct tracer *tracer)
{
    size_t kept = 0;
    for (size_t i = 0; i < tracer->listed_count; i++) {
        struct tracee *tracee = tracer_listed(tracer, i);
        tracee->listed = tracee->traced;
        if (tracee->listed)
            tracer->listed[kept++] = tracer->listed[i];
    }
    tracer->listed_count = kept;
}

void tracer_interrupt(struct tracee *tracee)
{
    if (!request(PTRACE_INTERRUPT, tracee->tid, 0))
        tracee->interrupted_at = monotonic_seconds();
}

/* Another thread that calls exec takes over the id of the first, and brings its own clock. */
static void note_exec(struct tracer *tracer, struct tracee *tracee)
{
    uint32_t former = event_message(tracee->tid);
    uint32_t id = former == tracee->tid ? 0 : records_find(&tracer->tracees, &former);
    if (id) {
        struct tracee *caller = records_at(&tracer->tracees, id);
        tracee->counted_sec = caller->counted_sec;
        tracee->sampled = false;
        tracer_forget(tracer, caller);
    }
    struct task_stat stat;
    if (proc_stat(tracee->tid, &stat))
        tasks_exec(&tracer->run->tasks, tracee->pid, stat.name);
}

/* The core must see the program stop, to give the terminal back to the shell or over to it. A
 * thread that is let go runs for a moment before it stops anew, and must not be seized then. */
static void suspend(struct tracee *tracee)
{
    request(PTRACE_DETACH, tracee->tid, 0);
    tracee->suspended = true;
    struct task_stat stat;
    for (double deadline = monotonic_seconds() + PATIENCE_SEC; monotonic_seconds() < deadline;) {
        if (!proc_stat(tracee->tid, &stat) || (stat.state != 'R' && stat.state != 't'))
            return;
        usleep(1000);
    }
}

void tracer_resume_suspended(struct tracee *tracee)
{
    tracee->suspended = request(PTRACE_SEIZE, tracee->tid, OPTIONS);
}

/* What waitid() tells of a stop. */
struct stop {
    int event;
    int signal;       /* that is to be delivered; or 0 */
    bool at_call;     /* by PTRACE_SYSCALL */
    bool job_control; /* the whole process stops */
};

static struct stop decode_stop(int status)
{
    int signal = status & 0xff;
    struct stop stop = {.event = status >> 8, .at_call = signal == CALL_STOP};
    stop.signal = stop.event || stop.at_call ? 0 : signal;
    stop.job_control = stop.event == PTRACE_EVENT_STOP && signal != SIGTRAP;
    return stop;
}

static void inspect(struct tracer *tracer, struct tracee *tracee, struct stop stop)
{
    struct stopped stopped = tracee_inspect(tracee->tid);
    struct schedstat times = {0};
    if (stopped.position == IN_BROKEN_CALL)
        proc_schedstat(tracee->tid, &times);
    if (times.turns != tracee->at_tick.turns + 1) /* it did more than wake up to stop */
        tracee->sleep.since = 0;
    bool ours = tracee->interrupted_at && stop.event == PTRACE_EVENT_STOP && !stop.job_control;
    if (ours && !tracer->leaving)
        tracer->on_sample(tracer, tracee, &stopped);
    restart_if_broken(&tracee->restart, tracee->tid, &stopped, &tracee->sleep, stop.signal);
}

static void let_go(struct tracer *tracer, struct tracee *tracee, struct stop stop)
{
    uint32_t tid = tracee->tid;
    tracer->on_parting(tracer, tracee);
    tracer_forget(tracer, tracee);
    bool forked = stop.event == PTRACE_EVENT_FORK || stop.event == PTRACE_EVENT_VFORK ||
                  stop.event == PTRACE_EVENT_CLONE;
    uint32_t child = forked ? event_message(tid) : 0;
    if (child && !records_find(&tracer->tracees, &child))
        tracee_of(tracer, child); /* so that we wait for its first stop */
    request(PTRACE_DETACH, tid, stop.signal);
}

static void handle_stop(struct tracer *tracer, uint32_t tid, struct stop stop)
{
    struct run *run = tracer->run;
    struct tracee *tracee = tracee_of(tracer, tid);
    tracee->sleeps++;
    if (stop.at_call)
        restart_follow_call(&tracee->restart, tid, tracer->leaving);
    else if (stop.signal || stop.event == PTRACE_EVENT_STOP)
        inspect(tracer, tracee, stop);
    else if (stop.event == PTRACE_EVENT_EXEC)
        note_exec(tracer, tracee);
    tracee->interrupted_at = tracee->sleep.since = 0; /* any stop uses up an interrupt */
    struct account *account = tasks_thread(&run->tasks, tracee->pid, tid)->account;
    if (account)
        account->held = false;

    if (tracer->leaving || stop.event == PTRACE_EVENT_EXIT)
        let_go(tracer, tracee, stop);
    else if (stop.job_control && run->program && tid == run->pid)
        suspend(tracee);
    else if (stop.job_control)
        request(PTRACE_LISTEN, tid, 0);
    else
        request(tracee->restart.deadline ? PTRACE_SYSCALL : PTRACE_CONT, tid, stop.signal);
}

void tracer_handle_stops(struct tracer *tracer)
{
    /* With WNOWAIT a signal stays in place, and is delivered even if we are killed now. The
     * bound gives the caller its turn under a storm of signals. */
    for (size_t turns = tracer->listed_count + 16; turns; turns--) {
        siginfo_t info = {0};
        if (waitid(P_ALL, 0, &info, WSTOPPED | WNOHANG | WNOWAIT | __WALL) || !info.si_pid)
            return;
        if (info.si_code != CLD_TRAPPED) /* job control, which is the core's to follow */
            return;
        /* A thread that changed its id in exec obeys no request until its stop is taken. */
        struct stop stop = decode_stop(info.si_status);
        if (stop.event == PTRACE_EVENT_EXEC)
            waitid(P_PID, (id_t)info.si_pid, &(siginfo_t){0}, WSTOPPED | WNOHANG | __WALL);
        handle_stop(tracer, (uint32_t)info.si_pid, stop);
    }
}

/* A thread that starts meanwhile is either ours already, or is found in the next round. */
int tracer_seize(struct tracer *tracer, uint32_t pid)
{
    int cause = ESRCH;
    size_t at_first = tracer->listed_count;
    for (size_t before = SIZE_MAX; before != tracer->listed_count;) {
        before = tracer->listed_count;
        AUTO_FREE uint32_t *tids = proc_threads(pid);
        for (const uint32_t *tid = tids; *tid; tid++) {
            if (request(PTRACE_SEIZE, *tid, OPTIONS))
                cause = errno;
            else
                tracee_of(tracer, *tid);
        }
    }
    return tracer->listed_count > at_first ? 0 : cause;
}

/* Only a stopped thread can be let go. One that does not stop in time is let go when we exit. */
void tracer_leave(struct tracer *tracer)
{
    tracer->leaving = true;
    for (double deadline = monotonic_seconds() + PATIENCE_SEC; monotonic_seconds() < deadline;) {
        for (size_t i = 0; i < tracer->listed_count; i++) {
            struct tracee *tracee = tracer_listed(tracer, i);
            if (tracee->traced && request(PTRACE_INTERRUPT, tracee->tid, 0))
                tracer_forget(tracer, tracee);
        }
        tracer_handle_stops(tracer);
        tracer_drop_untraced(tracer);
        if (!tracer->listed_count)
            break;
        pmx->process_wait(NULL, -1, 0.001);
    }
    records_free(&tracer->tracees);
    free(tracer->listed);
}
