/* Three textbook kernels, whose operations and bytes are known.
 *
 *   textbook NAME SIZE REPEATS [NAME SIZE REPEATS]...
 *
 *   multiply   C += A B, of SIZE x SIZE doubles     2 SIZE^3 operations
 *   triad      a = b + s c, of SIZE doubles         2 SIZE, and 24 SIZE bytes
 *   stencil    five points, on SIZE x SIZE floats   5 (SIZE - 2)^2
 *   threads    SIZE threads, each with a triad of its own that fits into L1
 */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define VISIBLE __attribute__((noinline, used))
#define MOST_THREADS 64
#define SMALL_TRIAD 512

VISIBLE void multiply(long n, double *restrict c, const double *restrict a,
                      const double *restrict b)
{
    for (long i = 0; i < n; i++)
        for (long k = 0; k < n; k++)
            for (long j = 0; j < n; j++)
                c[i * n + j] += a[i * n + k] * b[k * n + j];
}

VISIBLE void triad(long n, double *restrict a, const double *restrict b, const double *restrict c)
{
    for (long i = 0; i < n; i++)
        a[i] = b[i] + 3.5 * c[i];
}

VISIBLE void stencil(long n, float *restrict to, const float *restrict from)
{
    for (long i = 1; i < n - 1; i++)
        for (long at = i * n + 1; at < i * n + n - 1; at++)
            to[at] = 0.2F * (from[at] + from[at - 1] + from[at + 1] + from[at - n] + from[at + n]);
}

static void run(const char *name, long size, long repeats)
{
    size_t bytes = (size_t)size * sizeof(double);
    if (strcmp(name, "triad"))
        bytes *= (size_t)size;
    char *memory = aligned_alloc(64, 3 * bytes);
    memset(memory, 0x3f, 3 * bytes);
    void *first = memory, *second = memory + bytes, *third = memory + 2 * bytes;
    while (repeats--) {
        if (!strcmp(name, "multiply"))
            multiply(size, first, second, third);
        else if (!strcmp(name, "triad"))
            triad(size, first, second, third);
        else
            stencil(size, first, second);
    }
    free(memory);
}

static void *run_small_triad(void *repeats)
{
    run("triad", SMALL_TRIAD, (long)repeats);
    return NULL;
}

static void run_threads(long count, long repeats)
{
    pthread_t threads[MOST_THREADS];
    for (long i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, run_small_triad, (void *)repeats);
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

int main(int argc, char **argv)
{
    for (int i = 1; i + 2 < argc; i += 3) {
        if (strcmp(argv[i], "threads"))
            run(argv[i], atol(argv[i + 1]), atol(argv[i + 2]));
        else
            run_threads(atol(argv[i + 1]), atol(argv[i + 2]));
    }
    return 0;
}
