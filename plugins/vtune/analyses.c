/* VTune's analysis types. `check` lists those that the installed release names in its help. */
#include "plugins/vtune/vtune.h"

const struct analysis analyses[] = {
    {"hotspots", "CPU time by function; the config tbp is the same", USER_MODE, true, true},
    {"threading", "Waits, locks and the use of cores", USER_MODE, false, true},
    {"memory-consumption", "Allocations by function", USER_MODE, false, false},
    {"uarch-exploration", "Where the pipeline's slots go", HARDWARE, false, true},
    {"memory-access", "Cache misses, NUMA and bandwidth", HARDWARE, false, true},
    {"hpc-performance", "Cores, memory and vector units in one run", HARDWARE, true, true},
    {"performance-snapshot", "An overview, with no functions", HARDWARE, false, false},
    {"system-overview", "How the whole system behaves", HARDWARE, false, false},
    {"io", "Disk, network and PCIe traffic", HARDWARE, false, false},
    {"anomaly-detection", "Slow rounds of marked code regions", HARDWARE, false, false},
    {"gpu-offload", "Work on the CPU beside that on an Intel GPU", HARDWARE, true, false},
    {"gpu-hotspots", "Kernels on an Intel GPU", HARDWARE, false, false},
    {"advanced-hotspots", "Up to 2018: hotspots from hardware events", HARDWARE, false, true},
    {"general-exploration", "Up to 2018: what is now uarch-exploration", HARDWARE, true, true},
    {"concurrency", "Up to 2018: the use of cores", USER_MODE, false, true},
    {"locksandwaits", "Up to 2018: waits and locks", USER_MODE, false, true},
    {0},
};

const struct analysis *find_analysis(const char *config)
{
    for (const struct analysis *analysis = analyses; analysis->name; analysis++)
        if (same(analysis->name, same(config, "tbp") ? "hotspots" : config))
            return analysis;
    return NULL;
}
