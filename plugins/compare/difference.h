/* How far apart two series of runs are, and how sure that is. */
#ifndef COMPARE_DIFFERENCE_H
#define COMPARE_DIFFERENCE_H

#include <profmux/sdk/matching.h>

#include <stdbool.h>

struct series {
    double *values; /* one for each run; NaN where a run has none */
    uint32_t runs;
    double sample_value; /* what one sample stands for: a value's variance is their product */
};

struct difference {
    double value[SIDES];   /* means, without the outlying runs */
    double noise, freedom; /* the standard error of their difference, by the spread of the runs */
    double sampling;       /* the least standard error to believe, by the number of samples */
};

struct interval {
    double low, high; /* of the relative change; either may be infinite */
};

/* Of the runs that have a value; NaN if none has. */
double series_mean(const struct series *series);
double series_median(const struct series *series);

/* Run i of one side was made next to run i of the other, if `paired`. Each side needs a value. */
struct difference difference_of(const struct series series[SIDES], bool paired);
/* The error of the difference that chance exceeds, in one direction, with probability `tail`. */
double difference_margin(const struct difference *difference, double tail);
struct interval difference_interval(const struct difference *difference, double tail);

/* Whether every run of `large` exceeds `factor` times every run of `small`, by more than `gap` and
 * than sampling error. */
bool dwarfs(const struct series *large, const struct series *small, double factor, double gap);

double relative_change(const double value[SIDES]); /* infinite from a baseline of 0 */

#endif
