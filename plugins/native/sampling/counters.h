/* The perf events of a run: one counter for each event, CPU and thread that existed at the start.
 * Later threads and processes inherit them. */
#ifndef NATIVE_SAMPLING_COUNTERS_H
#define NATIVE_SAMPLING_COUNTERS_H

#include "plugins/native/run.h"
#include "plugins/native/sampling/rings.h"

struct counter {
    uint64_t id;
    int fd;
    uint32_t event, cpu; /* their places in the run's events, and in `cpus` */
    uint32_t origin;     /* the thread that it was opened on */
    struct reading {
        uint64_t value, running_ns, lost;
    } start;
};

struct counters {
    struct run *run;
    struct perf_event_attr attrs[MAX_EVENTS];
    int *cpus, *ring_fds;
    size_t cpu_count;
    struct records all; /* of struct counter, by id */
    struct rings *rings;
    uint64_t read_format;
    uint64_t lost; /* at the end, where the kernel keeps count */
};

/* The clock counts nanoseconds, and tallies are in seconds. */
static inline double unit_of_event(uint32_t event)
{
    return event == CPU_TIME ? 1e-9 : 1;
}

/* Drops from the run the optional events that this host lacks. PMX_UNAVAILABLE if the kernel
 * refuses perf events, or the resources for them. Call counters_close() either way. */
int counters_open(struct counters *counters, struct run *run);
void counters_close(struct counters *counters);
const struct counter *counters_find(struct counters *counters, uint64_t id); /* or NULL */
void counters_begin(struct counters *counters);
void counters_end(struct counters *counters); /* stops them, and sets the run's totals */

#endif
