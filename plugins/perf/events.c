#include "plugins/perf/events.h"

#include <string.h>

#define EVENT_MODIFIERS "ukhpPGHSDIWebR"
#define UNNAMED_EVENT "samples"

struct event {
    uint32_t metric;
    uint32_t copies;     /* how often the header lists it */
    double usual_period; /* by the header; 0 if it is unknown */
    bool counts_samples; /* for want of any period */
};

static bool is_clock(const char *event)
{
    return starts_with(event, "cpu-clock") || starts_with(event, "task-clock");
}

/* 0 past the limit. */
static uint32_t id_of(struct events *events, const char *name)
{
    uint32_t id = strings_find(&events->names, name);
    if (id || !*name || events->names.count == MAX_EVENTS)
        return id;
    id = strings_intern(&events->names, name);
    GROW(events->of, events->capacity, id + 1);
    events->of[id] = (struct event){0};
    return id;
}

void events_announce(struct events *events, const char *name)
{
    id_of(events, name);
}

/* "name = cpu-clock, , id = { 1 }, { sample_period, sample_freq } = 100, freq = 1" */
void events_declare(struct events *events, char *description, pmx_result *result)
{
    static const char rate_key[] = "sample_freq } = ";
    char *rest = strstr(description, ", ");
    if (!starts_with(description, "name = ") || !rest)
        return;
    *rest++ = '\0';
    const char *name = description + strlen("name = "), *rate_text = strstr(rest, rate_key);
    uint32_t id = starts_with(name, "dummy") ? 0 : id_of(events, name);
    if (!id)
        return;
    struct event *event = &events->of[id];
    double rate = rate_text ? (double)strtoull(rate_text + strlen(rate_key), NULL, 10) : 0;
    if (!strstr(rest, ", freq = 1"))
        event->usual_period = rate;
    else if (is_clock(name) && rate > 0)
        event->usual_period = 1e9 / rate;
    /* The samples of two events with one name cannot be told apart, and measure the same. */
    if (++event->copies == 2)
        add_line(pmx->result_info(result), "warnings",
                 "perf sampled %s more than once, so its value is the mean.%s", name,
                 is_clock(name)
                     ? " It does that in place of cycles on a host without hardware counters."
                     : "");
}

/* "cycles:Pu" is the metric "cycles", unless that is the name of another. */
static void add_metric(struct events *events, uint32_t id, bool has_period, pmx_result *result)
{
    struct event *event = &events->of[id];
    const char *name = strings_at(&events->names, id);
    AUTO_FREE char *plain = xstrdup(name);
    char *modifiers = strrchr(plain, ':');
    if (modifiers && modifiers > plain && !modifiers[1 + strspn(modifiers + 1, EVENT_MODIFIERS)])
        *modifiers = '\0';
    struct pmx_metric metric = {.size = sizeof metric,
                                .name = strings_find(&events->names, plain) ? name : plain,
                                .unit = "count"};
    event->counts_samples = same(name, UNNAMED_EVENT) || (!has_period && !event->usual_period);
    if (event->counts_samples && !same(name, UNNAMED_EVENT))
        add_line(pmx->result_info(result), "notes",
                 "The lines have no period, so values count samples. For times and counts of "
                 "events, add period to the fields of `perf script -F`.");
    if (!event->counts_samples && is_clock(name)) {
        metric.name = "cpu_time";
        metric.unit = "seconds";
    }
    if (strings_find(&events->metric_names, metric.name))
        metric.name = name;
    AUTO_FREE char *unique = xasprintf("%s (%u)", name, id);
    if (strings_find(&events->metric_names, metric.name))
        metric.name = unique;
    strings_intern(&events->metric_names, metric.name);
    event->metric = pmx->add_metric(result, &metric);
}

/* For lines without one: the header's only event. */
static const char *implied_event(const struct events *events, pmx_result *result)
{
    if (events->names.count == 1)
        return strings_at(&events->names, 1);
    if (events->names.count && !events->with_metric)
        add_line(pmx->result_info(result), "warnings",
                 "The samples of several events are counted together. Add event to the fields of "
                 "`perf script -F`.");
    return UNNAMED_EVENT;
}

bool events_measure(struct events *events, const char *name, double period, pmx_result *result,
                    struct pmx_sample *sample)
{
    if (!*name)
        name = implied_event(events, result);
    uint32_t id = id_of(events, name);
    if (!id)
        return false;
    if (same(name, UNNAMED_EVENT) && !events->of[id].metric) {
        add_metric(events, id, false, result);
        events->with_metric = events->names.count;
    }
    /* In the header's order, whichever has the first sample. */
    while (events->with_metric < id)
        add_metric(events, ++events->with_metric, period >= 0, result);
    const struct event *event = &events->of[id];
    sample->metric = event->metric;
    sample->value = period >= 0 ? period : event->usual_period;
    if (event->counts_samples)
        sample->value = 1;
    else if (is_clock(name))
        sample->value /= 1e9;
    if (event->copies > 1)
        sample->value /= event->copies;
    return true;
}

void events_finish(struct events *events, pmx_result *result)
{
    while (events->with_metric < events->names.count)
        add_metric(events, ++events->with_metric, true, result);
    if (events->names.count == MAX_EVENTS)
        add_line(pmx->result_info(result), "warnings", "Only the first %d events are kept.",
                 MAX_EVENTS);
}

void events_free(struct events *events)
{
    strings_free(&events->names);
    strings_free(&events->metric_names);
    free(events->of);
    *events = (struct events){0};
}
