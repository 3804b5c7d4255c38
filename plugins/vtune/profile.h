/* Turns the rows of a VTune table into samples. */
#ifndef VTUNE_PROFILE_H
#define VTUNE_PROFILE_H

#include "plugins/vtune/columns.h"
#include "plugins/vtune/row_reader.h"

#define MAX_TREE_DEPTH 4096

/* Start with {.result = ...}. One profile takes one table. */
struct profile {
    pmx_result *result;
    const char *skipped_process; /* or NULL */
    double cpu_time;             /* the sum of the rows so far */
    bool states_total;           /* a tree with each row's share of the whole */
    struct columns columns;

    /* Private. */
    double *values;     /* of the current row, by measure */
    size_t value_count; /* the measures past it lie beyond the end of the row */
    uint32_t cpu_time_metric;
    size_t rows, skipped_callers;
    double weight, unnamed_weight; /* of all rows, and of those without a symbol */
    size_t named_rows;
    struct level *levels; /* the path to the current row of a tree */
    size_t depth, level_capacity;
    double last_self, last_share, leaf_self, leaf_share;
};

/* The reader's current row is the header. Metrics that the result has already are left out. */
int profile_begin(struct profile *profile, struct row_reader *reader);
int profile_add_row(struct profile *profile, struct row_reader *reader);
/* Adds the notes that help to read the whole table. */
void profile_finish(struct profile *profile);
void profile_free(struct profile *profile);
#define AUTO_PROFILE __attribute__((cleanup(profile_free)))

/* Adds CPU time that belongs to no listed function. The result gets the metric even for 0. */
void add_unlisted_time(pmx_result *result, double seconds);

#endif
