/* The shape of this machine, from sysfs. */
#ifndef COMMON_TOPOLOGY_H
#define COMMON_TOPOLOGY_H

#include <profmux/plugin.h>

/* Fills the map `topology` from the online CPUs under `sysfs_root` (such as "/sys"):
 *     sockets, numa_nodes, cores, threads, threads_per_core
 *     nodes[]{node, cpus, memory_bytes}
 *     caches[]{name ("L1d", "L2"), level, type, size_bytes, line_bytes, ways, instances}
 * What sysfs does not tell is left out. */
void describe_topology(const char *sysfs_root, pmx_value *topology);

#endif
