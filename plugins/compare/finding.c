#include "plugins/compare/finding.h"

#include <math.h>

/* The chance of calling a regression when nothing is worse, over all functions and all looks. It is
 * half of the promised 1 in 100, since real noise is never quite what a test assumes. */
#define FALSE_ALARM_RATE 0.005
/* The chance of ruling out a change that is as large as the threshold. It is not divided among
 * functions: "unchanged" needs all of them ruled out, which is no likelier than any one. */
#define MISS_RATE 0.05
#define ORDINARY_TAIL 0.025 /* of a plain 95% interval */
#define ROUNDING 1e-9       /* 1.05 / 1.00 is not "more than 5%" */

#define STALL_FACTOR 1.5 /* times the median run of its side */
/* If the machine causes the stalls, each is the candidate's with a chance of a half; if the
 * candidate does, with about this chance. The ratio of the two likelihoods may be looked at any
 * number of times: for the machine's stalls, it ever reaches N with a chance of at most 1 / N. */
#define CANDIDATES_PART_OF_STALLS 0.95
#define STALL_LIKELIHOOD_RATIO 300

bool exceeds(double value, double limit)
{
    return value > limit + ROUNDING;
}

const char *change_name(enum change change)
{
    static const char *const names[] = {
        [UNCHANGED] = "unchanged",       [REGRESSION] = "regression", [IMPROVEMENT] = "improvement",
        [INCONCLUSIVE] = "inconclusive", [ADDED] = "added",           [REMOVED] = "removed"};
    return names[change];
}

struct finding finding_untested(const double value[SIDES], double sign)
{
    double worsening = sign * relative_change(value);
    return (struct finding){.value = {value[BASELINE], value[CANDIDATE]},
                            .loss = sign * (value[CANDIDATE] - value[BASELINE]),
                            .worsening = worsening,
                            .least_worsening = worsening,
                            .interval = {NAN, NAN}};
}

struct finding finding_by_threshold(const double value[SIDES], const struct question *question)
{
    struct finding finding = finding_untested(value, question->sign);
    finding.certain = true;
    finding.past_threshold = exceeds(fabs(finding.worsening), question->threshold);
    if (finding.past_threshold)
        finding.change = finding.worsening > 0 ? REGRESSION : IMPROVEMENT;
    finding.proven_gain = finding.change == IMPROVEMENT;
    return finding;
}

/* An interval of the change, turned into one of the worsening. */
static struct interval oriented(struct interval interval, double sign)
{
    return sign > 0 ? interval : (struct interval){-interval.high, -interval.low};
}

struct finding finding_by_test(const struct series series[SIDES], bool paired,
                               const struct question *question)
{
    struct difference difference = difference_of(series, paired);
    struct finding finding = finding_by_threshold(difference.value, question);
    if (difference.noise == 0 && difference.sampling == 0)
        return finding;

    double threshold = question->threshold, miss_tail = MISS_RATE * question->error_budget;
    double alarm_tail = FALSE_ALARM_RATE * question->error_budget * question->error_part;
    struct interval ordinary =
        oriented(difference_interval(&difference, ORDINARY_TAIL), question->sign);
    struct interval possible =
        oriented(difference_interval(&difference, miss_tail), question->sign);
    double margin = difference_margin(&difference, miss_tail),
           reach = margin - question->negligible;
    finding.interval = difference_interval(&difference, alarm_tail);
    finding.least_worsening = ordinary.low;
    finding.past_threshold = ordinary.low > threshold || ordinary.high < -threshold;
    bool in_reach = possible.high > threshold && reach + finding.loss > 0;
    finding.may_be_worse = in_reach && margin + finding.loss > question->tolerated;
    finding.may_be_better = possible.low < -threshold && reach - finding.loss > 0;
    finding.proven_gain = possible.high < 0;
    finding.suspect =
        finding.change == REGRESSION && finding.loss > question->negligible && ordinary.low > 0;
    bool proven = finding.interval.low > 0 || finding.interval.high < 0;
    if (finding.change == UNCHANGED)
        finding.certain = !in_reach && !finding.may_be_better;
    else
        finding.certain = proven;
    if (!proven)
        finding.change = UNCHANGED;
    return finding;
}

void finding_check_gross(struct finding *finding, const struct series series[SIDES],
                         const struct question *question, double factor, double gap)
{
    factor *= 1 + question->threshold;
    finding->gross = exceeds(fabs(finding->worsening), question->threshold) &&
                     (dwarfs(&series[CANDIDATE], &series[BASELINE], factor, gap) ||
                      dwarfs(&series[BASELINE], &series[CANDIDATE], factor, gap));
    if (!finding->gross)
        return;
    if (finding->change == UNCHANGED) /* by the test, whose interval says nothing here */
        finding->interval = (struct interval){NAN, NAN};
    finding->change = finding->worsening > 0 ? REGRESSION : IMPROVEMENT;
    finding->certain = finding->past_threshold = true;
    finding->proven_gain = finding->change == IMPROVEMENT;
    finding->may_be_worse &= finding->change == REGRESSION;
}

static void count_stalls(const struct series series[SIDES], uint32_t stalls[SIDES])
{
    double limit[SIDES] = {STALL_FACTOR * series_median(&series[BASELINE]),
                           STALL_FACTOR * series_median(&series[CANDIDATE])};
    for (uint32_t run = 0; run < series[BASELINE].runs; run++) {
        bool baseline = series[BASELINE].values[run] > limit[BASELINE];
        bool candidate = series[CANDIDATE].values[run] > limit[CANDIDATE];
        stalls[BASELINE] += baseline && !candidate;
        stalls[CANDIDATE] += candidate && !baseline;
    }
}

void finding_check_stalls(struct finding *finding, const struct series series[SIDES],
                          const struct question *question)
{
    double mean[SIDES] = {series_mean(&series[BASELINE]), series_mean(&series[CANDIDATE])};
    struct finding of_all_runs = finding_by_threshold(mean, question);
    if (finding->change == REGRESSION || of_all_runs.change != REGRESSION ||
        of_all_runs.loss <= question->negligible)
        return;
    uint32_t *stalls = of_all_runs.stalls;
    count_stalls(series, stalls);
    double log_ratio = stalls[CANDIDATE] * log(2 * CANDIDATES_PART_OF_STALLS) +
                       stalls[BASELINE] * log(2 * (1 - CANDIDATES_PART_OF_STALLS));
    if (log_ratio <= 0)
        return;
    of_all_runs.by_stalls = true;
    if (log_ratio < log(STALL_LIKELIHOOD_RATIO)) {
        of_all_runs.change = UNCHANGED;
        of_all_runs.may_be_worse = true;
        of_all_runs.certain = of_all_runs.past_threshold = false;
    }
    *finding = of_all_runs;
}
