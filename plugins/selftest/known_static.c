/* A static program without the C library, which not every host can link statically. It spends
 * KNOWN_STATIC_SEC of CPU time, and exits with 0. */
#include "plugins/selftest/known_shape.h"

#include <sys/syscall.h>
#include <time.h>

#define STEPS_PER_LOOK 1000000

/* Not 0, as valgrind reads no names from a file without initialised data. */
static volatile unsigned long sink = 1;

static void call_kernel(long number, long first, void *second)
{
#if defined(__x86_64__)
    __asm__ volatile("syscall" : "+a"(number) : "D"(first), "S"(second) : "rcx", "r11", "memory");
#elif defined(__aarch64__)
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = first;
    register void *x1 __asm__("x1") = second;
    __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1) : "memory");
#else
    __builtin_trap(); /* without KNOWN_STATIC_RUNS, the self-test does not run it */
#endif
}

void selftest_static(void);
void selftest_static(void)
{
    static struct timespec used;
    while (!used.tv_sec && used.tv_nsec < (long)(KNOWN_STATIC_SEC * 1e9)) {
        for (long step = 0; step < STEPS_PER_LOOK; step++)
            sink = sink * 69069 + 7;
        call_kernel(SYS_clock_gettime, CLOCK_PROCESS_CPUTIME_ID, &used);
    }
    call_kernel(SYS_exit_group, 0, NULL);
}
