#include "plugins/compare/verdict.h"

#include "plugins/compare/callpath.h"
#include <profmux/sdk/values.h>

#include <math.h>
#include <string.h>

#define NAME_BYTES_SHOWN 160
#define PATH_FRAMES_SHOWN 8
#define OTHERS_SHOWN 3
#define FEW_RUNS 4
#define ADVISED_RUNS 10

const char *change_name(enum change change)
{
    static const char *const names[] = {
        [UNCHANGED] = "unchanged",       [REGRESSION] = "regression", [IMPROVEMENT] = "improvement",
        [INCONCLUSIVE] = "inconclusive", [ADDED] = "added",           [REMOVED] = "removed"};
    return names[change];
}

/* ---- Phrases -------------------------------------------------------------------------------- */

static void say_name(struct buf *text, const char *name)
{
    size_t length = strnlen(name, NAME_BYTES_SHOWN);
    while (length && (name[length] & 0xc0) == 0x80)
        length--;
    buf_add(text, name, length);
    buf_puts(text, name[length] ? "..." : "");
}

static void say_subject(struct buf *text, const struct comparison *comparison,
                        const struct finding *finding)
{
    if (finding == &comparison->judgement->wall_time) {
        buf_puts(text, "wall time");
    } else if (!finding->function) {
        buf_printf(text, "total %s", comparison->metric.name);
    } else {
        const char *name = matching_name(comparison->matching, finding->function);
        buf_puts(text, comparison->evidence.by_shares ? "the share of " : "");
        say_name(text, name);
        const char *module = matching_module(comparison->matching, finding->function);
        if (*module && !same(module, name))
            buf_printf(text, " in %s", module);
    }
}

/* "main in app is 12.0% worse (+7.1% to +17.2%)" */
static void say_finding(struct buf *text, const struct comparison *comparison,
                        const struct finding *finding, const char *verb)
{
    say_subject(text, comparison, finding);
    const char *direction = finding->worsening > 0 ? "worse" : "better";
    if (finding->change == ADDED)
        buf_puts(text, " is new");
    else if (finding->change == REMOVED)
        buf_puts(text, " is gone");
    else if (isinf(finding->worsening))
        buf_printf(text, " %s %s, from 0 to %g", verb, direction, finding->value[CANDIDATE]);
    else if (fabs(finding->worsening) < 0.0005)
        buf_printf(text, " %s the same", verb);
    else
        buf_printf(text, " %s %.1f%% %s", verb, 100 * fabs(finding->worsening), direction);

    struct interval interval = finding->interval;
    if (isfinite(interval.low) && isfinite(interval.high))
        buf_printf(text, " (%+.1f%% to %+.1f%%)", 100 * interval.low, 100 * interval.high);
}

/* Adds the total and a change in wall time, unless that is the finding that was `said`. */
static void say_total(struct buf *text, const struct comparison *comparison,
                      const struct finding *said)
{
    const struct judgement *judgement = comparison->judgement;
    if (comparison->evidence.by_shares) {
        buf_puts(text, "; the totals were not judged, as the CPU models differ");
    } else if (said != &judgement->total) {
        buf_puts(text, "; ");
        say_finding(text, comparison, &judgement->total, "is");
    }
    if (said != &judgement->wall_time && judgement->wall_time.change != UNCHANGED &&
        judgement->wall_time.change != judgement->total.change) {
        buf_puts(text, "; ");
        say_finding(text, comparison, &judgement->wall_time, "is");
    }
}

/* ---- Reasons -------------------------------------------------------------------------------- */

static void blame(struct buf *text, const struct comparison *comparison, uint32_t function,
                  pmx_value *verdict)
{
    pmx_put_text(verdict, "function", matching_name(comparison->matching, function));
    AUTO_WORDS struct words path = {0};
    worst_call_path(comparison, function, &path);
    if (path.count < 2)
        return;
    put_words(pmx_list(verdict, "call_path"), words_argv(&path));
    size_t first = path.count > PATH_FRAMES_SHOWN ? path.count - PATH_FRAMES_SHOWN : 0;
    buf_puts(text, first ? ", mostly on the path ... > " : ", mostly on the path ");
    for (size_t i = first; i < path.count; i++) {
        buf_puts(text, i > first ? " > " : "");
        say_name(text, path.items[i]);
    }
}

static void say_other_regressions(struct buf *text, const struct comparison *comparison)
{
    const struct judgement *judgement = comparison->judgement;
    uint32_t count = 1;
    for (; count < judgement->function_count; count++) {
        const struct finding *finding = &judgement->functions[count];
        if (finding->change != REGRESSION)
            break;
        if (count <= OTHERS_SHOWN) {
            buf_puts(text, count == 1 ? "; also worse: " : ", ");
            say_name(text, matching_name(comparison->matching, finding->function));
        }
    }
    if (count > OTHERS_SHOWN + 1)
        buf_printf(text, " and %u more", count - OTHERS_SHOWN - 1);
}

/* The function that lost most (`sign` 1) or gained most (-1), whether or not that counts alone. A
 * ratio or mean moves the total only by the function's share. */
static const struct finding *largest_part(const struct comparison *comparison, double sign)
{
    const struct evidence *evidence = &comparison->evidence;
    const struct finding *largest = NULL;
    double most = 0;
    for (uint32_t i = 0; i < comparison->judgement->function_count; i++) {
        const struct finding *finding = &comparison->judgement->functions[i];
        double part = sign * finding->loss *
                      (evidence->adds_up ? 1 : evidence_share(evidence, finding->function));
        if (part > most) {
            most = part;
            largest = finding;
        }
    }
    return largest;
}

static void explain_change(struct buf *text, const struct comparison *comparison,
                           pmx_value *verdict)
{
    const struct judgement *judgement = comparison->judgement;
    const struct finding *cause = judgement->decisive;
    bool worse = judgement->outcome == REGRESSION;
    say_finding(text, comparison, cause, "is");
    if (cause == &judgement->total && (cause = largest_part(comparison, worse ? 1 : -1))) {
        buf_puts(text, "; the largest part: ");
        say_finding(text, comparison, cause, "is");
    }
    if (worse && cause && cause->function) {
        blame(text, comparison, cause->function, verdict);
        if (cause == judgement->decisive)
            say_other_regressions(text, comparison);
    }
    say_total(text, comparison, judgement->decisive);
}

static double fewest_runs(const struct comparison *comparison)
{
    const struct ledger *side = comparison->evidence.side;
    return fmin(side[BASELINE].runs, side[CANDIDATE].runs);
}

static void advise(struct buf *text, const struct comparison *comparison)
{
    double runs = fmin(fmax(4 * fewest_runs(comparison), ADVISED_RUNS), MAX_RUNS);
    if (comparison->pairs) /* and one more to warm up */
        buf_printf(text, ". Run ab again with max_time_sec=%.0f",
                   ceil(fmax((runs + 1) * comparison->seconds_per_pair,
                             pmx_number(comparison->params, "max_time_sec", 0))));
    else
        buf_printf(text, ". Run ab on the two programs, or collect both with repeat=%.0f", runs);
}

static void explain_doubt(struct buf *text, const struct comparison *comparison)
{
    const struct judgement *judgement = comparison->judgement;
    bool few_runs = judgement->method != SAMPLING_ERROR && fewest_runs(comparison) < FEW_RUNS;
    buf_puts(text, comparison->pairs == 1                ? "one pair of runs is too few"
                   : few_runs                            ? "too few runs"
                   : judgement->method == SAMPLING_ERROR ? "too few samples"
                                                         : "too much noise");
    buf_puts(text, " to show or rule out a regression: ");
    say_finding(text, comparison, judgement->decisive, "looks");
    say_total(text, comparison, judgement->decisive);
    advise(text, comparison);
}

static void explain_calm(struct buf *text, const struct comparison *comparison)
{
    buf_printf(text, "no regression beyond %g%%", 100 * comparison->rules.threshold);
    say_total(text, comparison, NULL);
}

/* Added functions count only through the total, so by shares nothing has judged them. Gives the
 * candidate's share in them, if it is too large to put down to renaming; else 0. */
static double unjudged_share(const struct comparison *comparison)
{
    if (!comparison->evidence.by_shares || !comparison->evidence.adds_up)
        return 0;
    double added = evidence_unmatched(&comparison->evidence, CANDIDATE);
    double removed = evidence_unmatched(&comparison->evidence, BASELINE);
    double tolerated = fmax(comparison->rules.threshold, comparison->rules.noise_floor);
    return added - removed > tolerated || added > 0.5 ? added : 0;
}

static enum change explain(struct buf *text, const struct comparison *comparison,
                           pmx_value *verdict)
{
    if (comparison->flaw[CANDIDATE]) {
        buf_printf(text, "cannot pass: the candidate %s", comparison->flaw[CANDIDATE]);
        return REGRESSION;
    }
    if (comparison->flaw[BASELINE]) {
        buf_printf(text, "cannot tell: the baseline %s. Collect it again",
                   comparison->flaw[BASELINE]);
        return INCONCLUSIVE;
    }
    if (!comparison->pairs && evidence_is_mirrored(&comparison->evidence)) {
        buf_puts(text, "no regression: both results hold the same numbers");
        return UNCHANGED;
    }
    enum change outcome = comparison->judgement->outcome;
    double unjudged = unjudged_share(comparison);
    if (outcome != REGRESSION && unjudged > 0) {
        buf_printf(text, "cannot tell: %.1f%% of the candidate is in new functions",
                   100 * unjudged);
        say_total(text, comparison, NULL);
        buf_puts(text, ". Collect both results on one machine");
        return INCONCLUSIVE;
    }
    if (outcome == INCONCLUSIVE)
        explain_doubt(text, comparison);
    else if (outcome == UNCHANGED)
        explain_calm(text, comparison);
    else
        explain_change(text, comparison, verdict);
    return outcome;
}

static double worst_regression(const struct judgement *judgement)
{
    double worst = 0;
    if (judgement->total.change == REGRESSION)
        worst = judgement->total.worsening;
    if (judgement->wall_time.change == REGRESSION)
        worst = fmax(worst, judgement->wall_time.worsening);
    for (uint32_t i = 0; i < judgement->function_count; i++)
        if (judgement->functions[i].change == REGRESSION)
            worst = fmax(worst, judgement->functions[i].worsening);
    return worst;
}

void put_verdict(const struct comparison *comparison, pmx_value *verdict)
{
    static const char *const methods[] = {[PLAIN_RULE] = "threshold",
                                          [SAMPLING_ERROR] = "sampling_error",
                                          [REPEATED_RUNS] = "repeated_runs",
                                          [PAIRED_RUNS] = "paired_runs"};
    AUTO_BUF struct buf reason = {0};
    AUTO_VALUE pmx_value *culprit = pmx_new_map();
    enum change outcome = explain(&reason, comparison, culprit);
    bool strict = pmx_flag(comparison->params, "fail_on_inconclusive");
    pmx_put_flag(verdict, "passed", outcome != REGRESSION && !(outcome == INCONCLUSIVE && strict));
    pmx_put_text(verdict, "outcome", change_name(outcome));
    pmx_put_text(verdict, "reason", buf_text(&reason));
    pmx_put_text(verdict, "method", methods[comparison->judgement->method]);
    pmx_put_copy(verdict, "threshold_pct", pmx_get(comparison->params, "threshold_pct"));
    pmx_put_number(verdict, "worst_regression_pct",
                   outcome == REGRESSION ? 100 * worst_regression(comparison->judgement) : 0);
    put_all(verdict, culprit);
}
