/* A stop makes some calls, such as epoll_wait, fail with EINTR, and under a tracer even an ignored
 * signal causes a stop. This starts such a call again, and ends it when its first time-out is over,
 * so that the program sees what it would without us. */
#ifndef NATIVE_SAMPLING_RESTART_H
#define NATIVE_SAMPLING_RESTART_H

#include "plugins/native/sampling/tracee.h"

/* Starts as {0}. */
struct restart {
    /* While this is not 0, resume the thread with PTRACE_SYSCALL; once it is past, interrupt it. */
    double deadline;
    int32_t call;
    bool entered;
    bool broken_by_handler; /* since it was last started again */
};

/* At a stop for that signal (0: for none). `asleep_since` is when the thread was first seen in the
 * sleep that this stop has ended, on the monotonic clock; 0 if it was not seen. */
void restart_if_broken(struct restart *restart, uint32_t tid, const struct stopped *stopped,
                       double asleep_since, int signal);
/* At each stop that PTRACE_SYSCALL causes. `leaving` ends the call before its time. */
void restart_follow_call(struct restart *restart, uint32_t tid, bool leaving);

#endif
