#include "plugins/native/sampling/restart.h"

#include "plugins/native/sampling/proc.h"
#include <profmux/sdk/file.h>

#include <errno.h>
#include <sys/syscall.h>

static const struct timed_call {
    int32_t call;
    int argument;      /* which one has the time-out */
    bool milliseconds; /* else it points to a struct timespec */
    int result;        /* when the time is over */
} timed_calls[] = {
#ifdef SYS_epoll_wait
    {SYS_epoll_wait, 3, true, 0},
#endif
    {SYS_epoll_pwait, 3, true, 0},       {CALL_EPOLL_PWAIT2, 3, false, 0},
    {SYS_io_getevents, 4, false, 0},     {SYS_rt_sigtimedwait, 2, false, -EAGAIN},
    {SYS_semtimedop, 3, false, -EAGAIN},
};

static const struct timed_call *find_timed_call(int32_t call)
{
    for (size_t i = 0; i < COUNT_OF(timed_calls); i++)
        if (timed_calls[i].call == call)
            return &timed_calls[i];
    return NULL;
}

/* 0 or less if the call has none that we know of. */
static double time_out_sec(uint32_t tid, const struct stopped *stopped)
{
    const struct timed_call *timed = find_timed_call(stopped->call);
    if (!timed)
        return 0;
    uint64_t argument = stopped->arguments[timed->argument];
    if (timed->milliseconds)
        return (int32_t)argument * 1e-3;
    struct timespec time = {0};
    tracee_read_memory(tid, argument, &time, sizeof time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

/* The return from a handler looks like the call that it broke, which must stay broken. */
static bool deduce_epoll_descriptor(const struct restart *restart, uint32_t tid,
                                    struct stopped *stopped)
{
    if (restart->broken_by_handler ||
        (stopped->call != SYS_epoll_pwait && stopped->call != CALL_EPOLL_PWAIT2))
        return false;
    int fd = proc_only_epoll_descriptor(tid);
    stopped->arguments[0] = (uint64_t)fd;
    return fd >= 0;
}

/* False if it cannot be known. */
static bool recover_first_argument(const struct restart *restart, uint32_t tid,
                                   struct stopped *stopped, const struct sleep *sleep)
{
    const uint64_t *registers = stopped->snapshot.registers;
    struct blocked here = {
        .call = stopped->call, .sp = registers[REGISTER_SP], .pc = registers[REGISTER_PC]};
    if (restart->deadline)
        stopped->arguments[0] = restart->first_argument;
    else if (sleep->since && same_place(&here, &sleep->where))
        stopped->arguments[0] = sleep->where.first_argument;
    else
        return deduce_epoll_descriptor(restart, tid, stopped);
    return true;
}

void restart_if_broken(struct restart *restart, uint32_t tid, struct stopped *stopped,
                       const struct sleep *sleep, int signal)
{
    /* Two calls stay interrupted: close(), which has already released its descriptor, and one that
     * a signal handler was meant to break. */
    if (stopped->position != IN_BROKEN_CALL || stopped->call == SYS_close)
        return;
    if (signal && proc_catches_signal(tid, signal)) {
        *restart = (struct restart){.broken_by_handler = true};
        return;
    }
    if (stopped->lost_first_argument && !recover_first_argument(restart, tid, stopped, sleep))
        return;
    restart->broken_by_handler = false;
    tracee_restart_call(tid, stopped);
    double seconds = time_out_sec(tid, stopped);
    if (restart->deadline || seconds <= 0)
        return;
    double began = sleep->since ? sleep->since : monotonic_seconds();
    *restart = (struct restart){.deadline = began + seconds,
                                .call = stopped->call,
                                .first_argument = stopped->arguments[0]};
}

void restart_follow_call(struct restart *restart, uint32_t tid, bool leaving)
{
    struct stopped stopped = tracee_inspect(tid);
    restart->entered = !restart->entered;
    bool ours = restart->deadline && stopped.call == restart->call;
    bool broken = !restart->entered && stopped.position == IN_BROKEN_CALL;
    bool over = leaving || monotonic_seconds() >= restart->deadline;
    if (ours && broken && over)
        tracee_set_result(tid, find_timed_call(restart->call)->result);
    bool goes_on = restart->entered || (broken && !over);
    if (!ours || !goes_on)
        *restart = (struct restart){0};
}
