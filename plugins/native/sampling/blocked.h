/* Where a blocked thread stands. /proc tells that without stopping or waking it. */
#ifndef NATIVE_SAMPLING_BLOCKED_H
#define NATIVE_SAMPLING_BLOCKED_H

#include <stdbool.h>
#include <stdint.h>

/* Calls without a number of the kernel's. */
enum { CALL_PAGE_FAULT = -1, CALL_STOPPED = -2, CALL_HIDDEN = -3 };

#define CALL_EPOLL_PWAIT2 441 /* newer than some headers */
#define CALL_ARGUMENTS 6

struct blocked {
    int32_t call;
    uint64_t first_argument;
    uint64_t sp, pc; /* 0 for CALL_HIDDEN */
};

enum thread_state { THREAD_RUNNABLE, THREAD_BLOCKED, THREAD_ENDED };

/* Fills `where` for a blocked thread. `hidden` is set, and saves the attempt from then on, if we
 * may not trace the thread. */
enum thread_state read_thread_state(uint32_t tid, bool *hidden, struct blocked *where);
bool same_place(const struct blocked *a, const struct blocked *b);

enum wait_kind { WAIT_FOR_OUTSIDE, WAIT_FOR_THREAD, WAIT_FOR_CHILD, WAIT_KINDS };

enum wait_kind kind_of_call(int32_t call);
char *name_of_call(int32_t call); /* yours to free */

#endif
