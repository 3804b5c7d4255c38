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

struct config {
    const char *name, *description;
    const char *events[8];
    bool stacks, waits;
    bool borrowed; /* the name is a vendor's, whose backend comes first */
};

const struct config *find_config(const char *name); /* or NULL */
int events_choose(const struct config *config, const pmx_value *extra_events,
                  struct events *events);
bool is_kernel_only(const struct perf_event_attr *attr);
bool is_software(const struct perf_event_attr *attr);

int open_counter(struct perf_event_attr *attr, int tid, int cpu); /* perf_event_open(2) */
/* 0 if we may count that in our own user code, else the errno. */
int probe_event(uint32_t type, uint64_t config);
char *why_refused(int cause); /* that errno, and the setting behind it; yours to free */

void list_configs(pmx_value *items);
void list_events(pmx_value *items); /* those that this host has */

#endif
