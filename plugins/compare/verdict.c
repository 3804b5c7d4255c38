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
#define EXPLAINED_PART 0.3

/* ---- Phrases -------------------------------------------------------------------------------- */

static void say_name(struct buf *text, const char *name)
{
    size_t length = strnlen(name, NAME_BYTES_SHOWN);
    while (length && (name[length] & 0xc0) == 0x80)
        length--;
    buf_add(text, name, length);
    buf_puts(text, name[length] ? "..." : "");
}

static const struct finding *wall_time_of(const struct comparison *comparison)
{
    return &comparison->judgement->resources[WALL_TIME];
}

static void say_subject(struct buf *text, const struct comparison *comparison,
                        const struct finding *finding)
{
    if (finding == wall_time_of(comparison)) {
        buf_puts(text, "wall time");
    } else if (finding == &comparison->judgement->resources[PEAK_MEMORY]) {
        buf_puts(text, "peak memory");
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
    if (finding->by_stalls)
        buf_printf(text, " (%u of %u runs of the candidate %s, and %u of the baseline)",
                   finding->stalls[CANDIDATE], comparison->pairs,
                   finding == &comparison->judgement->resources[PEAK_MEMORY] ? "stood out"
                                                                             : "stalled",
                   finding->stalls[BASELINE]);
}

/* A change past the threshold that the data does not support only "looks" so. */
static void say_clause(struct buf *text, const struct comparison *comparison, const char *opening,
                       const struct finding *finding)
{
    bool unproven = finding->change == UNCHANGED && !finding->certain && finding->function == 0 &&
                    exceeds(fabs(finding->worsening), comparison->rules.threshold);
    buf_puts(text, opening);
    say_finding(text, comparison, finding, unproven ? "looks" : "is");
}

/* Adds wall time and the total, except for the finding that was `said`. */
static void say_whole(struct buf *text, const struct comparison *comparison,
                      const struct finding *said)
{
    const struct finding *wall_time = wall_time_of(comparison);
    const struct finding *total = &comparison->judgement->total;
    if (said != wall_time && (comparison->rules.gate & GATE_WALL_TIME))
        say_clause(text, comparison, "; ", wall_time);
    if (comparison->evidence.by_shares)
        buf_puts(text, "; the totals were not judged, as the CPU models differ");
    else if (said != total)
        say_clause(text, comparison, "; ", total);
}

/* ---- Reasons -------------------------------------------------------------------------------- */

static void blame(struct buf *text, const struct comparison *comparison, uint32_t function,
                  pmx_value *verdict)
{
    pmx_put_text(verdict, "function", matching_name(comparison->matching, function));
    put_worst_call_path(comparison, function, verdict);
    AUTO_WORDS struct words path = {0};
    words_add_list(&path, pmx_get(verdict, "call_path"));
    if (!path.count)
        return;
    size_t first = path.count > PATH_FRAMES_SHOWN ? path.count - PATH_FRAMES_SHOWN : 0;
    buf_puts(text, first ? ", mostly on the path ... > " : ", mostly on the path ");
    for (size_t i = first; i < path.count; i++) {
        buf_puts(text, i > first ? " > " : "");
        say_name(text, path.items[i]);
    }
}

static void say_regressions(struct buf *text, const struct comparison *comparison,
                            const char *opening, const struct finding *except)
{
    const struct judgement *judgement = comparison->judgement;
    uint32_t count = 0;
    for (uint32_t i = 0; i < judgement->function_count; i++) {
        const struct finding *finding = &judgement->functions[i];
        if (finding->change != REGRESSION || finding->moved || finding == except)
            continue;
        if (++count <= OTHERS_SHOWN) {
            buf_puts(text, count == 1 ? opening : ", ");
            say_name(text, matching_name(comparison->matching, finding->function));
        }
    }
    if (count > OTHERS_SHOWN)
        buf_printf(text, " and %u more", count - OTHERS_SHOWN);
}

/* The function that lost most (`sign` 1) or gained most (-1), whether or not that counts alone. */
static const struct finding *largest_part(const struct comparison *comparison, double sign)
{
    const struct finding *largest = NULL;
    double most = 0;
    for (uint32_t i = 0; i < comparison->judgement->function_count; i++) {
        const struct finding *finding = &comparison->judgement->functions[i];
        double part = sign * effect_on_total(comparison, finding);
        if (part > most) {
            most = part;
            largest = finding;
        }
    }
    return largest;
}

static const struct finding *worst_function(const struct comparison *comparison)
{
    const struct judgement *judgement = comparison->judgement;
    for (uint32_t i = 0; i < judgement->function_count; i++)
        if (judgement->functions[i].change == REGRESSION && !judgement->functions[i].moved)
            return &judgement->functions[i];
    return NULL;
}

/* Whether the profile has a fair part of the change in `whole`. CPU time shows no longer wait. */
static bool profile_explains(const struct comparison *comparison, const struct finding *whole)
{
    const struct finding *total = &comparison->judgement->total;
    if (whole != wall_time_of(comparison))
        return whole == total;
    if (!same(comparison->metric.unit, "seconds") ||
        !evidence_has_resource(&comparison->evidence, UNQUEUED_TIME))
        return total->change == whole->change;
    return total->loss / comparison->judgement->resources[UNQUEUED_TIME].loss >= EXPLAINED_PART;
}

static void explain_function(struct buf *text, const struct comparison *comparison,
                             const struct finding *function, pmx_value *verdict)
{
    say_finding(text, comparison, function, "is");
    if (function->change == REGRESSION) {
        blame(text, comparison, function->function, verdict);
        say_regressions(text, comparison, "; also worse: ", function);
    }
    say_whole(text, comparison, NULL);
}

static void explain_whole(struct buf *text, const struct comparison *comparison,
                          const struct finding *whole, pmx_value *verdict)
{
    const struct finding *wall_time = wall_time_of(comparison);
    bool worse = whole->change == REGRESSION, explained = profile_explains(comparison, whole);
    bool no_faster = (comparison->rules.gate & GATE_WALL_TIME) &&
                     !exceeds(-wall_time->worsening, comparison->rules.threshold);
    if (comparison->judgement->ground == TOTAL_BETTER && no_faster)
        buf_printf(text, "less %s, but no faster: ",
                   same(comparison->metric.name, "cpu_time") ? "CPU" : comparison->metric.name);
    say_finding(text, comparison, whole, "is");
    say_whole(text, comparison, whole);
    const struct finding *part = explained ? largest_part(comparison, worse ? 1 : -1) : NULL;
    if (part) {
        say_clause(text, comparison, "; the largest part: ", part);
        if (worse)
            blame(text, comparison, part->function, verdict);
    }
    if (worse)
        say_regressions(text, comparison, "; also worse: ", part);
    if (worse && whole == wall_time && !explained && same(comparison->metric.name, "cpu_time"))
        buf_puts(text, ". CPU time does not explain that: `config=wall` shows where it waits");
}

static void explain_change(struct buf *text, const struct comparison *comparison,
                           pmx_value *verdict)
{
    const struct finding *cause = comparison->judgement->decisive;
    const struct rules *rules = &comparison->rules;
    /* Where no gain of the whole can excuse a function, the function is the news. */
    if (comparison->judgement->ground == TOTAL_WORSE && !rules->allow_trades &&
        (rules->gate & GATE_FUNCTIONS) && worst_function(comparison))
        cause = worst_function(comparison);
    if (cause->function)
        explain_function(text, comparison, cause, verdict);
    else
        explain_whole(text, comparison, cause, verdict);
}

/* What got worse, though the verdict is a pass. */
static void say_price(struct buf *text, const struct comparison *comparison)
{
    const struct judgement *judgement = comparison->judgement;
    const struct finding *worst = worst_function(comparison);
    bool gated = comparison->rules.gate & GATE_FUNCTIONS;
    if (judgement->total.change == REGRESSION && judgement->ground == WALL_TIME_BETTER)
        buf_printf(text, "; the price: more %s", comparison->metric.name);
    if (worst) {
        bool second =
            judgement->total.change == REGRESSION && judgement->ground == WALL_TIME_BETTER;
        const char *opening = gated ? "; the price: " : "; outside the gate: ";
        say_clause(text, comparison, second ? ", and " : opening, worst);
        say_regressions(text, comparison, "; also worse: ", worst);
    }
    for (uint32_t i = 0; i < judgement->function_count; i++) {
        if (judgement->functions[i].moved && judgement->functions[i].change == REGRESSION) {
            buf_puts(text, "; ");
            say_subject(text, comparison, &judgement->functions[i]);
            buf_puts(text, " took over the cost of functions that are gone, as by inlining");
            break;
        }
    }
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
        buf_printf(text, ". Run `ab` again with `max_time_sec=%.0f`",
                   ceil(fmax((runs + 1) * comparison->seconds_per_pair, comparison->time_allowed)));
    else
        buf_printf(text, ". Run `ab` on the two programs, or collect both with `repeat=%.0f`",
                   runs);
}

static const char *cause_of_doubt(const struct comparison *comparison)
{
    if (comparison->pairs == 1)
        return "one pair of runs is too few";
    if (comparison->judgement->method == SAMPLING_ERROR)
        return "too few samples";
    if (fewest_runs(comparison) < FEW_RUNS || comparison->judgement->decisive->by_stalls)
        return "too few runs";
    return "too much noise";
}

static void explain_doubt(struct buf *text, const struct comparison *comparison)
{
    const struct finding *doubt = comparison->judgement->decisive;
    buf_printf(text, "%s to show or rule out a regression: ", cause_of_doubt(comparison));
    say_finding(text, comparison, doubt, "looks");
    say_whole(text, comparison, doubt);
    advise(text, comparison);
}

static void explain(struct buf *text, const struct comparison *comparison, pmx_value *verdict)
{
    const struct judgement *judgement = comparison->judgement;
    const struct evidence *evidence = &comparison->evidence;
    switch (judgement->ground) {
    case CANDIDATE_FLAWED:
        buf_printf(text, "cannot pass: the candidate %s", evidence->flaw[CANDIDATE]);
        return;
    case BASELINE_FLAWED:
        buf_printf(text, "cannot tell: the baseline %s. Collect it again",
                   evidence->flaw[BASELINE]);
        return;
    case SAME_NUMBERS:
        buf_puts(text, "no regression: both results hold the same numbers");
        return;
    case OUTPUT_DIFFERS:
        buf_puts(text, "the candidate's output differs from the baseline's");
        return;
    case OUTPUT_VARIES:
        buf_puts(text, "cannot tell: the output varies from run to run, or was not seen. Leave "
                       "output out of `gate`");
        return;
    case NAMED_DIFFERENTLY:
        buf_printf(
            text,
            "cannot tell: the %s was stored by profmux 1.0, which named some functions "
            "differently. Collect it again",
            side_names[pmx_flag(pmx->result_info(comparison->result[BASELINE]), NAMING_FACT)]);
        return;
    case NEW_FUNCTIONS_UNJUDGED:
        buf_printf(text, "cannot tell: %.1f%% of the candidate is in new functions",
                   100 * evidence_unmatched(evidence, CANDIDATE));
        say_whole(text, comparison, NULL);
        buf_puts(text, ". Collect both results on one machine");
        return;
    case ALWAYS:
        buf_printf(text, "no regression beyond %g%%", 100 * comparison->rules.threshold);
        say_whole(text, comparison, NULL);
        break;
    default:
        if (judgement->outcome == INCONCLUSIVE)
            explain_doubt(text, comparison);
        else
            explain_change(text, comparison, verdict);
    }
    if (judgement->outcome != UNCHANGED && judgement->outcome != IMPROVEMENT)
        return;
    say_price(text, comparison);
    if (evidence->outputs == OUTPUTS_DIFFER)
        buf_puts(text, "; but the output differs");
}

static double worst_regression(const struct comparison *comparison)
{
    const struct judgement *judgement = comparison->judgement;
    unsigned gate = comparison->rules.gate;
    const struct finding *wholes[] = {
        gate & GATE_TOTAL ? &judgement->total : NULL,
        gate & GATE_WALL_TIME ? &judgement->resources[WALL_TIME] : NULL,
        gate & GATE_PEAK_MEMORY ? &judgement->resources[PEAK_MEMORY] : NULL};
    double worst = 0;
    for (size_t i = 0; i < COUNT_OF(wholes); i++)
        if (wholes[i] && wholes[i]->change == REGRESSION)
            worst = fmax(worst, wholes[i]->worsening);
    for (uint32_t i = 0; i < judgement->function_count && (gate & GATE_FUNCTIONS); i++)
        if (judgement->functions[i].change == REGRESSION && !judgement->functions[i].moved)
            worst = fmax(worst, judgement->functions[i].worsening);
    return worst;
}

void put_verdict(const struct comparison *comparison, pmx_value *verdict)
{
    static const char *const methods[] = {[PLAIN_RULE] = "threshold",
                                          [SAMPLING_ERROR] = "sampling_error",
                                          [REPEATED_RUNS] = "repeated_runs",
                                          [PAIRED_RUNS] = "paired_runs",
                                          [EXACT_COUNTS] = "exact_counts"};
    AUTO_BUF struct buf reason = {0};
    AUTO_VALUE pmx_value *culprit = pmx_new_map();
    explain(&reason, comparison, culprit);
    enum change outcome = comparison->judgement->outcome;
    bool strict = pmx_flag(comparison->params, "fail_on_inconclusive");
    pmx_put_flag(verdict, "passed", outcome != REGRESSION && !(outcome == INCONCLUSIVE && strict));
    pmx_put_text(verdict, "outcome", change_name(outcome));
    pmx_put_text(verdict, "reason", buf_text(&reason));
    pmx_put_text(verdict, "method", methods[comparison->judgement->method]);
    pmx_put_copy(verdict, "threshold_pct", pmx_get(comparison->params, "threshold_pct"));
    pmx_put_number(verdict, "worst_regression_pct",
                   outcome == REGRESSION ? 100 * worst_regression(comparison) : 0);
    put_all(verdict, culprit);
}
