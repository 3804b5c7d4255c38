/* The metrics of a result, and how each comes from the events of a part. */
#ifndef CALLGRIND_METRICS_H
#define CALLGRIND_METRICS_H

#include "plugins/callgrind/format.h"

#define MAX_METRICS 64

struct metric {
    const char *name;
    uint32_t id, inclusive_id;
    uint64_t terms; /* bit N: the part's event N adds to it */
};

/* Starts as {0}. An id is 0 for a metric that the result does not have. */
struct metrics {
    struct metric counted[MAX_METRICS];
    size_t count;
    uint32_t calls, flops, single_flops, memory_bytes;
    struct words events; /* of the first part */
};

/* Adds the metrics to the result, with the facts that tell what they are. With `chosen`, only
 * those; with NULL, all that the part has. */
void metrics_add(struct metrics *metrics, pmx_result *result, const struct part *part,
                 const struct words *chosen);
/* Whether a further part has the same events. */
bool metrics_fit(const struct metrics *metrics, const struct part *part);
/* Fills `values`, one for each of `counted`, from the costs of an entry. */
void metrics_values(const struct metrics *metrics, const double *costs, double *values);

#endif
