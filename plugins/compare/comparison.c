#include "plugins/compare/comparison.h"

#include <profmux/sdk/rollup.h>
#include <profmux/sdk/values.h>

#include <ctype.h>

const char *const side_names[SIDES] = {"baseline", "candidate"};

static const char *fact(const struct comparison *comparison, enum side side, const char *key)
{
    return pmx_text(pmx->result_info(comparison->result[side]), key, "");
}

char *failure_of(const pmx_value *facts)
{
    if (pmx_flag(facts, "timed_out"))
        return xstrdup("timed out");
    if (pmx_flag(facts, "cancelled"))
        return xstrdup("was cancelled");
    if (pmx_flag(facts, "app_signal"))
        return xasprintf("was killed by signal %g", pmx_number(facts, "app_signal", 0));
    if (pmx_flag(facts, "app_exit_code"))
        return xasprintf("exited with status %g", pmx_number(facts, "app_exit_code", 0));
    if (pmx_flag(facts, "missing_ranks"))
        return xasprintf("lacks %g of its ranks", pmx_number(facts, "missing_ranks", 0));
    return NULL;
}

bool is_lone_rank(const pmx_value *facts)
{
    return pmx_number(facts, "rank_count", 0) > 1 && !pmx_get(facts, "ranks");
}

/* `last` or a label names one rank, which beside a whole group would look like a great gain. */
static int check_ranks(const struct comparison *comparison)
{
    for (enum side side = BASELINE; side < SIDES; side++) {
        const pmx_value *facts = pmx->result_info(comparison->result[side]);
        const pmx_value *ranks = pmx_get(pmx->result_info(comparison->result[!side]), "ranks");
        if (!is_lone_rank(facts) || pmx_count(ranks) < 2)
            continue;
        AUTO_FREE char *hint =
            xasprintf("Name its group instead: '%s'.", fact(comparison, side, "group"));
        return pmx->fail(PMX_INVALID_ARGUMENT, hint,
                         "the %s is rank %.0f alone, and the %s is the sum of %zu ranks",
                         side_names[side], pmx_number(facts, "rank", 0), side_names[!side],
                         pmx_count(ranks));
    }
    return PMX_OK;
}

/* Tools differ in the case and spacing of one CPU's name. */
static bool other_model(const char *a, const char *b)
{
    if (!*a || !*b)
        return false;
    for (;; a++, b++) {
        while (*a == ' ')
            a++;
        while (*b == ' ')
            b++;
        if (tolower((unsigned char)*a) != tolower((unsigned char)*b))
            return true;
        if (!*a)
            return false;
    }
}

static struct pmx_metric metric_of(const pmx_result *result, uint32_t id)
{
    struct pmx_metric metric = {.size = sizeof metric, .name = "", .unit = ""};
    pmx->get_metric(result, id, &metric);
    return metric;
}

/* The first of the baseline's metrics that the candidate has too; else the baseline's first. */
static const char *common_metric(pmx_result *const result[SIDES])
{
    struct pmx_metric metric = {.size = sizeof metric};
    for (uint32_t id = 1; pmx->get_metric(result[BASELINE], id, &metric); id++)
        if (!is_inclusive_metric(&metric) && find_metric(result[CANDIDATE], metric.name))
            return metric.name;
    return pmx->get_metric(result[BASELINE], 1, &metric) ? metric.name : NULL;
}

static int fail_for_side(enum side side)
{
    AUTO_VALUE pmx_value *error = pmx->value_copy(pmx->error());
    return pmx->fail(pmx->status(), pmx_text(error, "hint", ""), "%s: %s", side_names[side],
                     pmx_text(error, "message", ""));
}

/* A result with no metric at all is no error while the other has one: it is judged as empty. */
static int choose_metrics(struct comparison *comparison)
{
    pmx_result *const *result = comparison->result;
    const char *name = pmx_text(comparison->params, "metric", common_metric(result));
    bool bare[SIDES] = {!*metric_of(result[BASELINE], 1).name,
                        !*metric_of(result[CANDIDATE], 1).name};
    struct pmx_metric metric[SIDES];
    for (enum side side = BASELINE; side < SIDES; side++) {
        bool excused = bare[side] && (!bare[!side] || comparison->flaw[CANDIDATE]);
        comparison->metric_id[side] = excused ? 0 : choose_metric(result[side], name);
        if (!excused && !comparison->metric_id[side])
            return fail_for_side(side);
        metric[side] = metric_of(result[side], comparison->metric_id[side]);
    }
    comparison->metric = metric[bare[BASELINE] ? CANDIDATE : BASELINE];
    if (bare[BASELINE] || bare[CANDIDATE])
        return PMX_OK;
    const struct pmx_metric *a = &metric[BASELINE], *b = &metric[CANDIDATE];
    if ((a->aggregate == PMX_SUM) != (b->aggregate == PMX_SUM) ||
        (*a->unit && *b->unit && !same(a->unit, b->unit)))
        return pmx->fail(PMX_INVALID_ARGUMENT,
                         "Choose another `metric`, or collect both results with one backend.",
                         "the two results do not measure %s in the same way (units: '%s', '%s')",
                         a->name, a->unit, b->unit);
    return PMX_OK;
}

/* Values that only look alike: sums over unlike numbers of runs, or samples of unlike periods. */
static int check_scales(const struct comparison *comparison)
{
    double runs[SIDES], period[SIDES];
    for (enum side side = BASELINE; side < SIDES; side++) {
        const pmx_value *facts = pmx->result_info(comparison->result[side]);
        runs[side] = pmx_number(facts, "summed_runs", 1);
        period[side] = pmx_number(pmx_get(facts, "periods"), comparison->metric.name, 0);
    }
    if (runs[BASELINE] != runs[CANDIDATE])
        return pmx->fail(
            PMX_INVALID_ARGUMENT, "Export them with format=result, which keeps the runs apart.",
            "the baseline adds up %g runs and the candidate %g", runs[BASELINE], runs[CANDIDATE]);
    if (period[BASELINE] > 0 && period[CANDIDATE] > 0 && period[BASELINE] != period[CANDIDATE])
        return pmx->fail(
            PMX_INVALID_ARGUMENT, "Collect both at one interval, or choose another `metric`.",
            "a sample of %s stands for %.0f events in the baseline and %.0f in the candidate",
            comparison->metric.name, period[BASELINE], period[CANDIDATE]);
    return PMX_OK;
}

/* A run that caught no sample has no labels, and only shows in the fact `runs`. */
static uint64_t count_runs(pmx_result *result)
{
    uint64_t runs = pmx_count(pmx_get(pmx->result_info(result), "runs"));
    struct pmx_labels labels = {.size = sizeof labels};
    for (uint32_t id = 1; pmx->get_labels(result, id, &labels); id++)
        if (labels.repeat >= runs)
            runs = (uint64_t)labels.repeat + 1;
    return runs ? runs : 1;
}

/* What makes a function large or small when the metric itself does not add up. */
static uint32_t size_metric(const pmx_result *result, const struct pmx_metric *chosen)
{
    if (chosen->aggregate == PMX_RATIO)
        return chosen->denominator;
    struct pmx_metric metric = {.size = sizeof metric};
    for (uint32_t id = 1; chosen->aggregate == PMX_MEAN && pmx->get_metric(result, id, &metric);
         id++)
        if (metric.aggregate == PMX_SUM && !is_inclusive_metric(&metric))
            return id;
    return 0;
}

/* Gives whether the side holds anything at all, of whichever metric. */
static bool read_samples(struct comparison *comparison, enum side side)
{
    const pmx_result *result = comparison->result[side];
    struct evidence *evidence = &comparison->evidence;
    struct pmx_metric metric = metric_of(result, comparison->metric_id[side]);
    bool ratio = metric.aggregate == PMX_RATIO;
    uint32_t top = ratio ? metric.numerator : comparison->metric_id[side];
    uint32_t size = size_metric(result, &metric);
    double scale = ratio && metric.scale != 0 ? metric.scale : 1;

    bool anything = false;
    struct pmx_sample sample = {.size = sizeof sample};
    for (uint32_t id = 1; pmx->get_sample(result, id, &sample); id++) {
        anything |= sample.value != 0;
        if (sample.metric != top && sample.metric != size)
            continue;
        struct pmx_labels labels = {.size = sizeof labels};
        uint32_t parent, frame = 0;
        pmx->get_labels(result, sample.labels, &labels);
        pmx->get_stack(result, sample.stack, &parent, &frame);
        uint32_t function = matching_of_frame(comparison->matching, side, frame);
        uint32_t run = labels.repeat;
        double count = (double)sample.count;
        if (run >= evidence->side[side].runs)
            continue;
        if (sample.metric == size)
            evidence_add(evidence, side, function, run, SIZE, sample.value, 0);
        if (sample.metric == size && ratio)
            evidence_add(evidence, side, function, run, BOTTOM, sample.value, count);
        if (sample.metric == top && metric.aggregate == PMX_MEAN) {
            double weight = count > 0 ? count : 1;
            evidence_add(evidence, side, function, run, TOP, sample.value * weight, 0);
            evidence_add(evidence, side, function, run, BOTTOM, weight, 0);
        } else if (sample.metric == top) {
            evidence_add(evidence, side, function, run, TOP, sample.value * scale, count);
        }
    }
    return anything;
}

static int read_evidence(struct comparison *comparison)
{
    uint64_t runs[SIDES];
    for (enum side side = BASELINE; side < SIDES; side++) {
        runs[side] = comparison->pairs ? comparison->pairs : count_runs(comparison->result[side]);
        if (runs[side] > MAX_RUNS)
            return pmx->fail(PMX_BAD_INPUT, "Collect it again, with a lower `repeat`.",
                             "the %s has more than %d runs", side_names[side], MAX_RUNS);
    }
    comparison->matching =
        matching_new(comparison->result[BASELINE], comparison->result[CANDIDATE]);
    struct evidence *evidence = &comparison->evidence;
    *evidence = evidence_new(matching_count(comparison->matching), runs[BASELINE], runs[CANDIDATE]);
    evidence->adds_up = comparison->metric.aggregate == PMX_SUM;
    evidence->higher_is_better = comparison->metric.better == PMX_HIGHER_IS_BETTER;
    evidence->paired = comparison->pairs > 0;

    for (enum side side = BASELINE; side < SIDES; side++) {
        bool anything = read_samples(comparison, side);
        /* No page faults, say, is a fine answer from a run that shows other signs of life. */
        bool may_be_zero = anything && evidence->adds_up && comparison->metric_id[BASELINE] > 1 &&
                           comparison->metric_id[CANDIDATE] > 1;
        if (!comparison->flaw[side] && !evidence_has(evidence, side, 0) && !may_be_zero)
            comparison->flaw[side] = "is empty (too short a run, or no functions)";
    }
    return PMX_OK;
}

int comparison_read(struct comparison *comparison)
{
    comparison_free(comparison);
    comparison->synthetic = same(fact(comparison, BASELINE, "mode"), "mock");
    if (comparison->synthetic != same(fact(comparison, CANDIDATE, "mode"), "mock"))
        return pmx->fail(PMX_INVALID_ARGUMENT,
                         "Collect both with a real backend, or both as mocks.",
                         "the %s is synthetic (mock) and the %s was measured",
                         side_names[!comparison->synthetic], side_names[comparison->synthetic]);
    comparison->other_cpu =
        !comparison->synthetic && other_model(fact(comparison, BASELINE, "cpu_model"),
                                              fact(comparison, CANDIDATE, "cpu_model"));
    if (check_ranks(comparison) || choose_metrics(comparison) || check_scales(comparison))
        return pmx->status();
    return read_evidence(comparison);
}

void comparison_judge(struct comparison *comparison, double allowance, bool plain)
{
    bool flawed = comparison->flaw[BASELINE] || comparison->flaw[CANDIDATE];
    comparison->rules =
        (struct rules){.threshold = pmx_number(comparison->params, "threshold_pct", 0) / 100,
                       .noise_floor = pmx_number(comparison->params, "noise_floor_pct", 0) / 100,
                       .plain = plain || flawed || comparison->synthetic,
                       .allowance = allowance};
    comparison->evidence.by_shares = comparison->other_cpu && !comparison->rules.plain;
    judgement_free(comparison->judgement);
    comparison->judgement = judge(&comparison->evidence, &comparison->rules);
}

void comparison_free(struct comparison *comparison)
{
    matching_free(comparison->matching);
    evidence_free(&comparison->evidence);
    judgement_free(comparison->judgement);
    comparison->matching = NULL;
    comparison->judgement = NULL;
}
