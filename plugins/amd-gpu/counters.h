/* What AMD's counters measure, as far as their names tell. */
#ifndef AMD_GPU_COUNTERS_H
#define AMD_GPU_COUNTERS_H

#include <profmux/plugin.h>

/* Totals add up over a kernel's dispatches; shares and figures per work-item are averaged. The
 * metric borrows `name`. */
struct pmx_metric counter_metric(const char *name);
/* The same for something that a dispatch is given, such as registers. */
struct pmx_metric property_metric(const char *name);
/* The product of the numbers in a size like `{ 64 64 1}`; 0 for `NULL`. */
uint64_t size_product(const char *text);

#endif
