#include "plugins/uprof/database/events.h"

#include <profmux/sdk/rollup.h>

#include <inttypes.h>

#define LONGEST_PERIOD 1e15

char *event_column(const struct event *event)
{
    return xasprintf("event#0x%" PRIx64, event->id);
}

struct event *find_event(struct events *events, const char *name)
{
    for (size_t i = 0; i < events->count; i++)
        if (same(events->of[i].name, name))
            return &events->of[i];
    return NULL;
}

static double period_of(const pmx_value *listed, const pmx_value *session)
{
    const pmx_value *settings = pmx_get(pmx_get(session, "collection"), "events");
    const pmx_value *ibs = pmx_get(settings, "ibsEvents");
    double interval = pmx_number(listed, "interval", 0);
    if (interval == 0 && pmx_number(listed, "encodedId", 0) == TIMER_ID)
        return pmx_number(settings, "timerInterval", 0);
    if (interval <= 1 && same(pmx_text(listed, "name", ""), "IBS_ALL_OPS"))
        return pmx_number(ibs, "opInterval", 0);
    if (interval <= 1 && same(pmx_text(listed, "name", ""), "IBS_FETCH"))
        return pmx_number(ibs, "fetchInterval", 0);
    return interval;
}

static void read_event(struct events *events, const pmx_value *listed, const pmx_value *session,
                       struct database *database)
{
    double id = pmx_number(listed, "encodedId", 0);
    struct event event = {.id = id > 0 && id < 0x1p63 ? (uint64_t)id : 0,
                          .kind = COUNTED,
                          .period = period_of(listed, session),
                          .scale = 1};
    const char *name = pmx_text(listed, "name", "");
    AUTO_FREE char *column = event_column(&event);
    for (size_t i = 0; i < events->count; i++)
        if (events->of[i].id == event.id)
            return;
    if (!*name || !database_has(database, SAMPLE_TABLE, column))
        return;
    if (event.id == TIMER_ID)
        event.kind = TIMER;
    else if (!pmx_flag(listed, "isFrequencyMode") && event.period > 1)
        event.kind = FIXED_PERIOD;
    if (event.kind != COUNTED && !(event.period > 0 && event.period < LONGEST_PERIOD)) {
        database_fail(database, "session.uprof has no usable interval for %s", name);
    } else if (events->count == MAX_SAMPLED_EVENTS) {
        database_fail(database, "it has over %d events", MAX_SAMPLED_EVENTS);
    } else {
        event.name = xstrdup(event.kind == TIMER ? "cpu_time" : name);
        events->of[events->count++] = event;
    }
}

/* One event may be sampled twice, with different masks. Its id holds the mask. */
static void qualify_namesakes(struct events *events)
{
    bool shared[MAX_SAMPLED_EVENTS] = {0};
    for (size_t i = 0; i < events->count; i++) {
        size_t first = (size_t)(find_event(events, events->of[i].name) - events->of);
        if (first != i)
            shared[first] = shared[i] = true;
    }
    for (size_t i = 0; i < events->count; i++) {
        struct event *event = &events->of[i];
        AUTO_FREE char *plain = shared[i] ? event->name : NULL;
        if (plain)
            event->name = xasprintf("%s, 0x%" PRIx64, plain, event->id);
    }
}

void read_events(struct events *events, const pmx_value *session, struct database *database)
{
    PMX_EACH (category, pmx_get(pmx_get(session, "auxiliary"), "eventColumnIds"))
        PMX_EACH (listed, pmx_get(category, "events"))
            read_event(events, listed, session, database);
    qualify_namesakes(events);
    if (!database_has(database, SAMPLE_TABLE, NULL))
        database_fail(database, "its schema is unknown (no table " SAMPLE_TABLE ")");
    if (!events->count)
        database_fail(database, "session.uprof names none of its events");
}

void events_free(struct events *events)
{
    for (size_t i = 0; i < events->count; i++)
        free(events->of[i].name);
}

double event_value(const struct event *event, double amount)
{
    /* A division keeps 9 ms at 0.009, where a product gives 0.009000000000000001. */
    return event->kind == TIMER ? amount * event->period / 1000 : amount * event->scale;
}

uint32_t add_rate_metric(struct events *events, pmx_result *result, const char *name)
{
    const struct event *cycles = find_event(events, "CYCLES_NOT_IN_HALT");
    const struct event *instructions = find_event(events, "RETIRED_INST");
    bool is_ipc = same(name, "IPC");
    if ((!is_ipc && !same(name, "CPI")) || !cycles || !instructions || !cycles->metric ||
        !instructions->metric)
        return 0;
    const struct event *above = is_ipc ? instructions : cycles;
    const struct event *below = is_ipc ? cycles : instructions;
    struct pmx_metric metric = {
        .size = sizeof metric,
        .aggregate = PMX_RATIO,
        .name = name,
        .better = is_ipc ? PMX_HIGHER_IS_BETTER : PMX_LOWER_IS_BETTER,
        .numerator = above->metric,
        .denominator = below->metric,
        .scale = 1,
    };
    if (above->kind == FIXED_PERIOD)
        metric.scale *= above->period / above->scale;
    if (below->kind == FIXED_PERIOD)
        metric.scale /= below->period / below->scale;
    return pmx->add_metric(result, &metric);
}

void add_event_metrics(struct events *events, pmx_result *result)
{
    static const char *const units[] = {
        [TIMER] = "seconds", [FIXED_PERIOD] = "samples", [COUNTED] = "count"};
    pmx_value *facts = pmx->result_info(result);
    for (size_t i = 0; i < events->count; i++) {
        struct event *event = &events->of[i];
        if (event->kind == TIMER)
            pmx_put_number(facts, "frequency_hz", 1000 / event->period);
        if (event->metric || find_metric(result, event->name))
            continue;
        struct pmx_metric metric = {
            .size = sizeof metric, .name = event->name, .unit = units[event->kind]};
        event->metric = pmx->add_metric(result, &metric);
        if (event->kind != FIXED_PERIOD)
            continue;
        pmx_put_number(pmx_map(facts, "periods"), event->name, event->period);
        add_line(facts, "notes", "%s counts samples, each of %.0f events.", event->name,
                 event->period);
    }
    for (const char *const *rate = KEYS("IPC", "CPI"); *rate; rate++)
        if (!find_metric(result, *rate))
            add_rate_metric(events, result, *rate);
}
