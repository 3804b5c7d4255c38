#include "plugins/amd-gpu/counters.h"

#include <profmux/sdk/text.h>

#include <fnmatch.h>
#include <string.h>

/* The first match wins. Raw counters have an underscore, and derived ones mostly have none. */
static const struct {
    const char *pattern;
    enum pmx_aggregate aggregate;
    const char *unit;
    enum pmx_better better;
} kinds[] = {
    {"@(Fetch|Write)?(_)Size", PMX_SUM, "KiB", PMX_LOWER_IS_BETTER},
    {"@(Wavefront|Wavefronts|MemWrites32B)", PMX_SUM, "count", PMX_LOWER_IS_BETTER},
    {"*@(_avr|_min|_max|_latency|_rate)", PMX_MEAN, NULL, PMX_LOWER_IS_BETTER},
    {"*@(_util|_percent)", PMX_MEAN, "percent", PMX_HIGHER_IS_BETTER},
    {"*_*", PMX_SUM, "count", PMX_LOWER_IS_BETTER},
    {"*@(Hit|Util|Utilization|Packing|ALUBusy|GPUBusy|Percent|Occupancy)", PMX_MEAN, "percent",
     PMX_HIGHER_IS_BETTER},
    {"*@(Busy|Stalled*|Conflict)", PMX_MEAN, "percent", PMX_LOWER_IS_BETTER},
    {"*", PMX_MEAN, NULL, PMX_LOWER_IS_BETTER},
};

struct pmx_metric counter_metric(const char *name)
{
    size_t i = 0;
    while (i + 1 < COUNT_OF(kinds) && fnmatch(kinds[i].pattern, name, FNM_EXTMATCH | FNM_CASEFOLD))
        i++;
    return (struct pmx_metric){.size = sizeof(struct pmx_metric),
                               .aggregate = kinds[i].aggregate,
                               .name = same(name, "KernelOccupancy") ? "occupancy" : name,
                               .unit = kinds[i].unit,
                               .better = kinds[i].better};
}

struct pmx_metric property_metric(const char *name)
{
    bool bytes = strcasestr(name, "lds") || strstr(name, "LocalMem") ||
                 strcasestr(name, "Segment") || strcasestr(name, "Scratch_") ||
                 !strcasecmp(name, "scr");
    return (struct pmx_metric){.size = sizeof(struct pmx_metric),
                               .aggregate = PMX_MEAN,
                               .name = name,
                               .unit = bytes ? "bytes" : "count"};
}

uint64_t size_product(const char *text)
{
    uint64_t product = 0;
    for (bool first = true; *(text += strcspn(text, "0123456789")); first = false) {
        char *end;
        product = (first ? 1 : product) * strtoull(text, &end, 10);
        text = end;
    }
    return product;
}
