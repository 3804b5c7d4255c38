/* cpu.db: every sample of a session, with its stack, thread and time. It is read twice: a survey
 * checks and sums all of it, so that the report can stand in if it is of no use. */
#ifndef UPROF_DATABASE_SAMPLES_H
#define UPROF_DATABASE_SAMPLES_H

#include "plugins/uprof/database/catalog.h"
#include "plugins/uprof/database/events.h"

/* Of one event in one function, as the event's column counts. */
struct function_sum {
    double amount;
    double added; /* to the result so far */
};

struct samples {
    struct catalog catalog;
    struct events events;
    uint64_t rows;

    /* Private. */
    char *folder, *path;
    const pmx_value *stub;
    struct database database;
    struct symbols *symbols;
    struct function_sum *sums; /* by function, then event */
    size_t sum_count, sum_capacity;
    int64_t first_window;
    bool refers_to_stacks;
};

/* NULL after a failure. Borrows `session`, the content of session.uprof, and `stub`. */
struct samples *survey_samples(const char *folder, const pmx_value *session, const pmx_value *stub);
void samples_free(struct samples **samples);
#define AUTO_SAMPLES __attribute__((cleanup(samples_free)))

/* The surveyed value of an event's metric: in a function of the catalog, or for 0 in all. */
double surveyed_value(const struct samples *samples, uint32_t function, const struct event *event);
/* Adds the samples of all events, and the waits. */
int add_samples(struct samples *samples, pmx_result *result);

/* waits.c: os.db. A failure is a note of the result. */
void add_waits(const char *folder, const struct catalog *of_samples, const pmx_value *stub,
               struct symbols *symbols, pmx_result *result);

#endif
