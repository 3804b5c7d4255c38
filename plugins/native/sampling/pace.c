#include "plugins/native/sampling/pace.h"

#include "plugins/native/sampling/proc.h"
#include <profmux/sdk/file.h>

#include <linux/sched/types.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SHORTEST_SLICE_NS 100000
#define DEFAULT_SLICE 0

double jittered(double seconds)
{
    static unsigned short state[3] = {1, 2, 3};
    return seconds * (0.5 + erand48(state));
}

void budget_start(struct budget *budget)
{
    double now = monotonic_seconds();
    budget->left_sec =
        fmin(budget->left_sec + (now - budget->filled_at) * budget->cpu_share, budget->most_sec);
    budget->filled_at = now;
    budget->cpu_at_start = clock_seconds(CLOCK_THREAD_CPUTIME_ID);
}

double budget_stop(struct budget *budget)
{
    budget->left_sec -= clock_seconds(CLOCK_THREAD_CPUTIME_ID) - budget->cpu_at_start;
    return fmax(-budget->left_sec / budget->cpu_share, 0);
}

/* Since Linux 6.12 any thread may ask for short turns, and then gets them sooner. Otherwise a
 * sampler that shares a CPU with the program tends to run only once that blocks. */
static void set_time_slice(uint64_t nanoseconds)
{
    struct sched_attr attr = {0};
    if (syscall(SYS_sched_getattr, 0, &attr, sizeof attr, 0))
        return;
    attr.sched_runtime = nanoseconds;
    syscall(SYS_sched_setattr, 0, &attr, 0);
}

struct priority priority_raise(void)
{
    struct priority before = {getpriority(PRIO_PROCESS, 0), prctl(PR_GET_TIMERSLACK)};
    setpriority(PRIO_PROCESS, 0, PRIO_MIN);
    set_time_slice(SHORTEST_SLICE_NS);
    prctl(PR_SET_TIMERSLACK, 1UL); /* or our timer is joined with those of the program */
    return before;
}

void priority_restore(struct priority before)
{
    prctl(PR_SET_TIMERSLACK, (unsigned long)before.timer_slack_ns);
    set_time_slice(DEFAULT_SLICE);
    setpriority(PRIO_PROCESS, 0, before.niceness);
}
