/* The CPUs that the roofs are measured on, and their caches. */
#ifndef NATIVE_ROOFLINE_CORES_H
#define NATIVE_ROOFLINE_CORES_H

#include <profmux/sdk/text.h>

#define MAX_CACHES 3

struct cores {
    int *cpus; /* yours to free */
    size_t count;
    double cache_bytes[MAX_CACHES]; /* each CPU's share of the data caches, from level 1 up */
    size_t caches;
    double line_bytes;
    bool caches_assumed; /* sysfs does not tell them */
};

/* Up to `wanted` CPUs of the list `affinity`, or for NULL of those that we may use. They are spread
 * out as a scheduler would: no two share a core while another is free. */
void choose_cores(const char *sysfs_root, const char *affinity, size_t wanted, struct cores *cores);

#endif
