/* The most that some cores can compute and move in a second. */
#ifndef NATIVE_ROOFLINE_ROOFS_H
#define NATIVE_ROOFLINE_ROOFS_H

#include "plugins/native/roofline/cores.h"

#include <profmux/plugin.h>

/* The caches, and then memory. */
#define MAX_LEVELS (MAX_CACHES + 1)

struct roofs {
    double double_flops, single_flops;
    double bytes[MAX_LEVELS];
    size_t levels;
    bool disturbed; /* other work took CPU time while they were measured */
};

/* Takes about 2 s. */
int measure_roofs(const struct cores *cores, struct roofs *roofs);

#endif
