#include "plugins/native/roofline/cores.h"

#include <profmux/sdk/file.h>

#include <sched.h>

#define ASSUMED_L1_BYTES (32 << 10)
#define ASSUMED_L2_BYTES (1 << 20)
#define USUAL_LINE_BYTES 64

/* Fills `cpus`, and gives their number. */
static size_t usable_cpus(const char *affinity, int *cpus)
{
    AUTO_FREE bool *named = xcalloc(MAX_CPUS, sizeof *named);
    cpu_set_t ours[MAX_CPUS / CPU_SETSIZE] = {0};
    sched_getaffinity(0, sizeof ours, ours);
    if (affinity)
        parse_cpu_list(affinity, named, MAX_CPUS);
    size_t count = 0;
    for (int cpu = 0; cpu < MAX_CPUS; cpu++)
        if (CPU_ISSET_S(cpu, sizeof ours, ours) && (!affinity || named[cpu]))
            cpus[count++] = cpu;
    /* A program may be put on CPUs that we are not on. */
    for (int cpu = 0, none = !count; none && cpu < MAX_CPUS; cpu++)
        if (named[cpu])
            cpus[count++] = cpu;
    return count;
}

/* How many of `cpus` are in a list such as "0-3,8", which may be NULL. */
static size_t count_listed(const char *list, const int *cpus, size_t count)
{
    AUTO_FREE bool *listed = xcalloc(MAX_CPUS, sizeof *listed);
    size_t found = 0;
    if (list)
        parse_cpu_list(list, listed, MAX_CPUS);
    for (size_t i = 0; i < count; i++)
        found += listed[cpus[i]];
    return found;
}

/* Moves one CPU of each core to the front, and gives their number. */
static size_t put_cores_first(const char *folder, int *cpus, size_t count)
{
    size_t cores = 0;
    for (size_t i = 0; i < count; i++) {
        int cpu = cpus[i];
        AUTO_FREE char *siblings =
            read_small_file("%s/cpu%d/topology/thread_siblings_list", folder, cpu);
        if (count_listed(siblings, cpus, cores))
            continue;
        cpus[i] = cpus[cores];
        cpus[cores++] = cpu;
    }
    return cores;
}

static double cache_number(const char *cache, const char *file)
{
    AUTO_FREE char *text = read_small_file("%s/%s", cache, file);
    return text ? strtod(text, NULL) : 0;
}

static void read_caches(const char *folder, struct cores *cores)
{
    cores->line_bytes = USUAL_LINE_BYTES;
    for (int index = 0; cores->caches < MAX_CACHES; index++) {
        AUTO_FREE char *cache = xasprintf("%s/cpu%d/cache/index%d", folder, cores->cpus[0], index);
        AUTO_FREE char *type = read_small_file("%s/type", cache);
        AUTO_FREE char *sharers = read_small_file("%s/shared_cpu_list", cache);
        if (same(type, "Instruction"))
            continue;
        double bytes = 1024 * cache_number(cache, "size"); /* always written in K */
        if (!(bytes > 0))
            break;
        size_t users = count_listed(sharers, cores->cpus, cores->count);
        cores->cache_bytes[cores->caches++] = bytes / (double)(users ? users : 1);
        if (cache_number(cache, "coherency_line_size") > 0)
            cores->line_bytes = cache_number(cache, "coherency_line_size");
    }
    if (cores->caches >= 2)
        return;
    cores->cache_bytes[0] = ASSUMED_L1_BYTES;
    cores->cache_bytes[1] = ASSUMED_L2_BYTES;
    cores->caches = 2;
    cores->caches_assumed = true;
}

void choose_cores(const char *sysfs_root, const char *affinity, size_t wanted, struct cores *cores)
{
    AUTO_FREE char *folder = xasprintf("%s/devices/system/cpu", sysfs_root);
    int *cpus = xcalloc(MAX_CPUS, sizeof *cpus);
    size_t usable = usable_cpus(affinity, cpus);
    size_t whole_cores = put_cores_first(folder, cpus, usable);
    if (wanted < whole_cores)
        for (size_t i = 0; i < wanted; i++)
            cpus[i] = cpus[i * whole_cores / wanted];
    *cores = (struct cores){.cpus = cpus, .count = wanted < usable ? wanted : usable};
    read_caches(folder, cores);
}
