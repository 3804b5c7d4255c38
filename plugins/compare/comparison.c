#include "plugins/compare/comparison.h"

#include "plugins/compare/resources.h"
#include <profmux/sdk/facts.h>
#include <profmux/sdk/rollup.h>
#include <profmux/sdk/values.h>

#include <ctype.h>
#include <math.h>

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
    if (run_failed(facts))
        return xasprintf("exited with status %g", pmx_number(facts, "app_exit_code", 0));
    if (pmx_flag(facts, "missing_ranks"))
        return xasprintf("lacks %g of its ranks", pmx_number(facts, "missing_ranks", 0));
    return NULL;
}

bool is_exact(const pmx_value *facts, const char *metric)
{
    return list_has(pmx_get(facts, "exact_metrics"), metric);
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

int fail_for_side(enum side side)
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
        bool excused = bare[side] && (!bare[!side] || comparison->failure[CANDIDATE]);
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
uint64_t count_runs(pmx_result *result)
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
    evidence->outputs = comparison->outputs;
    evidence->exact = !comparison->is_experiment || comparison->counts_repeat;

    for (enum side side = BASELINE; side < SIDES; side++) {
        evidence->exact &=
            is_exact(pmx->result_info(comparison->result[side]), comparison->metric.name);
        bool anything = read_samples(comparison, side);
        /* No page faults, say, is a fine answer from a run that shows other signs of life. */
        bool may_be_zero = anything && evidence->adds_up && comparison->metric_id[BASELINE] > 1 &&
                           comparison->metric_id[CANDIDATE] > 1;
        comparison->empty[side] = !evidence_has(evidence, side, 0) && !may_be_zero;
    }
    evidence->mixes_namings = matching_mixes_namings(comparison->matching);
    read_resources(comparison);
    return PMX_OK;
}

static const struct {
    const char *name;
    enum gate gate;
} gates[] = {{"wall_time", GATE_WALL_TIME},
             {"total", GATE_TOTAL},
             {"functions", GATE_FUNCTIONS},
             {"peak_memory", GATE_PEAK_MEMORY},
             {"output", GATE_OUTPUT}};

static int choose_gate(struct comparison *comparison)
{
    const struct evidence *evidence = &comparison->evidence;
    const pmx_value *params = comparison->params, *chosen = pmx_get(params, "gate");
    unsigned known = GATE_TOTAL | GATE_FUNCTIONS;
    if (evidence_has_resource(evidence, WALL_TIME))
        known |= GATE_WALL_TIME;
    if (evidence_has_resource(evidence, PEAK_MEMORY))
        known |= GATE_PEAK_MEMORY;
    if (comparison->is_experiment)
        known |= GATE_OUTPUT;

    if (!pmx_count(chosen)) { /* a user who names a metric has said what matters */
        bool by_wall_time = comparison->is_experiment && !pmx_get(params, "metric");
        comparison->gate =
            GATE_TOTAL | GATE_FUNCTIONS | (by_wall_time ? known & GATE_WALL_TIME : 0);
        return PMX_OK;
    }
    bool failed = comparison->failure[BASELINE] || comparison->failure[CANDIDATE];
    comparison->gate = 0;
    for (size_t i = 0; i < COUNT_OF(gates); i++) {
        if (!list_has(chosen, gates[i].name))
            continue;
        if (!(known & gates[i].gate) && !failed)
            return pmx->fail(PMX_INVALID_ARGUMENT,
                             "Leave it out of `gate`, or run `ab` with a backend such as native.",
                             "`gate` has %s, which is not known of both sides", gates[i].name);
        comparison->gate |= gates[i].gate;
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
    if (check_ranks(comparison) || choose_metrics(comparison) || check_scales(comparison) ||
        read_evidence(comparison))
        return pmx->status();
    return choose_gate(comparison);
}

/* Where the kernel's figures are judged, a run that ended before its first sample is just fast. */
static void find_flaws(struct comparison *comparison, bool plain)
{
    struct evidence *evidence = &comparison->evidence;
    bool by_kernel = evidence->total_by_kernel || (comparison->gate & GATE_WALL_TIME) ||
                     !(comparison->gate & (GATE_TOTAL | GATE_FUNCTIONS));
    for (enum side side = BASELINE; side < SIDES; side++) {
        evidence->flaw[side] = comparison->failure[side];
        if (!evidence->flaw[side] && comparison->empty[side] && (plain || !by_kernel))
            evidence->flaw[side] = "is empty (too short a run, or no functions)";
    }
    if (!evidence->flaw[CANDIDATE] && !plain && leaves_work_running(comparison))
        evidence->flaw[CANDIDATE] =
            "leaves processes running, and the baseline does not: their work is not measured. "
            "Have it wait for them";
}

void comparison_judge(struct comparison *comparison, double error_budget, bool plain)
{
    struct evidence *evidence = &comparison->evidence;
    const pmx_value *params = comparison->params;
    find_flaws(comparison, plain);
    plain |= evidence->flaw[BASELINE] || evidence->flaw[CANDIDATE] || comparison->synthetic;
    bool chosen_gate = pmx_count(pmx_get(params, "gate"));
    comparison->rules =
        (struct rules){.threshold = pmx_number(params, "threshold_pct", 0) / 100,
                       .noise_floor = pmx_number(params, "noise_floor_pct", 0) / 100,
                       .plain = plain,
                       .error_budget = error_budget,
                       .time_is_up = comparison->time_is_up,
                       .gate = comparison->gate,
                       .allow_trades = !plain && (comparison->is_experiment || chosen_gate)};
    if (plain && !chosen_gate)
        comparison->rules.gate = GATE_TOTAL | GATE_FUNCTIONS;
    evidence->by_shares = comparison->other_cpu && !plain && !evidence->exact;
    evidence->waiting_sec = comparison->rules.gate & GATE_WALL_TIME ? waiting_sec(evidence) : 0;
    judgement_free(comparison->judgement);
    comparison->judgement = judge(evidence, &comparison->rules);
}

double effect_on_total(const struct comparison *comparison, const struct finding *function)
{
    const struct evidence *evidence = &comparison->evidence;
    return function->loss * (evidence->adds_up ? 1 : evidence_share(evidence, function->function));
}

void comparison_free(struct comparison *comparison)
{
    matching_free(comparison->matching);
    evidence_free(&comparison->evidence);
    judgement_free(comparison->judgement);
    comparison->matching = NULL;
    comparison->judgement = NULL;
}
