/* Loops that do nothing but arithmetic, or nothing but loads and stores, with the widest vectors
 * that this CPU has. They are assembly, so that no compiler or flag changes their speed. */
#ifndef NATIVE_ROOFLINE_KERNELS_H
#define NATIVE_ROOFLINE_KERNELS_H

#include <stddef.h>

/* The length of what a sweep goes over is a multiple of this: three streams of eight vectors. */
#define SWEEP_UNIT ((size_t)3 * 8 * 64)
#define SWEEPS 3

struct kernels {
    const char *name;
    unsigned flops; /* of one round in double precision; single precision does twice as many */
    void (*doubles)(size_t rounds);
    void (*singles)(size_t rounds);
    /* Each touches every byte once in a pass. Which is fastest depends on the CPU and the level:
     * one stream of loads, three of them, or two beside a stream of stores. */
    void (*sweeps[SWEEPS])(char *data, size_t length, size_t passes);
};

/* NULL on a machine that has none. */
const struct kernels *best_kernels(void);

#endif
