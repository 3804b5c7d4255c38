/* When the samples happened: slices of time, which widen as a run grows. */
#ifndef CORE_RESULT_SLICES_H
#define CORE_RESULT_SLICES_H

#include "core/result/result.h"

#define NARROWEST_SLICE_SEC (1.0 / 1024)
#define MOST_SLICES 512 /* a longer run has between half as many and this many */

/* Spreads `added`, which has gone into the sample with that id, over the slices that it covers. */
void slices_add(pmx_result *result, uint32_t sample, const struct pmx_sample *added);
/* Adds the slices of `from`, whose samples follow the first `offset` ones of `into`. */
void slices_merge(pmx_result *into, const pmx_result *from, uint32_t offset);
void slices_sort(pmx_result *result); /* by sample, then by time */

int32_t result_get_slice(const pmx_result *result, uint32_t id, struct pmx_sample *out);
void result_narrow(pmx_result *result, double from_sec, double to_sec,
                   int32_t (*keep)(void *data, uint32_t *stack, uint32_t labels), void *data);

#endif
