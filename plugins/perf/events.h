/* The events of a perf recording, as metrics. */
#ifndef PERF_EVENTS_H
#define PERF_EVENTS_H

#include <profmux/sdk/intern.h>
#include <profmux/sdk/values.h>

#define MAX_EVENTS 1024

/* Starts as {0}. */
struct events {
    struct strings names; /* as perf has them */

    /* Private. */
    struct strings metric_names;
    struct event *of; /* by their id in `names` */
    size_t capacity;
    uint32_t with_metric; /* the ids up to this have one */
};

/* Makes an event known before its first sample, so that metrics get names that tell them apart. */
void events_announce(struct events *events, const char *name);
/* `description` is that of the header's line "event". */
void events_declare(struct events *events, char *description, pmx_result *result);
/* Sets the sample's metric and value. The name may be "", and the period below 0. False past the
 * limit on events. */
bool events_measure(struct events *events, const char *name, double period, pmx_result *result,
                    struct pmx_sample *sample);
void events_finish(struct events *events, pmx_result *result);
void events_free(struct events *events);

#endif
