/* Spends its time in the C library. */
#include "tests/workloads/burn.h"

#include <string.h>

static char from[1 << 16], to[sizeof from];

static VISIBLE void copier(void)
{
    void *(*volatile copy)(void *, const void *, size_t) = memcpy;
    for (double end = thread_seconds() + 0.1; thread_seconds() < end;)
        for (int turn = 0; turn < 200; turn++)
            copy(to, from, sizeof from);
}

int main(void)
{
    copier();
    return 0;
}
