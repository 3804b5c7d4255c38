/* A program that knows its own profile: three functions share the CPU 60/30/10.
 * It prints the CPU seconds it measured in each, as JSON, to hold a profile against.
 *
 *   split [ROUNDS [EXTRA_PCT]]   100 rounds take about 1 s; EXTRA_PCT slows medium().
 */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static volatile double sink;

static double cpu_seconds(void)
{
    struct timespec t;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &t);
    return (double)t.tv_sec + (double)t.tv_nsec * 1e-9;
}

/* Each gets its own constant, so that the linker cannot fold them into one. */
#define DEFINE_BURNER(name, k)                                                                     \
    __attribute__((noinline)) void name(long n)                                                    \
    {                                                                                              \
        double x = (k);                                                                            \
        for (long i = 0; i < n; i++)                                                               \
            x = x * 1.0000001 + (k);                                                               \
        sink = x;                                                                                  \
    }
DEFINE_BURNER(heavy, 1.0)
DEFINE_BURNER(medium, 2.0)
DEFINE_BURNER(light, 3.0)

static double timed(void (*burner)(long), long n)
{
    double start = cpu_seconds();
    burner(n);
    return cpu_seconds() - start;
}

int main(int argc, char **argv)
{
    long rounds = argc > 1 ? atol(argv[1]) : 100;
    long extra_pct = argc > 2 ? atol(argv[2]) : 0;
    double h = 0, m = 0, l = 0;

    for (long r = 0; r < rounds; r++) {
        h += timed(heavy, 3000000);
        m += timed(medium, 15000 * (100 + extra_pct));
        l += timed(light, 500000);
    }
    printf("{\"heavy\": %.4f, \"medium\": %.4f, \"light\": %.4f}\n", h, m, l);
    return 0;
}
