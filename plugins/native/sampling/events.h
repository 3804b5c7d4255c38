/* The events that can be sampled, and the configs that combine them. */
#ifndef NATIVE_SAMPLING_EVENTS_H
#define NATIVE_SAMPLING_EVENTS_H

#include <linux/perf_event.h>
#include <profmux/plugin.h>
#include <stdbool.h>

#define MAX_EVENTS 16
#define CPU_TIME 0 /* the first event of every plan */

struct event {
    const char *name;            /* lasts as long as the request */
    struct perf_event_attr attr; /* what to count, without how to sample it */
    uint32_t period;             /* a sample every so many; 0 to sample by frequency */
    bool optional;               /* a config brought it, so the run can do without */
};

struct events {
    struct event items[MAX_EVENTS];
    size_t count;
};

bool is_config(const char *name);
int events_choose(const pmx_value *params, struct events *events); /* config and extra_events */
/* Adds a metric for each event, and the ratios that follow from them. */
void events_add_metrics(const struct events *events, pmx_result *result, uint32_t *metrics);
bool is_kernel_only(const struct perf_event_attr *attr);
bool is_software(const struct perf_event_attr *attr);

int open_counter(struct perf_event_attr *attr, int tid, int cpu); /* perf_event_open(2) */
/* 0 if we may count that in our own user code, else the errno. */
int probe_event(uint32_t type, uint64_t config);
char *why_refused(int cause); /* that errno, and the setting behind it; yours to free */

void list_configs(pmx_value *names, pmx_value *items); /* either may be NULL */
void list_events(pmx_value *items);                    /* those that this host has */

#endif
