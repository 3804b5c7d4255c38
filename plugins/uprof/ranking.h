/* A report's ranked tables: functions become the profile, and the others give its total. */
#ifndef UPROF_RANKING_H
#define UPROF_RANKING_H

#include "plugins/uprof/reader.h"

enum subject { FUNCTIONS, PROCESSES, MODULES, THREADS, SUBJECTS };

struct ranking {
    bool read, has_gaps;
    double cutoff; /* the most rows that it may have; infinite if there is no limit */
    size_t rows;
    struct column *columns;
    size_t width;
};

struct rankings {
    struct ranking of[SUBJECTS];
    double interval_sec;     /* of the timer; 0 if unknown */
    pmx_value *periods;      /* by an event's name, how many of it make a sample */
    pmx_value *denominators; /* by a rate's name, the event that the report divides it by */
    double bare_time_sec;    /* what 1 is in a CPU_TIME column without a unit; 0 for percent */
    bool bare_time_used;
    size_t decimals; /* that all numbers so far have; 0 if they differ */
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
/* Adds what the other tables hold beyond the listed functions to the profile. */
void add_unlisted(struct reader *reader, const struct rankings *rankings);
void rankings_free(struct rankings *rankings);

bool at_title(const struct csv_file *csv); /* the current row starts a section */

#endif
