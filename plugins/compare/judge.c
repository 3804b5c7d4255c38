#include "plugins/compare/judge.h"

#include <math.h>

/* The chance of calling a regression when nothing is worse, over all functions and all looks. It is
 * half of the promised 1 in 100, since real noise is never quite what a test assumes. */
#define FALSE_ALARM_RATE 0.005
/* How that is divided. The functions divide theirs by their shares. */
#define PART_OF_TOTAL 0.2
#define PART_OF_WALL_TIME 0.1
#define PART_OF_FUNCTIONS 0.7
/* The chance of ruling out a change that is as large as the threshold. It is not divided among
 * functions: "unchanged" needs all of them ruled out, which is no likelier than any one. */
#define FALSE_CALM_RATE 0.05
#define ORDINARY_TAIL 0.025 /* of a plain 95% interval */
/* By then a function that hides behind a better total has had its chance to become a suspect. */
#define RUNS_TO_TRUST_A_GAIN 8
/* The slower a candidate, the fewer pairs fit into the time, and a test on one or two can show next
 * to nothing. No machine's noise is taken to reach these factors. Waiting varies more than work. */
#define GROSS_FACTOR 3
#define GROSS_FACTOR_OF_WALL_TIME 10
#define GROSS_WAIT_SEC 1
#define ROUNDING 1e-9 /* 1.05 / 1.00 is not "more than 5%" */

struct question {
    const struct rules *rules;
    double sign;       /* 1 if more is worse, else -1 */
    double negligible; /* a loss this small is not worth a doubt */
    double error_part;
};

static bool exceeds(double value, double limit)
{
    return value > limit + ROUNDING;
}

static struct finding unjudged(const double value[SIDES], double sign)
{
    double worsening = sign * relative_change(value);
    return (struct finding){.value = {value[BASELINE], value[CANDIDATE]},
                            .loss = sign * (value[CANDIDATE] - value[BASELINE]),
                            .worsening = worsening,
                            .least_worsening = worsening,
                            .interval = {NAN, NAN}};
}

static struct finding by_plain_rule(const double value[SIDES], const struct question *question)
{
    struct finding finding = unjudged(value, question->sign);
    finding.past_threshold = exceeds(fabs(finding.worsening), question->rules->threshold);
    if (finding.past_threshold)
        finding.change = finding.worsening > 0 ? REGRESSION : IMPROVEMENT;
    return finding;
}

/* An interval of the change, turned into one of the worsening. */
static struct interval oriented(struct interval interval, double sign)
{
    return sign > 0 ? interval : (struct interval){-interval.high, -interval.low};
}

static struct finding by_test(const struct series series[SIDES], bool paired,
                              const struct question *question)
{
    const struct rules *rules = question->rules;
    struct contrast contrast = contrast_of(series, paired);
    struct finding finding = by_plain_rule(contrast.value, question);
    if (contrast.noise == 0 && contrast.sampling == 0)
        return finding;

    finding.interval =
        contrast_interval(&contrast, FALSE_ALARM_RATE * rules->allowance * question->error_part);
    struct interval ordinary =
        oriented(contrast_interval(&contrast, ORDINARY_TAIL), question->sign);
    double calm_tail = FALSE_CALM_RATE * rules->allowance;
    struct interval possible = oriented(contrast_interval(&contrast, calm_tail), question->sign);
    double reach = contrast_margin(&contrast, calm_tail) - question->negligible;
    finding.least_worsening = ordinary.low;
    finding.past_threshold = ordinary.low > rules->threshold || ordinary.high < -rules->threshold;
    finding.may_be_worse = possible.high > rules->threshold && reach + finding.loss > 0;
    finding.may_be_better = possible.low < -rules->threshold && reach - finding.loss > 0;
    finding.suspect =
        finding.change == REGRESSION && finding.loss > question->negligible && ordinary.low > 0;
    if (!(finding.interval.low > 0 || finding.interval.high < 0))
        finding.change = UNCHANGED;
    return finding;
}

static void allow_for_gross(struct finding *finding, const struct series series[SIDES],
                            const struct rules *rules, double factor, double gap)
{
    factor *= 1 + rules->threshold;
    finding->gross = exceeds(fabs(finding->worsening), rules->threshold) &&
                     (dwarfs(&series[CANDIDATE], &series[BASELINE], factor, gap) ||
                      dwarfs(&series[BASELINE], &series[CANDIDATE], factor, gap));
    if (!finding->gross)
        return;
    if (finding->change == UNCHANGED) /* by the test, whose interval says nothing here */
        finding->interval = (struct interval){NAN, NAN};
    finding->change = finding->worsening > 0 ? REGRESSION : IMPROVEMENT;
    finding->past_threshold = true;
    finding->may_be_worse &= finding->change == REGRESSION;
}

static struct finding judge_one(const struct evidence *evidence, enum method method,
                                uint32_t function, const struct question *question)
{
    double value[SIDES] = {evidence_value(evidence, BASELINE, function),
                           evidence_value(evidence, CANDIDATE, function)};
    struct finding plain = by_plain_rule(value, question);
    if (question->rules->plain || isnan(plain.loss))
        return plain;

    struct series series[SIDES] = {evidence_series(evidence, BASELINE, function),
                                   evidence_series(evidence, CANDIDATE, function)};
    bool tested = method != PLAIN_RULE && (method != SAMPLING_ERROR || function);
    struct finding finding = tested ? by_test(series, evidence->paired, question) : plain;
    if (method == SAMPLING_ERROR) /* single runs raise no doubt that the plain rule does not */
        finding.may_be_worse &= plain.change == REGRESSION;
    if (!function) {
        /* The runs that were trimmed may be the candidate's own fault. */
        finding.may_be_worse |= plain.change == REGRESSION;
        allow_for_gross(&finding, series, question->rules, GROSS_FACTOR, 0);
    }
    free(series[BASELINE].values);
    free(series[CANDIDATE].values);
    return finding;
}

struct finding judge_resource(const struct series series[SIDES], const struct rules *rules)
{
    struct question question = {rules, 1, 0, PART_OF_WALL_TIME};
    struct finding finding = by_test(series, true, &question);
    /* On a busy machine wall time may never settle, so it only objects while it looks worse. */
    finding.may_be_worse &= exceeds(finding.worsening, rules->threshold);
    finding.may_be_better &= exceeds(-finding.worsening, rules->threshold);
    if (series[BASELINE].runs == 1) {
        finding.change = UNCHANGED;
        finding.may_be_worse = true;
    }
    allow_for_gross(&finding, series, rules, GROSS_FACTOR_OF_WALL_TIME, GROSS_WAIT_SEC);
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

/* Its share if it can count, else 0. */
static double standing(const struct evidence *evidence, const struct rules *rules, uint32_t id)
{
    if (!evidence_has(evidence, BASELINE, id) || !evidence_has(evidence, CANDIDATE, id))
        return 0;
    double share = fmax(evidence_share(evidence, id), ROUNDING);
    return exceeds(rules->noise_floor, share) ? 0 : share;
}

static struct finding bystander(const struct evidence *evidence, uint32_t function, double sign)
{
    double value[SIDES] = {evidence_value(evidence, BASELINE, function),
                           evidence_value(evidence, CANDIDATE, function)};
    struct finding finding = unjudged(value, sign);
    if (isnan(finding.loss))
        finding.loss = 0;
    if (!evidence_has(evidence, BASELINE, function))
        finding.change = ADDED;
    if (!evidence_has(evidence, CANDIDATE, function))
        finding.change = REMOVED;
    return finding;
}

static void judge_functions(struct judgement *judgement, const struct evidence *evidence,
                            const struct rules *rules, double sign)
{
    double all_shares = 0;
    for (uint32_t id = 1; id <= evidence->functions; id++)
        all_shares += standing(evidence, rules, id);
    judgement->functions = xcalloc((size_t)evidence->functions + 1, sizeof(struct finding));
    for (uint32_t id = 1; id <= evidence->functions; id++) {
        if (!evidence_has(evidence, BASELINE, id) && !evidence_has(evidence, CANDIDATE, id))
            continue;
        struct finding *finding = &judgement->functions[judgement->function_count++];
        double share = standing(evidence, rules, id);
        if (share > 0) {
            double whole = fmax(fabs(evidence_value(evidence, BASELINE, id)),
                                fabs(evidence_value(evidence, CANDIDATE, id))) /
                           share;
            struct question question = {rules, sign, rules->noise_floor * whole,
                                        PART_OF_FUNCTIONS * share / all_shares};
            *finding = judge_one(evidence, judgement->method, id, &question);
        } else {
            *finding = bystander(evidence, id, sign);
        }
        finding->function = id;
    }
    qsort(judgement->functions, judgement->function_count, sizeof(struct finding), worst_first);
}

/* The first finding of each kind: functions from the worst, then the total, then the wall time. */
struct survey {
    const struct finding *regression, *suspect, *doubt;
    bool firm_regression, may_be_better;
    bool brewing; /* a regression too small to raise a doubt, which more runs may yet prove */
};

static struct survey survey_of(const struct judgement *judgement)
{
    struct survey survey = {0};
    for (uint32_t i = 0; i < judgement->function_count + 2; i++) {
        const struct finding *finding = i < judgement->function_count    ? &judgement->functions[i]
                                        : i == judgement->function_count ? &judgement->total
                                                                         : &judgement->wall_time;
        if (!survey.regression && finding->change == REGRESSION)
            survey.regression = finding;
        if (!survey.suspect && finding->suspect)
            survey.suspect = finding;
        if (!survey.doubt && finding->may_be_worse)
            survey.doubt = finding;
        survey.firm_regression |= finding->change == REGRESSION && finding->past_threshold;
        survey.brewing |= finding->past_threshold && finding->worsening > 0;
        survey.may_be_better |= finding->may_be_better;
    }
    return survey;
}

/* A function's gain counts if the total shows it too: else its work has only moved. */
static const struct finding *best_gain(const struct judgement *judgement,
                                       const struct evidence *evidence)
{
    const struct finding *total = &judgement->total;
    if (total->change == IMPROVEMENT)
        return total;
    if (judgement->wall_time.change == IMPROVEMENT)
        return &judgement->wall_time;
    const struct finding *best =
        &judgement->functions[judgement->function_count ? judgement->function_count - 1 : 0];
    if (best->change != IMPROVEMENT)
        return NULL;
    if (evidence->by_shares)
        return best;
    double expected = evidence->adds_up ? best->loss / fabs(total->value[BASELINE]) : 0;
    return total->loss < 0 && total->least_worsening <= expected / 2 ? best : NULL;
}

static void conclude(struct judgement *judgement, const struct evidence *evidence)
{
    struct survey survey = survey_of(judgement);
    const struct finding *gain = best_gain(judgement, evidence);
    if (survey.regression) {
        judgement->outcome = REGRESSION;
        judgement->decisive = survey.regression;
        judgement->clear = survey.firm_regression;
    } else if (gain && !survey.suspect && !judgement->total.may_be_worse &&
               !judgement->wall_time.may_be_worse) {
        bool trusted = !gain->function && evidence->side[BASELINE].runs >= RUNS_TO_TRUST_A_GAIN;
        judgement->outcome = IMPROVEMENT;
        judgement->decisive = gain;
        judgement->clear = gain->past_threshold && (trusted || !survey.doubt);
    } else if (survey.doubt || survey.suspect) {
        judgement->outcome = INCONCLUSIVE;
        judgement->decisive = survey.suspect                  ? survey.suspect
                              : judgement->total.may_be_worse ? &judgement->total
                                                              : survey.doubt;
    } else {
        judgement->outcome = UNCHANGED;
        judgement->clear = !survey.may_be_better && !survey.brewing;
    }
}

/* One pair shows no noise, so only a gross change counts; a gain only if nothing looks worse. */
static void conclude_from_one_pair(struct judgement *judgement, const struct rules *rules)
{
    const struct finding *total = &judgement->total, *wall_time = &judgement->wall_time;
    bool by_wall_time = wall_time->gross && (!total->gross || total->change != REGRESSION);
    const struct finding *first = by_wall_time ? wall_time : total;
    const struct finding *other = by_wall_time ? total : wall_time;
    bool mixed =
        first->gross && first->change == IMPROVEMENT && exceeds(other->worsening, rules->threshold);
    judgement->decisive = mixed ? other : first;
    judgement->outcome = judgement->decisive->gross ? judgement->decisive->change : INCONCLUSIVE;
}

static enum method choose_method(const struct evidence *evidence, const struct rules *rules)
{
    if (rules->plain)
        return PLAIN_RULE;
    if (evidence->side[BASELINE].runs > 1 || evidence->side[CANDIDATE].runs > 1)
        return evidence->paired ? PAIRED_RUNS : REPEATED_RUNS;
    return evidence_is_sampled(evidence) ? SAMPLING_ERROR : PLAIN_RULE;
}

struct judgement *judge(const struct evidence *evidence, const struct rules *rules)
{
    struct judgement *judgement = xcalloc(1, sizeof *judgement);
    judgement->method = choose_method(evidence, rules);
    double sign = evidence->higher_is_better ? -1 : 1;
    struct question of_total = {rules, sign, 0, PART_OF_TOTAL};
    if (evidence->by_shares) {
        judgement->total = bystander(evidence, 0, sign);
    } else {
        judgement->total = judge_one(evidence, judgement->method, 0, &of_total);
    }
    bool experiment = evidence->paired && !rules->plain;
    if (experiment && evidence->wall_time[BASELINE].runs)
        judgement->wall_time = judge_resource(evidence->wall_time, rules);
    judge_functions(judgement, evidence, rules, sign);
    if (experiment && evidence->side[BASELINE].runs == 1)
        conclude_from_one_pair(judgement, rules);
    else
        conclude(judgement, evidence);
    return judgement;
}

void judgement_free(struct judgement *judgement)
{
    if (judgement)
        free(judgement->functions);
    free(judgement);
}
