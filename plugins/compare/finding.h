/* What the runs say about one quantity: a function, the total, or a resource such as wall time. */
#ifndef COMPARE_FINDING_H
#define COMPARE_FINDING_H

#include "plugins/compare/difference.h"

/* Findings are any but INCONCLUSIVE; outcomes are neither ADDED nor REMOVED. */
enum change { UNCHANGED, REGRESSION, IMPROVEMENT, INCONCLUSIVE, ADDED, REMOVED };

/* What is asked of one quantity. */
struct question {
    double threshold;    /* a fraction */
    double sign;         /* 1 if more is worse, else -1 */
    double negligible;   /* a loss this small is not worth a doubt */
    double tolerated;    /* nor is one that cannot be larger than this */
    double error_budget; /* the part of the permitted error rates that this look may use */
    double error_part;   /* and this quantity's part of the false alarms */
};

struct finding {
    uint32_t function; /* 0 for a quantity of the whole program */
    enum change change;
    double value[SIDES];
    double loss;              /* the difference of the values; positive is worse */
    double worsening;         /* the same, as a fraction of the baseline */
    struct interval interval; /* NaN where there is none */
    double least_worsening;   /* that is still plausible */
    uint32_t stalls[SIDES];   /* pairs in which only that side's run stalled */

    bool certain;        /* the data supports `change`; if not, that is only the default */
    bool past_threshold; /* by more than its ordinary uncertainty, in either direction */
    bool may_be_worse, may_be_better; /* by an amount that matters */
    bool proven_gain;                 /* better, if perhaps by less than the threshold */
    bool suspect;                     /* it would be a regression, were it the only one tested */
    bool gross;                       /* so large that it counts however few the runs are */
    bool by_stalls;                   /* a regression of a few runs, not of the usual one */
    bool moved;                       /* its loss is the cost of functions that were removed */
};

bool exceeds(double value, double limit); /* by more than rounding */
const char *change_name(enum change change);

struct finding finding_untested(const double value[SIDES], double sign);
struct finding finding_by_threshold(const double value[SIDES], const struct question *question);
struct finding finding_by_test(const struct series series[SIDES], bool paired,
                               const struct question *question);

/* These amend a finding. A change is gross if each run of one side exceeds `factor` times each run
 * of the other, by more than `gap`. Stalls are the slow runs that the test leaves out as outliers;
 * they need pairs. */
void finding_check_gross(struct finding *finding, const struct series series[SIDES],
                         const struct question *question, double factor, double gap);
void finding_check_stalls(struct finding *finding, const struct series series[SIDES],
                          const struct question *question);

#endif
