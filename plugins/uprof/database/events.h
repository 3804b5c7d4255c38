/* The sampled events of a session, which session.uprof names and cpu.db has a column for. */
#ifndef UPROF_DATABASE_EVENTS_H
#define UPROF_DATABASE_EVENTS_H

#include "plugins/common/database.h"

#define SAMPLE_TABLE "UnifiedSampleSeries"
#define TIMER_ID 0x200000000e000
#define MAX_SAMPLED_EVENTS 256

enum event_kind {
    TIMER,        /* its column counts samples of `period` ms */
    FIXED_PERIOD, /* it counts samples of `period` events */
    COUNTED       /* it counts events */
};

struct event {
    char *name; /* as a metric */
    uint64_t id;
    enum event_kind kind;
    double period;
    double scale;    /* from the column's numbers to the metric's, but for a timer */
    uint32_t metric; /* 0 until it is added */
};

struct events {
    struct event of[MAX_SAMPLED_EVENTS];
    size_t count;
};

/* Fails, in `database->status`, if there is none. */
void read_events(struct events *events, const pmx_value *session, struct database *database);
void events_free(struct events *events);
struct event *find_event(struct events *events, const char *name); /* or NULL */
char *event_column(const struct event *event);                     /* yours to free */
double event_value(const struct event *event, double amount);

/* Adds a metric for each event that has none, unless its name is taken; then IPC and CPI. */
void add_event_metrics(struct events *events, pmx_result *result);
/* Adds IPC or CPI as the ratio of two events' metrics. 0 for another name, or without these. */
uint32_t add_rate_metric(struct events *events, pmx_result *result, const char *name);

#endif
