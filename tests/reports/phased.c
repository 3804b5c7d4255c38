/* Runs three functions one after the other, with a sleep before the last, for the given seconds
 * each. It prints when each of the four phases ended, in seconds since it began. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static volatile unsigned long sink;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

#define PHASE(name, step)                                                                          \
    __attribute__((noinline)) void name(double seconds)                                            \
    {                                                                                              \
        for (double end = now() + seconds; now() < end;)                                           \
            for (int i = 0; i < 50000; i++)                                                        \
                sink += (step);                                                                    \
    }
PHASE(load, 1)
PHASE(solve, 3)
PHASE(save, 5)

__attribute__((noinline)) void rest(double seconds)
{
    time_t whole = (time_t)seconds;
    nanosleep(&(struct timespec){whole, (long)(1e9 * (seconds - (double)whole))}, NULL);
}

int main(int argc, char **argv)
{
    void (*const phases[])(double) = {load, solve, rest, save};
    double began = now();
    for (int i = 1; i < argc && i <= 4; i++) {
        phases[i - 1](strtod(argv[i], NULL));
        printf("%.6f\n", now() - began);
    }
    return 0;
}
