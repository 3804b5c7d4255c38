#include "plugins/callgrind/metrics.h"

#include "plugins/callgrind/events.h"
#include "plugins/common/event_ratios.h"
#include <profmux/sdk/rollup.h>

static uint32_t add_sum(pmx_result *result, const char *name, const char *unit)
{
    return pmx->add_metric(
        result,
        &(struct pmx_metric){.size = sizeof(struct pmx_metric), .name = name, .unit = unit});
}

static uint32_t add_exact(pmx_result *result, const char *name, const char *unit)
{
    pmx_put_text(pmx_list(pmx->result_info(result), "exact_metrics"), NULL, name);
    return add_sum(result, name, unit);
}

/* 0 unless the part has all of its terms. */
static uint64_t terms_of(const struct event *event, const struct words *names)
{
    uint64_t terms = 0;
    for (const char *const *term = event->terms; *term; term++) {
        size_t i = 0;
        while (i < names->count && !same(names->items[i], *term))
            i++;
        if (i == names->count)
            return 0;
        terms |= 1ULL << i;
    }
    return terms;
}

static void add_known(struct metrics *metrics, pmx_result *result, const struct words *chosen)
{
    for (const struct event *event = events; event->name; event++) {
        uint64_t terms = terms_of(event, &metrics->events);
        if (terms && (!chosen || is_chosen(chosen, event->name)))
            metrics->counted[metrics->count++] = (struct metric){
                .name = event->name, .id = add_exact(result, event->name, "count"), .terms = terms};
    }
}

/* Other profilers write this format too. Their events keep their names, and their unit is unknown.
 */
static void add_foreign(struct metrics *metrics, pmx_result *result)
{
    uint64_t used = 0;
    for (size_t i = 0; i < metrics->count; i++)
        used |= metrics->counted[i].terms;
    for (size_t i = 0; i < metrics->events.count && metrics->count < MAX_METRICS; i++) {
        const char *name = metrics->events.items[i];
        struct pmx_metric named = {.name = name};
        if (!(used >> i & 1) && !find_metric(result, name) && !is_inclusive_metric(&named) &&
            !same(name, "calls"))
            metrics->counted[metrics->count++] = (struct metric){
                .name = name, .id = add_sum(result, name, NULL), .terms = 1ULL << i};
    }
}

static void note_simulation(pmx_result *result, const struct part *part)
{
    pmx_value *facts = pmx->result_info(result);
    bool caches = false, branches = false;
    for (const struct event *event = events; event->name; event++) {
        caches |= event->source == CACHE_SIMULATOR && find_metric(result, event->name);
        branches |= event->source == BRANCH_SIMULATOR && find_metric(result, event->name);
    }
    if (caches)
        add_line(facts, "simulated",
                 "Cache misses are simulated, not measured: two levels, without prefetching.");
    if (branches)
        add_line(facts, "simulated",
                 "Branch misses are simulated, not measured: by a simpler predictor than a CPU's.");
    static const char *const keys[] = {"simulated_l1i", "simulated_l1d", "simulated_last_cache"};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (caches && part->caches[i])
            pmx_put_text(pmx_map(facts, "platform_info"), keys[i],
                         part_name(part, part->caches[i]));
}

static bool has_calls(const struct part *part)
{
    for (size_t i = 0; i < part->count; i++)
        if (part->entries[i].is_call)
            return true;
    return starts_with(part_name(part, part->creator), "callgrind-");
}

void metrics_add(struct metrics *metrics, pmx_result *result, const struct part *part,
                 const struct words *chosen)
{
    for (size_t i = 0; i < part->events.count; i++)
        words_add(&metrics->events, part->events.items[i]);
    add_known(metrics, result, chosen);
    if (!chosen)
        add_foreign(metrics, result);
    if (chosen && is_chosen(chosen, "flops"))
        metrics->flops = add_exact(result, "flops", "count");
    if (chosen && is_chosen(chosen, "single_flops"))
        metrics->single_flops = add_exact(result, "single_flops", "count");
    if (chosen && is_chosen(chosen, "memory_bytes"))
        metrics->memory_bytes = add_exact(result, "memory_bytes", "bytes");
    add_event_ratios(result);
    note_simulation(result, part);
    if (!has_calls(part))
        return;
    metrics->calls = add_exact(result, "calls", "count");
    for (struct metric *own = metrics->counted; own < metrics->counted + metrics->count; own++) {
        struct pmx_metric about = {.size = sizeof about};
        AUTO_FREE char *name = xasprintf("%s.inclusive", own->name);
        pmx->get_metric(result, own->id, &about);
        own->inclusive_id = add_sum(result, name, about.unit);
    }
}

bool metrics_fit(const struct metrics *metrics, const struct part *part)
{
    bool fits = metrics->events.count == part->events.count;
    for (size_t i = 0; fits && i < part->events.count; i++)
        fits = same(metrics->events.items[i], part->events.items[i]);
    return fits;
}

void metrics_values(const struct metrics *metrics, const double *costs, double *values)
{
    for (size_t i = 0; i < metrics->count; i++) {
        values[i] = 0;
        for (uint64_t terms = metrics->counted[i].terms; terms; terms &= terms - 1)
            values[i] += costs[__builtin_ctzll(terms)];
    }
}
