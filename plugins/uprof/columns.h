/* What the columns of a ranked table mean, by their names. */
#ifndef UPROF_COLUMNS_H
#define UPROF_COLUMNS_H

#include "plugins/uprof/ranking.h"

enum role {
    UNDECIDED, /* its first cell that is not empty will tell */
    NAME,      /* of the function, process, module or thread */
    MODULE,    /* of a function */
    IDENTIFIER,
    TEXT,
    VALUE
};

struct column {
    char *name; /* as a metric */
    enum role role;
    const char *unit;
    double scale;   /* to that unit */
    bool mean;      /* a rate or ratio, which does not add up */
    bool inclusive; /* it counts callees too */
    bool replaced;  /* the database gives its values */
    int weight;     /* the column by which a mean is weighted, or -1 */
    bool exact;     /* that column is the rate's denominator */
    double period;  /* for a count of samples, the events that each stands for; else 0 */
    uint32_t id;    /* of its metric, or one more than its column in a table; 0 if not made yet */

    double value;           /* in the current row; NaN for none */
    double sum, weight_sum; /* over the rows so far; a mean's values count times their weight */
};

/* The columns of `header`, whose first row is the current one. Yours to free, with their names. */
struct column *read_columns(struct reader *reader, struct rankings *rankings, enum subject subject,
                            const struct words *header);
const struct column *column_named(const struct ranking *ranking, const char *name); /* or NULL */
const char *subject_heading(enum subject subject);
uint32_t metric_of(pmx_result *result, struct column *column);
/* ranking.c: adds a column's value to the profile. `weight` is for a mean. */
void add_value(pmx_result *result, const struct rankings *rankings, struct column *column,
               uint32_t stack, double value, double weight);

#endif
