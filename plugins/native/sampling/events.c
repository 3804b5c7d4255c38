#include "plugins/native/sampling/events.h"

#include "plugins/native/sampling/vendor_events.h"
#include <profmux/sdk/tool.h>
#include <profmux/sdk/values.h>

#include <errno.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define HARDWARE(event) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##event
#define SOFTWARE(event) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##event
#define CACHE(cache, outcome)                                                                      \
    PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_READ << 8 |           \
                            PERF_COUNT_HW_CACHE_RESULT_##outcome << 16

/* Software events come in bursts that sampling by frequency follows badly, so they have a period;
 * a prime one, which no loop keeps in step with. */
static const struct known_event {
    const char *name, *description;
    uint32_t type;
    uint64_t config;
    uint32_t period;
} known_events[] = {
    {"cycles", "Processor cycles", HARDWARE(CPU_CYCLES), 0},
    {"instructions", "Instructions retired", HARDWARE(INSTRUCTIONS), 0},
    {"branches", "Branch instructions", HARDWARE(BRANCH_INSTRUCTIONS), 0},
    {"branch-misses", "Mispredicted branches", HARDWARE(BRANCH_MISSES), 0},
    {"cache-references", "Accesses to the outer cache", HARDWARE(CACHE_REFERENCES), 0},
    {"cache-misses", "Misses in the outer cache", HARDWARE(CACHE_MISSES), 0},
    {"stalled-cycles-frontend", "Cycles without issue", HARDWARE(STALLED_CYCLES_FRONTEND), 0},
    {"stalled-cycles-backend", "Cycles without retirement", HARDWARE(STALLED_CYCLES_BACKEND), 0},
    {"L1-dcache-loads", "Loads from the level 1 data cache", CACHE(L1D, ACCESS), 0},
    {"L1-dcache-load-misses", "Misses in the level 1 data cache", CACHE(L1D, MISS), 0},
    {"L1-icache-load-misses", "Misses in the level 1 instruction cache", CACHE(L1I, MISS), 0},
    {"LLC-loads", "Loads from the last level cache", CACHE(LL, ACCESS), 0},
    {"LLC-load-misses", "Misses in the last level cache", CACHE(LL, MISS), 0},
    {"dTLB-load-misses", "Misses in the data TLB", CACHE(DTLB, MISS), 0},
    {"iTLB-load-misses", "Misses in the instruction TLB", CACHE(ITLB, MISS), 0},
    {"page-faults", "Page faults", SOFTWARE(PAGE_FAULTS), 31},
    {"minor-faults", "Page faults served from memory", SOFTWARE(PAGE_FAULTS_MIN), 31},
    {"major-faults", "Page faults that read from a disk", SOFTWARE(PAGE_FAULTS_MAJ), 1},
    {"context-switches", "Times that a thread left its CPU", SOFTWARE(CONTEXT_SWITCHES), 7},
    {"cpu-migrations", "Times that a thread moved to another CPU", SOFTWARE(CPU_MIGRATIONS), 1},
};

static const struct config configs[] = {
    {.name = "tbp", .description = "CPU time"},
    {.name = "assess",
     .description = "CPU time, cycles, instructions, branch and cache misses, page faults",
     .events = {"cycles", "instructions", "branches", "branch-misses", "cache-references",
                "cache-misses", "page-faults"}},
    {.name = "inst_access",
     .description = "CPU time, instruction cache and TLB misses, major page faults",
     .events = {"cycles", "instructions", "L1-icache-load-misses", "iTLB-load-misses",
                "major-faults"}},
    {.name = "data_access",
     .description = "CPU time, data cache and TLB misses, page faults",
     .events = {"cycles", "instructions", "L1-dcache-loads", "L1-dcache-load-misses",
                "LLC-load-misses", "dTLB-load-misses", "page-faults"}},
    {.name = "wall",
     .description = "Running and waiting time, with stacks",
     .stacks = true,
     .waits = true},
    {.name = "threading",
     .description = "uProf's name for wall",
     .stacks = true,
     .waits = true,
     .borrowed = true},
    {.name = "hotspots",
     .description = "uProf's name for tbp with stacks",
     .stacks = true,
     .borrowed = true},
};

const struct config *find_config(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(configs); i++)
        if (same(configs[i].name, name))
            return &configs[i];
    return NULL;
}

bool is_software(const struct perf_event_attr *attr)
{
    return attr->type == PERF_TYPE_SOFTWARE || attr->type == PERF_TYPE_TRACEPOINT;
}

bool is_kernel_only(const struct perf_event_attr *attr)
{
    return attr->exclude_user || attr->type == PERF_TYPE_TRACEPOINT ||
           (attr->type == PERF_TYPE_SOFTWARE && (attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
                                                 attr->config == PERF_COUNT_SW_CPU_MIGRATIONS));
}

/* The event's place, or the count if it is not there. */
static size_t find_event(const struct events *events, const char *name)
{
    size_t i = 0;
    while (i < events->count && strcasecmp(events->items[i].name, name))
        i++;
    return i;
}

static int describe_event(const char *name, struct event *event)
{
    struct nearest nearest = {.word = name};
    for (const struct known_event *known = known_events;
         known < known_events + COUNT_OF(known_events); known++) {
        nearest_offer(&nearest, known->name);
        if (strcasecmp(known->name, name))
            continue;
        *event = (struct event){.name = known->name,
                                .attr = {.type = known->type, .config = known->config},
                                .period = known->period};
        return PMX_OK;
    }
    *event = (struct event){.name = name};
    size_t digits = *name == 'r' ? strspn(name + 1, "0123456789abcdefABCDEF") : 0;
    if (digits && digits <= 16 && !name[1 + digits]) {
        event->attr.type = PERF_TYPE_RAW;
        event->attr.config = strtoull(name + 1, NULL, 16);
        return PMX_OK;
    }
    const char *reason = vendor_event_encode(name, &event->attr);
    if (!reason)
        return PMX_OK;
    AUTO_FREE char *hint =
        nearest.best ? xasprintf("Did you mean %s?", nearest.best)
                     : xstrdup("`profmux info --list events` names the events of this host.");
    return pmx->fail(PMX_INVALID_ARGUMENT, hint, "unknown event \"%s\" (%s)", name, reason);
}

static int add_event(struct events *events, const char *name, bool optional)
{
    size_t place = find_event(events, same(name, "cpu-clock") ? "cpu_time" : name);
    if (place == MAX_EVENTS)
        return pmx->fail(PMX_INVALID_ARGUMENT, "Split the events over several runs.",
                         "one run samples at most %d events", MAX_EVENTS);
    if (place == events->count) {
        if (describe_event(name, &events->items[place]))
            return pmx->status();
        events->count++;
    }
    events->items[place].optional = optional;
    return PMX_OK;
}

int events_choose(const struct config *config, const pmx_value *extra_events, struct events *events)
{
    events->items[CPU_TIME] =
        (struct event){.name = "cpu_time",
                       .attr = {.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CPU_CLOCK}};
    events->count = 1;
    for (size_t i = 0; config->events[i]; i++)
        add_event(events, config->events[i], true);
    PMX_EACH (name, extra_events)
        if (add_event(events, pmx->value_text(name), false))
            return pmx->status();
    return PMX_OK;
}

int open_counter(struct perf_event_attr *attr, int tid, int cpu)
{
    attr->size = sizeof *attr;
    return (int)syscall(SYS_perf_event_open, attr, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

int probe_event(uint32_t type, uint64_t config)
{
    struct perf_event_attr attr = {
        .type = type, .config = config, .disabled = 1, .exclude_kernel = 1, .exclude_hv = 1};
    int fd = open_counter(&attr, 0, -1);
    if (fd < 0)
        return errno;
    close(fd);
    return 0;
}

char *why_refused(int cause)
{
    int level = perf_event_paranoid();
    return level == PERF_EVENTS_ABSENT
               ? xasprintf("%s; it has none", strerror(cause))
               : xasprintf("%s; perf_event_paranoid is %d", strerror(cause), level);
}

void list_configs(pmx_value *items)
{
    for (size_t i = 0; i < COUNT_OF(configs); i++)
        add_info_item(items, configs[i].name, configs[i].description);
}

void list_events(pmx_value *items)
{
    for (size_t i = 0; i < COUNT_OF(known_events); i++)
        if (!probe_event(known_events[i].type, known_events[i].config))
            add_info_item(items, known_events[i].name, known_events[i].description);
    if (!probe_event(HARDWARE(CPU_CYCLES)))
        vendor_events_list(items);
}
