/* Runs each of the roofs' kernels that valgrind can run, and prints as JSON the operations or bytes
 * that each is taken to do. */
#include "plugins/native/roofline/kernels.c"

#include <stdio.h>

#define TIMES 1000

static void run(const char *prefix, const struct kernels *kernels)
{
    static _Alignas(64) char data[4 * SWEEP_UNIT];
    static const char *const sweeps[SWEEPS] = {"one", "three", "triad"};
    kernels->doubles(TIMES);
    kernels->singles(TIMES);
    printf("[\"flops\", \"%s_doubles\", %u]\n", prefix, TIMES * kernels->flops);
    printf("[\"flops\", \"%s_singles\", %u]\n", prefix, 2 * TIMES * kernels->flops);
    for (size_t i = 0; i < SWEEPS && prefix[0] != 'f'; i++) { /* those of fma are those of avx */
        kernels->sweeps[i](data, sizeof data, TIMES);
        printf("[\"memory_bytes\", \"%s_%s\", %zu]\n", prefix, sweeps[i], TIMES * sizeof data);
    }
}

int main(void)
{
#ifdef __x86_64__
    run("sse", &sse2);
    if (best_kernels() != &sse2)
        run("avx", &avx);
    if (best_kernels() == &avx2)
        run("fma", &avx2);
#else
    run("neon", best_kernels());
#endif
    return 0;
}
