/* What a sampled run tells about how many cores a program used, and each function's time. */
#ifndef NATIVE_ROOFLINE_TIMING_H
#define NATIVE_ROOFLINE_TIMING_H

#include <profmux/sdk/rollup.h>

/* The most busy threads that were there at one time; at least 1. */
size_t count_parallel_threads(const pmx_result *timed);
/* The processes that have samples. */
size_t count_processes(const pmx_result *timed);

struct timing {
    struct pmx_frame frame; /* its hottest place, as the sampled run names the function */
    double cpu_sec;
    double busiest_sec; /* of one thread */
    uint64_t samples;
};

/* A timing for each row of `functions`, a roll-up of `counted`. The runs are joined by address,
 * since valgrind spells names differently and knows no inlined functions. Row 0 has the time in
 * code that did not run under valgrind. Yours to free. */
struct timing *time_functions(const pmx_result *timed, const pmx_result *counted,
                              const struct rollup *functions);

#endif
