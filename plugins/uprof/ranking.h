/* A report's ranked tables: functions become the profile, and the others give its total. */
#ifndef UPROF_RANKING_H
#define UPROF_RANKING_H

#include "plugins/uprof/reader.h"
#include <profmux/sdk/intern.h>

enum subject { FUNCTIONS, PROCESSES, MODULES, THREADS, SUBJECTS };

struct ranking {
    bool read, has_gaps;
    double cutoff; /* the most rows that it may have; infinite if there is no limit */
    size_t rows;
    struct column *columns;
    size_t width;
};

/* The table of functions, which waits here until it is known whether the database agrees. */
struct held_functions {
    struct strings texts;
    struct {
        uint32_t name, module;
    } * rows;
    double *values; /* by row, then column */
    size_t count, row_capacity, value_capacity;
};

struct rankings {
    struct held_functions held;
    struct ranking of[SUBJECTS];
    double interval_sec;     /* of the timer; 0 if unknown */
    pmx_value *periods;      /* by an event's name, how many of it make a sample */
    pmx_value *denominators; /* by a rate's name, the event that the report divides it by */
    double bare_time_sec;    /* what 1 is in a CPU_TIME column without a unit; 0 for percent */
    size_t decimals;         /* that all numbers so far have; 0 if they differ */
    bool decimals_seen;
    bool last_number_short; /* and the file ends in one with fewer */
};

/* The subject whose table starts at the current row, under that title; or SUBJECTS. */
enum subject ranking_at(const struct reader *reader, const struct rankings *rankings,
                        const char *title);
/* Reads from the header to the last row. */
void read_ranking(struct reader *reader, struct rankings *rankings, enum subject subject,
                  const char *title);
/* The sum of a table's column of the profile's first metric; 0 if it has none. */
double ranking_sum(const struct rankings *rankings, enum subject subject);
void add_held_functions(struct reader *reader, struct rankings *rankings);
void rankings_free(struct rankings *rankings);

/* totals.c: adds what the other tables hold beyond the listed functions to the profile. */
void add_unlisted(struct reader *reader, const struct rankings *rankings);

/* agreement.c. The first value that differs, as a clause; or NULL. Yours to free. */
char *find_disagreement(struct rankings *rankings, struct samples *samples);
/* Makes the report's metrics, in its order, and marks the columns that the database gives. */
void replace_columns(struct rankings *rankings, struct samples *samples, pmx_result *result);

bool at_title(const struct csv_file *csv); /* the current row starts a section */

#endif
