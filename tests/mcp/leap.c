/* Preloaded, it moves the monotonic clock 300 s ahead once the file $HOME/leap exists. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

__attribute__((visibility("default"))) int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
    char path[PATH_MAX];
    const char *home = getenv("HOME");
    snprintf(path, sizeof path, "%s/leap", home ? home : "");
    int status = (int)syscall(SYS_clock_gettime, clock_id, tp);
    if (!status && clock_id == CLOCK_MONOTONIC && !access(path, F_OK))
        tp->tv_sec += 300;
    return status;
}
