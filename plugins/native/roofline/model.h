/* The roofline model: work takes at least as long as its slowest part would take alone, be that
 * its arithmetic or its traffic with one level of memory. */
#ifndef NATIVE_ROOFLINE_MODEL_H
#define NATIVE_ROOFLINE_MODEL_H

#include "plugins/native/roofline/roofs.h"

struct point {
    const char *name;
    const char *module; /* NULL for the whole program */
    double seconds;
    double flops, single_flops;
    /* For level 1, all that is loaded and stored. For the others, the lines that the level before
     * did not have. */
    double bytes[MAX_LEVELS];
};

/* The least time in which the roofs allow its traffic. */
double traffic_seconds(const struct roofs *roofs, const struct point *point);

void add_ceilings(pmx_result *result, const struct roofs *roofs);
void add_point(pmx_result *result, const struct roofs *roofs, const struct point *point);

#endif
