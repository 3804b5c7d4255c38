#include "plugins/common/event_ratios.h"

#include <profmux/sdk/alloc.h>
#include <profmux/sdk/rollup.h>

static const struct ratio {
    const char *name, *unit, *numerator, *denominator;
    double scale;
    enum pmx_better better;
} ratios[] = {
    {"ipc", NULL, "instructions", "cycles", 1, PMX_HIGHER_IS_BETTER},
    {"branch_miss_pct", "percent", "branch-misses", "branches", 100, PMX_LOWER_IS_BETTER},
    {"cache_miss_pct", "percent", "cache-misses", "cache-references", 100, PMX_LOWER_IS_BETTER},
    {"l1d_miss_pct", "percent", "L1-dcache-load-misses", "L1-dcache-loads", 100,
     PMX_LOWER_IS_BETTER},
    {"l1i_mpki", NULL, "L1-icache-load-misses", "instructions", 1000, PMX_LOWER_IS_BETTER},
    {"llc_mpki", NULL, "LLC-load-misses", "instructions", 1000, PMX_LOWER_IS_BETTER},
    {"dtlb_mpki", NULL, "dTLB-load-misses", "instructions", 1000, PMX_LOWER_IS_BETTER},
    {"itlb_mpki", NULL, "iTLB-load-misses", "instructions", 1000, PMX_LOWER_IS_BETTER},
};

void add_event_ratios(pmx_result *result)
{
    for (const struct ratio *ratio = ratios; ratio < ratios + COUNT_OF(ratios); ratio++) {
        struct pmx_metric metric = {.size = sizeof metric,
                                    .aggregate = PMX_RATIO,
                                    .name = ratio->name,
                                    .unit = ratio->unit,
                                    .better = ratio->better,
                                    .numerator = find_metric(result, ratio->numerator),
                                    .denominator = find_metric(result, ratio->denominator),
                                    .scale = ratio->scale};
        if (metric.numerator && metric.denominator)
            pmx->add_metric(result, &metric);
    }
}
