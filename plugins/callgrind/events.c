#include "plugins/callgrind/events.h"

#include <profmux/sdk/tool.h>

#include <strings.h>

const struct event events[] = {
    {"instructions", "Instructions executed", COUNTED, {"Ir"}},
    {"branches", "Conditional and indirect branches", BRANCH_SIMULATOR, {"Bc", "Bi"}},
    {"branch-misses",
     "Branches that a simulated predictor missed",
     BRANCH_SIMULATOR,
     {"Bcm", "Bim"}},
    {"cache-references",
     "Accesses to the simulated last level cache",
     CACHE_SIMULATOR,
     {"I1mr", "D1mr", "D1mw"}},
    {"cache-misses",
     "Misses in the simulated last level cache",
     CACHE_SIMULATOR,
     {"ILmr", "DLmr", "DLmw"}},
    {"L1-dcache-loads", "Loads", CACHE_SIMULATOR, {"Dr"}},
    {"L1-dcache-load-misses",
     "Loads that missed the simulated level 1 cache",
     CACHE_SIMULATOR,
     {"D1mr"}},
    {"L1-dcache-stores", "Stores", CACHE_SIMULATOR, {"Dw"}},
    {"L1-dcache-store-misses",
     "Stores that missed the simulated level 1 cache",
     CACHE_SIMULATOR,
     {"D1mw"}},
    {"L1-icache-load-misses",
     "Misses in the simulated instruction cache",
     CACHE_SIMULATOR,
     {"I1mr"}},
    {"LLC-load-misses",
     "Loads that missed the simulated last level cache",
     CACHE_SIMULATOR,
     {"DLmr"}},
    {"LLC-store-misses",
     "Stores that missed the simulated last level cache",
     CACHE_SIMULATOR,
     {"DLmw"}},
    {"flops", "Floating-point operations", DECODED, {NULL}},
    {"single_flops", "Those of them in single precision", DECODED, {NULL}},
    {"memory_bytes", "Bytes loaded and stored", DECODED, {NULL}},
    {0},
};

static const struct config {
    const char *name, *description;
    const char *events;
} configs[] = {
    {"tbp", "Instructions and calls", ""},
    {"assess", "Instructions, and simulated branch and cache misses",
     "branches branch-misses cache-references cache-misses"},
    {"inst_access", "Instructions, and simulated instruction cache misses",
     "L1-icache-load-misses"},
    {"data_access", "Instructions, and simulated data cache misses",
     "L1-dcache-loads L1-dcache-load-misses LLC-load-misses"},
};

static int choose_event(const char *name, struct words *names)
{
    AUTO_BUF struct buf known = {0};
    for (const struct event *event = events; event->name; event++) {
        if (!strcasecmp(event->name, name)) {
            words_add(names, event->name);
            return PMX_OK;
        }
        buf_join(&known, ", ", event->name);
    }
    AUTO_FREE char *hint = xasprintf("It has these: %s.", buf_text(&known));
    return pmx->fail(PMX_INVALID_ARGUMENT, hint, "callgrind has no event '%s'", name);
}

int choose_events(const pmx_value *params, struct words *names)
{
    const char *name = pmx_text(params, "config", "tbp");
    size_t config = 0;
    while (config < COUNT_OF(configs) && !same(configs[config].name, name))
        config++;
    if (config == COUNT_OF(configs))
        return pmx->fail(
            PMX_INVALID_ARGUMENT,
            "Use tbp, assess, inst_access or data_access, and `extra_events` for more.",
            "callgrind has no config '%s'", name);
    words_add(names, "instructions");
    words_split(names, configs[config].events, " ");
    PMX_EACH (event, pmx_get(params, "extra_events"))
        if (choose_event(pmx->value_text(event), names))
            return pmx->status();
    return PMX_OK;
}

bool is_chosen(const struct words *names, const char *name)
{
    for (size_t i = 0; i < names->count; i++)
        if (same(names->items[i], name))
            return true;
    return false;
}

bool needs_source(const struct words *names, enum source source)
{
    for (const struct event *event = events; event->name; event++)
        if (event->source == source && is_chosen(names, event->name))
            return true;
    return false;
}

void list_configs(pmx_value *items)
{
    for (size_t i = 0; i < COUNT_OF(configs); i++)
        add_info_item(items, configs[i].name, configs[i].description);
}

void list_events(pmx_value *items)
{
    for (const struct event *event = events; event->name; event++)
        add_info_item(items, event->name, event->description);
}
