/* How many wavefronts of a kernel fit on a compute unit, and which resource stops more: the tables
 * `occupancy` and `occupancy_curves`. */
#ifndef AMD_GPU_OCCUPANCY_H
#define AMD_GPU_OCCUPANCY_H

#include <profmux/plugin.h>

#define MAX_OCCUPANCY_FIGURE (1 << 24)

enum resource { VECTOR_REGISTERS, SCALAR_REGISTERS, LOCAL_MEMORY, GROUP_SIZE, RESOURCE_COUNT };

/* A kernel on a device. All are at most MAX_OCCUPANCY_FIGURE. */
struct footprint {
    uint32_t used[RESOURCE_COUNT], available[RESOURCE_COUNT];
    uint32_t wave_size, max_waves, max_groups; /* above 0, as is the group's size */
    uint32_t generation, simds;                /* 0: unknown */
    uint32_t waves[RESOURCE_COUNT];            /* the tool's own limits, or all 0 */
};

struct occupancies;
struct occupancies *occupancies_new(void);
void occupancies_free(struct occupancies *all);
/* Adds a dispatch. `percent` is the tool's figure, or NaN to work it out. Gives that figure. */
double occupancies_add(struct occupancies *all, const char *kernel, const char *device,
                       const struct footprint *footprint, double percent);
void occupancies_write(struct occupancies *all, pmx_result *result);

#endif
