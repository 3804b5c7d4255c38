#include "plugins/common/topology.h"

#include <profmux/sdk/file.h>
#include <profmux/sdk/intern.h>
#include <profmux/sdk/values.h>

#include <stdio.h>
#include <string.h>

/* What has been counted: each distinct text is one socket, core or cache. */
struct census {
    struct strings sockets, cores, caches;
    size_t threads;
};

/* The N of a name "PREFIXN", or -1. */
static long number_after(const char *name, const char *prefix)
{
    if (!starts_with(name, prefix))
        return -1;
    name += strlen(prefix);
    return *name && !name[strspn(name, "0123456789")] ? strtol(name, NULL, 10) : -1;
}

static double bytes_of(const char *size)
{
    char *unit;
    double number = strtod(size, &unit);
    if (*unit == 'K')
        return number * (1 << 10);
    return *unit == 'M' ? number * (1 << 20) : number;
}

static pmx_value *cache_entry(pmx_value *topology, const char *name, double size)
{
    pmx_value *caches = pmx_list(topology, "caches");
    PMX_EACH (cache, caches)
        if (same(pmx_text(cache, "name", NULL), name) && pmx_number(cache, "size_bytes", 0) == size)
            return cache;
    return pmx_map(caches, NULL);
}

static bool count_cache(const char *cpu, int index, struct census *census, pmx_value *topology)
{
    AUTO_FREE char *folder = xasprintf("%s/cache/index%d", cpu, index);
    AUTO_FREE char *level = read_small_file("%s/level", folder);
    AUTO_FREE char *type = read_small_file("%s/type", folder);
    if (!level || !type)
        return false;
    AUTO_FREE char *sharers = read_small_file("%s/shared_cpu_list", folder);
    AUTO_FREE char *key = xasprintf("%s %s %s", level, type, sharers ? sharers : cpu);
    if (strings_find(&census->caches, key))
        return true;
    strings_intern(&census->caches, key);

    AUTO_FREE char *size = read_small_file("%s/size", folder);
    AUTO_FREE char *line = read_small_file("%s/coherency_line_size", folder);
    AUTO_FREE char *ways = read_small_file("%s/ways_of_associativity", folder);
    const char *suffix = same(type, "Data") ? "d" : "";
    if (same(type, "Instruction"))
        suffix = "i";
    AUTO_FREE char *name = xasprintf("L%s%s", level, suffix);
    pmx_value *cache = cache_entry(topology, name, size ? bytes_of(size) : 0);
    pmx_put_text(cache, "name", name);
    pmx_put_number(cache, "level", strtod(level, NULL));
    pmx_put_text(cache, "type", type);
    if (size)
        pmx_put_number(cache, "size_bytes", bytes_of(size));
    if (line)
        pmx_put_number(cache, "line_bytes", bytes_of(line));
    if (ways)
        pmx_put_number(cache, "ways", strtod(ways, NULL));
    pmx_put_number(cache, "instances", pmx_number(cache, "instances", 0) + 1);
    return true;
}

static void count_cpu(const char *cpu, struct census *census, pmx_value *topology)
{
    AUTO_FREE char *online = read_small_file("%s/online", cpu);
    if (same(online, "0"))
        return;
    census->threads++;
    AUTO_FREE char *socket = read_small_file("%s/topology/physical_package_id", cpu);
    /* A core's id can repeat within a socket, on another die; its list of threads cannot. */
    AUTO_FREE char *core = read_small_file("%s/topology/thread_siblings_list", cpu);
    AUTO_FREE char *core_id = core ? NULL : read_small_file("%s/topology/core_id", cpu);
    if (core_id)
        core = xasprintf("%s/%s", socket ? socket : "", core_id);
    strings_intern(&census->sockets, socket);
    strings_intern(&census->cores, core);
    for (int index = 0; count_cache(cpu, index, census, topology);)
        index++;
}

static void describe_nodes(const char *sysfs_root, pmx_value *topology)
{
    AUTO_FREE char *folder = xasprintf("%s/devices/system/node", sysfs_root);
    AUTO_WORDS struct words names = {0};
    list_dir_by_number(folder, &names);
    for (size_t i = 0; i < names.count; i++) {
        long number = number_after(names.items[i], "node");
        if (number < 0)
            continue;
        AUTO_FREE char *cpus = read_small_file("%s/%s/cpulist", folder, names.items[i]);
        AUTO_FREE char *memory = read_small_file("%s/%s/meminfo", folder, names.items[i]);
        const char *total = memory ? strstr(memory, "MemTotal:") : NULL;
        pmx_value *node = pmx_map(pmx_list(topology, "nodes"), NULL);
        pmx_put_number(node, "node", (double)number);
        if (cpus)
            pmx_put_text(node, "cpus", cpus);
        if (total)
            pmx_put_number(node, "memory_bytes", 1024 * strtod(total + strlen("MemTotal:"), NULL));
    }
}

static void put_count(pmx_value *topology, const char *key, size_t count)
{
    if (count)
        pmx_put_number(topology, key, (double)count);
}

void describe_topology(const char *sysfs_root, pmx_value *topology)
{
    AUTO_FREE char *folder = xasprintf("%s/devices/system/cpu", sysfs_root);
    AUTO_WORDS struct words names = {0};
    AUTO_VALUE pmx_value *lists = pmx_new_map();
    struct census census = {0};
    describe_nodes(sysfs_root, lists);
    list_dir_by_number(folder, &names);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *cpu = xasprintf("%s/%s", folder, names.items[i]);
        if (number_after(names.items[i], "cpu") >= 0)
            count_cpu(cpu, &census, lists);
    }
    size_t cores = census.cores.count;
    put_count(topology, "sockets", census.sockets.count);
    put_count(topology, "numa_nodes", pmx_count(pmx_get(lists, "nodes")));
    put_count(topology, "cores", cores);
    put_count(topology, "threads", census.threads);
    if (cores && census.threads % cores == 0)
        put_count(topology, "threads_per_core", census.threads / cores);
    put_all(topology, lists);
    strings_free(&census.sockets);
    strings_free(&census.cores);
    strings_free(&census.caches);
}
