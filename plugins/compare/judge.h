/* From evidence to an outcome. docs/compare.md gives the rules in words. */
#ifndef COMPARE_JUDGE_H
#define COMPARE_JUDGE_H

#include "plugins/compare/evidence.h"

struct rules {
    double threshold, noise_floor; /* fractions */
    bool plain;                    /* take every number at its word */
    double allowance; /* the part of the permitted error rates that this look at the data may use */
};

enum method { PLAIN_RULE, SAMPLING_ERROR, REPEATED_RUNS, PAIRED_RUNS };
/* Findings are any but INCONCLUSIVE; outcomes are neither ADDED nor REMOVED. */
enum change { UNCHANGED, REGRESSION, IMPROVEMENT, INCONCLUSIVE, ADDED, REMOVED };

struct finding {
    uint32_t function;
    enum change change;
    double value[SIDES];
    double loss;              /* the difference of the values; positive is worse */
    double worsening;         /* the same, as a fraction of the baseline */
    struct interval interval; /* NaN where there is none */
    double least_worsening;   /* that is still plausible */
    bool past_threshold;      /* by more than its ordinary uncertainty, in either direction */
    bool may_be_worse, may_be_better; /* by an amount that matters */
    bool gross;                       /* so large that it counts however few the runs are */
    bool suspect;                     /* it would be a regression, were it the only one tested */
};

struct judgement {
    enum method method;
    enum change outcome;
    bool clear; /* further runs are not worth their time */
    struct finding total, wall_time;
    struct finding *functions; /* worst first */
    uint32_t function_count;
    const struct finding *decisive; /* what made the outcome; NULL for UNCHANGED */
};

struct judgement *judge(const struct evidence *evidence, const struct rules *rules);
void judgement_free(struct judgement *judgement);

/* Judges a figure of whole runs, which should be low, as the wall time is judged. */
struct finding judge_resource(const struct series series[SIDES], const struct rules *rules);

#endif
