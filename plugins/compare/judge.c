#include "plugins/compare/judge.h"

#include "plugins/compare/decision.h"

#include <math.h>
#include <string.h>

/* How the false alarms are divided. The functions divide their part by their shares. */
#define PART_OF_TOTAL 0.2
#define PART_OF_RESOURCE 0.05 /* wall time is tested twice */
#define PART_OF_FUNCTIONS 0.7
/* The slower a candidate, the fewer pairs fit into the time, and a test on one or two can show next
 * to nothing. No machine's noise is taken to reach these factors. Waiting varies more than work. */
#define GROSS_FACTOR 3
#define GROSS_FACTOR_OF_WALL_TIME 10
#define GROSS_WAIT_SEC 1
/* Among a dozen functions of some size, chance leaves one a little in doubt. Once the time is up,
 * that only matters if it could cost the whole program this part of the threshold. */
#define TOLERATED_PART_OF_THRESHOLD 0.3
#define LEAST_SHARE 1e-9 /* of a function that is there at all */

struct inquiry {
    const struct evidence *evidence;
    const struct rules *rules;
    enum method method;
};

static struct question question_of(const struct inquiry *inquiry, double error_part)
{
    return (struct question){.threshold = inquiry->rules->threshold,
                             .sign = inquiry->evidence->higher_is_better ? -1 : 1,
                             .error_budget = inquiry->rules->error_budget,
                             .error_part = error_part};
}

static void read_values(const struct evidence *evidence, uint32_t function, double value[SIDES])
{
    for (enum side side = BASELINE; side < SIDES; side++)
        value[side] = evidence_value(evidence, side, function);
}

static bool is_one_pair(const struct inquiry *inquiry)
{
    return inquiry->evidence->paired && inquiry->evidence->side[BASELINE].runs == 1 &&
           !inquiry->rules->plain && inquiry->method != EXACT_COUNTS;
}

static void withhold(struct finding *finding)
{
    finding->change = UNCHANGED;
    finding->certain = finding->proven_gain = finding->suspect = finding->past_threshold = false;
}

/* ---- The whole program ---------------------------------------------------------------------- */

static struct finding judge_resource(const struct inquiry *inquiry, enum resource resource)
{
    const struct evidence *evidence = inquiry->evidence;
    const struct series *series = evidence->resources[resource];
    struct question question = question_of(inquiry, PART_OF_RESOURCE);
    question.sign = 1;
    static const enum gate gates[RESOURCES] = {
        [WALL_TIME] = GATE_WALL_TIME, [PEAK_MEMORY] = GATE_PEAK_MEMORY};
    if (inquiry->rules->plain && (inquiry->rules->gate & gates[resource]))
        return finding_by_threshold(
            (double[]){series_mean(&series[BASELINE]), series_mean(&series[CANDIDATE])}, &question);

    struct finding finding = finding_by_test(series, evidence->paired, &question);
    if (evidence->paired && series[BASELINE].runs == 1) {
        withhold(&finding);
        finding.may_be_worse = true;
    }
    /* On a busy machine wall time may never settle, so it only objects while it looks worse. */
    finding.may_be_worse &= exceeds(finding.worsening, question.threshold);
    finding.may_be_better &= exceeds(-finding.worsening, question.threshold);
    finding_check_gross(&finding, series, &question, GROSS_FACTOR_OF_WALL_TIME, GROSS_WAIT_SEC);
    if (evidence->paired)
        finding_check_stalls(&finding, series, &question);
    return finding;
}

/* Where a busy machine leaves wall time unclear, the time outside its queue may still tell. */
static void refine_wall_time(struct finding *wall_time, const struct finding *unqueued,
                             const struct series wall_times[SIDES], double threshold)
{
    if (wall_time->change != UNCHANGED || (wall_time->certain && !unqueued->by_stalls))
        return;
    struct finding refined = *wall_time;
    if (unqueued->by_stalls)
        refined = finding_untested(
            (double[]){series_mean(&wall_times[BASELINE]), series_mean(&wall_times[CANDIDATE])}, 1);
    refined.by_stalls = unqueued->by_stalls;
    memcpy(refined.stalls, unqueued->stalls, sizeof refined.stalls);
    double sign = unqueued->change == IMPROVEMENT ? -1 : 1;
    bool agrees = unqueued->change != UNCHANGED && exceeds(sign * refined.worsening, threshold);
    if (agrees) {
        refined.change = unqueued->change;
        refined.interval = (struct interval){NAN, NAN};
        refined.certain = true;
    }
    bool looks_longer = refined.loss > 0 || unqueued->by_stalls;
    refined.past_threshold = unqueued->past_threshold;
    refined.suspect = wall_time->suspect || (looks_longer && unqueued->suspect);
    refined.may_be_worse =
        looks_longer && (unqueued->may_be_worse || unqueued->change == REGRESSION);
    refined.may_be_better = unqueued->may_be_better;
    refined.proven_gain |= unqueued->proven_gain && refined.loss < 0;
    *wall_time = refined;
}

static struct finding test_total(const struct inquiry *inquiry, const struct series series[SIDES])
{
    const struct evidence *evidence = inquiry->evidence;
    struct question question = question_of(inquiry, PART_OF_TOTAL);
    question.negligible =
        fmin(inquiry->rules->noise_floor, question.threshold) * evidence->waiting_sec;
    struct finding finding = finding_by_threshold(
        (double[]){series_mean(&series[BASELINE]), series_mean(&series[CANDIDATE])}, &question);
    bool worse_with_outliers = finding.change == REGRESSION;
    if (inquiry->method == REPEATED_RUNS || inquiry->method == PAIRED_RUNS)
        finding = finding_by_test(series, evidence->paired, &question);
    if (is_one_pair(inquiry)) {
        withhold(&finding);
        finding.may_be_worse = true;
    }
    /* The runs that were trimmed may be the candidate's own fault. */
    if (worse_with_outliers && finding.change != REGRESSION && !evidence->paired) {
        finding.may_be_worse = true;
        finding.certain = false;
    }
    finding_check_gross(&finding, series, &question, GROSS_FACTOR, question.negligible);
    if (finding.change != UNCHANGED && fabs(finding.loss) <= question.negligible)
        withhold(&finding);
    if (evidence->paired && question.sign > 0)
        finding_check_stalls(&finding, series, &question);
    return finding;
}

static struct finding judge_total(const struct inquiry *inquiry)
{
    const struct evidence *evidence = inquiry->evidence;
    struct question question = question_of(inquiry, PART_OF_TOTAL);
    double value[SIDES];
    read_values(evidence, 0, value);
    if (evidence->by_shares)
        return finding_untested(value, question.sign);
    struct finding finding = finding_by_threshold(value, &question);
    if (inquiry->method == EXACT_COUNTS)
        finding.proven_gain = finding.loss < 0;
    if (inquiry->rules->plain || inquiry->method == EXACT_COUNTS || isnan(finding.loss))
        return finding;
    if (evidence->total_by_kernel)
        return test_total(inquiry, evidence->resources[CPU_TIME]);

    struct series series[SIDES] = {evidence_series(evidence, BASELINE, 0),
                                   evidence_series(evidence, CANDIDATE, 0)};
    finding = test_total(inquiry, series);
    free(series[BASELINE].values);
    free(series[CANDIDATE].values);
    return finding;
}

/* ---- Functions ------------------------------------------------------------------------------ */

/* Its share of the program, and so of its waiting too; or 0 below the noise floor. */
static double notable_share(const struct inquiry *inquiry, uint32_t function)
{
    const struct evidence *evidence = inquiry->evidence;
    double share = fmax(evidence_share(evidence, function), LEAST_SHARE);
    if (evidence->waiting_sec > 0) {
        double total =
            fmax(evidence_value(evidence, BASELINE, 0), evidence_value(evidence, CANDIDATE, 0));
        share *= total / (total + evidence->waiting_sec);
    }
    return exceeds(inquiry->rules->noise_floor, share) ? 0 : share;
}

static double tested_share(const struct inquiry *inquiry, uint32_t function)
{
    bool in_both = evidence_has(inquiry->evidence, BASELINE, function) &&
                   evidence_has(inquiry->evidence, CANDIDATE, function);
    return in_both ? notable_share(inquiry, function) : 0;
}

static struct finding test_function(const struct inquiry *inquiry, uint32_t function, double share,
                                    double all_shares)
{
    const struct evidence *evidence = inquiry->evidence;
    double value[SIDES];
    read_values(evidence, function, value);
    struct question question = question_of(inquiry, PART_OF_FUNCTIONS * share / all_shares);
    double whole = fmax(fabs(value[BASELINE]), fabs(value[CANDIDATE])) / share;
    question.negligible = inquiry->rules->noise_floor * whole;
    if (inquiry->rules->time_is_up)
        question.tolerated = TOLERATED_PART_OF_THRESHOLD * question.threshold * whole;
    struct finding plain = finding_by_threshold(value, &question);
    if (inquiry->method == PLAIN_RULE || inquiry->method == EXACT_COUNTS || isnan(plain.loss))
        return plain;

    struct series series[SIDES] = {evidence_series(evidence, BASELINE, function),
                                   evidence_series(evidence, CANDIDATE, function)};
    struct finding finding = finding_by_test(series, evidence->paired, &question);
    /* Single runs raise no doubt that the plain rule does not. */
    if (inquiry->method == SAMPLING_ERROR)
        finding.may_be_worse &= plain.change == REGRESSION;
    free(series[BASELINE].values);
    free(series[CANDIDATE].values);
    return finding;
}

/* One that is below the noise floor, or that only one side has. */
static struct finding describe_function(const struct inquiry *inquiry, uint32_t function)
{
    const struct evidence *evidence = inquiry->evidence;
    double value[SIDES];
    read_values(evidence, function, value);
    struct finding finding = finding_untested(value, evidence->higher_is_better ? -1 : 1);
    if (isnan(finding.loss))
        finding.loss = 0;
    if (!evidence_has(evidence, BASELINE, function))
        finding.change = ADDED;
    if (!evidence_has(evidence, CANDIDATE, function))
        finding.change = REMOVED;
    bool at_face_value = inquiry->method == PLAIN_RULE || inquiry->method == EXACT_COUNTS;
    if (finding.change == UNCHANGED)
        finding.certain =
            at_face_value && !exceeds(fabs(finding.worsening), inquiry->rules->threshold);
    else
        finding.certain = notable_share(inquiry, function) > 0 &&
                          (at_face_value || evidence_is_ample(evidence, function));
    return finding;
}

static int worst_first(const void *left, const void *right)
{
    const struct finding *a = left, *b = right;
    int order = (b->change == REGRESSION) - (a->change == REGRESSION);
    if (!order)
        order = (a->change == IMPROVEMENT) - (b->change == IMPROVEMENT);
    if (!order)
        order = (a->loss < b->loss) - (a->loss > b->loss);
    return order ? order : (a->function > b->function) - (a->function < b->function);
}

static void judge_functions(const struct inquiry *inquiry, struct judgement *judgement)
{
    const struct evidence *evidence = inquiry->evidence;
    bool may_be_noise =
        is_one_pair(inquiry) && !judgement->total.gross && !judgement->resources[WALL_TIME].gross;
    double all_shares = 0;
    for (uint32_t id = 1; id <= evidence->functions; id++)
        all_shares += tested_share(inquiry, id);
    judgement->functions = xcalloc((size_t)evidence->functions + 1, sizeof(struct finding));
    for (uint32_t id = 1; id <= evidence->functions; id++) {
        if (!evidence_has(evidence, BASELINE, id) && !evidence_has(evidence, CANDIDATE, id))
            continue;
        struct finding *finding = &judgement->functions[judgement->function_count++];
        double share = tested_share(inquiry, id);
        *finding = share > 0 ? test_function(inquiry, id, share, all_shares)
                             : describe_function(inquiry, id);
        finding->function = id;
        if (share > 0 && may_be_noise)
            withhold(finding);
    }
    qsort(judgement->functions, judgement->function_count, sizeof(struct finding), worst_first);
}

/* Inlining moves a function's cost into its callers. What added functions took is not theirs to
 * claim, as that is a rename. */
static void find_moved_cost(struct judgement *judgement, double threshold)
{
    struct finding *first = judgement->functions, *end = first + judgement->function_count;
    double freed = 0;
    for (const struct finding *finding = first; finding < end; finding++)
        if (finding->change == ADDED || finding->change == REMOVED)
            freed -= finding->loss;
    for (struct finding *finding = first; finding < end; finding++) {
        if (finding->change != REGRESSION && !finding->suspect)
            continue;
        double before = fabs(finding->value[BASELINE]);
        double least_loss = fmin(finding->least_worsening * before, finding->loss);
        finding->moved =
            freed >= finding->loss / 2 && least_loss - freed <= threshold * (before + freed);
        if (finding->moved)
            freed -= fmin(least_loss, freed);
    }
}

/* ---- The judgement -------------------------------------------------------------------------- */

static enum method choose_method(const struct evidence *evidence, const struct rules *rules)
{
    if (rules->plain)
        return PLAIN_RULE;
    if (evidence->side[BASELINE].runs > 1 || evidence->side[CANDIDATE].runs > 1)
        return evidence->paired ? PAIRED_RUNS : REPEATED_RUNS;
    if (evidence->exact)
        return EXACT_COUNTS;
    return evidence_is_sampled(evidence) ? SAMPLING_ERROR : PLAIN_RULE;
}

struct judgement *judge(const struct evidence *evidence, const struct rules *rules)
{
    struct inquiry inquiry = {evidence, rules, choose_method(evidence, rules)};
    struct judgement *judgement = xcalloc(1, sizeof *judgement);
    judgement->method = inquiry.method;
    judgement->total = judge_total(&inquiry);
    for (enum resource resource = WALL_TIME; resource < RESOURCES; resource++)
        if (evidence_has_resource(evidence, resource))
            judgement->resources[resource] = judge_resource(&inquiry, resource);
    if (evidence_has_resource(evidence, UNQUEUED_TIME) && !rules->plain)
        refine_wall_time(&judgement->resources[WALL_TIME], &judgement->resources[UNQUEUED_TIME],
                         evidence->resources[WALL_TIME], rules->threshold);
    judge_functions(&inquiry, judgement);
    if (rules->allow_trades && evidence->adds_up && judgement->total.change != REGRESSION)
        find_moved_cost(judgement, rules->threshold);
    decide(judgement, evidence, rules, is_one_pair(&inquiry));
    for (uint32_t i = 0; i < judgement->function_count; i++)
        if (judgement->ground == NAMED_DIFFERENTLY && judgement->functions[i].change != UNCHANGED)
            judgement->functions[i].certain = false;
    return judgement;
}

void judgement_free(struct judgement *judgement)
{
    if (judgement)
        free(judgement->functions);
    free(judgement);
}
