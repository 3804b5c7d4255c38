/* A stop makes some calls, such as epoll_wait, fail with EINTR, and under a tracer even an ignored
 * signal causes a stop. This starts such a call again, and ends it when its first time-out is over,
 * so that the program sees what it would without us. */
#ifndef NATIVE_SAMPLING_RESTART_H
#define NATIVE_SAMPLING_RESTART_H

#include "plugins/native/sampling/tracee.h"

/* A sleep that was seen from outside, and that lasted until the present stop. */
struct sleep {
    double since; /* on the monotonic clock; 0 for none */
    struct blocked where;
};

/* Starts as {0}. */
struct restart {
    /* While this is not 0, resume the thread with PTRACE_SYSCALL; once it is past, interrupt it. */
    double deadline;
    int32_t call;
    bool entered;
    uint64_t first_argument;
    bool broken_by_handler; /* since a call was last started again */
};

/* At a stop for that signal (0: for none). */
void restart_if_broken(struct restart *restart, uint32_t tid, struct stopped *stopped,
                       const struct sleep *sleep, int signal);
/* At each stop that PTRACE_SYSCALL causes. `leaving` ends the call before its time. */
void restart_follow_call(struct restart *restart, uint32_t tid, bool leaving);

#endif
