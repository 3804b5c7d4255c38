/* Rows of counters over time, as the table `timechart`. */
#ifndef UPROF_SERIES_H
#define UPROF_SERIES_H

#include "plugins/uprof/reader.h"
#include <profmux/sdk/intern.h>

struct series {
    double interval_ms; /* NaN if unknown */
    size_t width;       /* cells in a row */
    long time_column;   /* that has the time of day, or -1 */
    uint32_t rows;
    double time; /* of the last row, in seconds from the start */

    /* Private. */
    pmx_table *table;
    struct series_column *columns; /* one for each cell */
    struct strings names;
    double last_clock_ms, elapsed_ms;
    size_t decimals;
};

/* For a series that has the first three members set. */
void series_begin(struct series *series, struct reader *reader);
void series_add_counter(struct series *series, size_t cell, const char *name, const char *unit);
void series_add_row(struct series *series, struct reader *reader);
/* Sets the result's facts, and releases the series. */
void series_end(struct series *series, struct reader *reader);

#endif
