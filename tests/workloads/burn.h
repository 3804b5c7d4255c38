/* Uses CPU time in the calling function, as much on a loaded machine as on an idle one. */
#ifndef WORKLOADS_BURN_H
#define WORKLOADS_BURN_H

#include <time.h>

static __attribute__((noinline)) double thread_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* A macro, so that the time is the caller's own. */
#define BURN(seconds)                                                                              \
    for (double end = thread_seconds() + (seconds); thread_seconds() < end;)                       \
        for (int turn = 0; turn < 300000; turn++)                                                  \
    __asm__ volatile("")

/* Stays a function of its own, with a frame on the stack. */
#define VISIBLE __attribute__((noinline, used))
#define NO_TAIL_CALL() __asm__ volatile("")

#endif
