/* The experiment: two commands take turns until the answer is clear or the time is spent. */
#include "plugins/compare/operations.h"

#include "plugins/compare/reply.h"
#include "plugins/compare/resources.h"
#include "plugins/compare/schedule.h"
#include "plugins/compare/variant.h"
#include <profmux/sdk/facts.h>
#include <profmux/sdk/file.h>
#include <profmux/sdk/rollup.h>
#include <profmux/sdk/values.h>

#include <math.h>
#include <sys/stat.h>

/* Without `max_time_sec`, a long program gets the time for this many pairs, within these limits. */
#define WANTED_PAIRS 10
#define USUAL_TIME_SEC 45
#define LONGEST_USUAL_TIME_SEC 600
/* In short runs sampling error outweighs the machine's noise, and more samples cost no time. */
#define WANTED_SAMPLES 4000 /* in a run */
#define MAX_RATE_FACTOR 4
#define MAX_RATE_FACTOR_WITH_STACKS 2
#define PAIRS_TO_BLAME_CHILDREN 8

struct experiment {
    const pmx_value *params;
    double start, budget;
    struct variant sides[SIDES];
    struct schedule schedule;
    bool cancelled;
    double warm_up_count[SIDES]; /* the total, if it is an exact count; else NaN */
    struct comparison comparison;
};

static double elapsed(const struct experiment *experiment)
{
    return monotonic_seconds() - experiment->start;
}

static bool interrupted(const struct experiment *experiment)
{
    return experiment->cancelled || experiment->sides[BASELINE].failure ||
           experiment->sides[CANDIDATE].failure;
}

static int start_sides(struct experiment *experiment, double frequency_hz)
{
    int status = variant_start(&experiment->sides[BASELINE], frequency_hz);
    return status ? status : variant_start(&experiment->sides[CANDIDATE], frequency_hz);
}

static int run_side(struct experiment *experiment, enum side side)
{
    int status = variant_run(&experiment->sides[side]);
    experiment->cancelled = pmx->cancelled() == PMX_CANCELLED;
    return experiment->cancelled ? PMX_OK : status;
}

static int run_pair(struct experiment *experiment, enum side leader)
{
    int status = run_side(experiment, leader);
    if (status || interrupted(experiment))
        return status;
    return run_side(experiment, leader == BASELINE ? CANDIDATE : BASELINE);
}

/* ---- Warming up ----------------------------------------------------------------------------- */

static double exact_count(const struct experiment *experiment, enum side side)
{
    pmx_result *result = variant_result(&experiment->sides[side]);
    const char *name = pmx_text(experiment->params, "metric", NULL);
    uint32_t id = name ? find_metric(result, name) : 1;
    struct pmx_metric metric = {.size = sizeof metric};
    if (!id || !pmx->get_metric(result, id, &metric) ||
        !is_exact(pmx->result_info(result), metric.name))
        return NAN;
    return metric_total(result, id, NULL);
}

/* For a backend that told its rate in the warm-up, and had no trouble with it; else 0. More of
 * costly samples would lengthen the runs that are timed. */
static double higher_frequency(const struct experiment *experiment)
{
    if (pmx_get(experiment->params, "frequency_hz"))
        return 0;
    double rate = pmx_number(variant_facts(&experiment->sides[BASELINE]), "frequency_hz", 0);
    double factor =
        pmx_flag(experiment->params, "call_graph") ? MAX_RATE_FACTOR_WITH_STACKS : MAX_RATE_FACTOR;
    for (enum side side = BASELINE; side < SIDES; side++) {
        uint64_t samples;
        metric_total(variant_result(&experiment->sides[side]), 1, &samples);
        factor = fmin(factor, floor(WANTED_SAMPLES / fmax((double)samples, 1)));
        const pmx_value *facts = variant_facts(&experiment->sides[side]);
        if (pmx_count(pmx_get(facts, "warnings")) || pmx_flag(facts, "costly_samples"))
            return 0;
    }
    return factor > 1 ? factor * rate : 0;
}

/* Sets the budget, and says at once if the experiment will be long, or too short. */
static void plan(struct experiment *experiment, double seconds_per_pair)
{
    double needed = ceil((WANTED_PAIRS + 1) * seconds_per_pair);
    experiment->budget = pmx_number(experiment->params, "max_time_sec",
                                    fmin(fmax(needed, USUAL_TIME_SEC), LONGEST_USUAL_TIME_SEC));
    if (needed <= fmin(experiment->budget, USUAL_TIME_SEC) ||
        !isnan(exact_count(experiment, BASELINE)))
        return;
    AUTO_FREE char *message =
        needed > experiment->budget
            ? xasprintf("a pair takes about %.2g s: %d pairs need about `max_time_sec=%.0f`",
                        seconds_per_pair, WANTED_PAIRS, needed)
            : xasprintf("a pair takes about %.2g s: this may take %.0f s (`max_time_sec`)",
                        seconds_per_pair, experiment->budget);
    pmx->progress(0, message);
}

/* Its runs are kept only if one of them fails. */
static int warm_up(struct experiment *experiment)
{
    pmx->progress(0, "warming up");
    int status = start_sides(experiment, 0);
    if (status || (status = run_side(experiment, BASELINE)) || interrupted(experiment))
        return status;
    plan(experiment, 2 * elapsed(experiment));
    bool counts = !isnan(exact_count(experiment, BASELINE));
    if (counts || elapsed(experiment) <= experiment->budget) {
        if ((status = run_side(experiment, CANDIDATE)) || interrupted(experiment))
            return status;
        if (!pmx_get(experiment->params, "max_time_sec"))
            plan(experiment, elapsed(experiment));
    }
    for (enum side side = BASELINE; side < SIDES; side++)
        experiment->warm_up_count[side] = exact_count(experiment, side);
    return start_sides(experiment, higher_frequency(experiment));
}

/* ---- Looking -------------------------------------------------------------------------------- */

/* After one pair: whether each side's count is that of its warm-up, to well within the least loss
 * that could fail a function. */
static bool counts_repeat(const struct experiment *experiment)
{
    const pmx_value *params = experiment->params;
    double least_loss = pmx_number(params, "threshold_pct", 0) / 100 *
                        fmin(pmx_number(params, "noise_floor_pct", 0) / 100, 1);
    bool repeat = true;
    for (enum side side = BASELINE; side < SIDES; side++) {
        double first = experiment->warm_up_count[side];
        repeat &= fabs(exact_count(experiment, side) - first) <= first * least_loss / 2;
    }
    return repeat;
}

/* Judges the pairs that are complete. */
static int look(struct experiment *experiment, double error_budget, bool plain)
{
    struct comparison *comparison = &experiment->comparison;
    comparison->pairs = experiment->schedule.pairs;
    comparison->outputs = compare_outputs(experiment->sides);
    for (enum side side = BASELINE; side < SIDES; side++) {
        comparison->result[side] = variant_result(&experiment->sides[side]);
        comparison->failure[side] = experiment->sides[side].failure;
    }
    int status = comparison_read(comparison);
    if (!status)
        comparison_judge(comparison, error_budget, plain);
    return status;
}

static bool may_stop(const struct experiment *experiment)
{
    const struct comparison *comparison = &experiment->comparison;
    const struct judgement *judgement = comparison->judgement;
    /* A very short program may yet catch a sample, so an empty side is no reason to stop. */
    if (judgement->ground == CANDIDATE_FLAWED)
        return leaves_work_running(comparison) && comparison->pairs >= PAIRS_TO_BLAME_CHILDREN;
    bool passes = judgement->outcome == UNCHANGED || judgement->outcome == IMPROVEMENT;
    bool is_timed = evidence_has_resource(&comparison->evidence, WALL_TIME) &&
                    (comparison->gate & (GATE_WALL_TIME | GATE_TOTAL));
    return judgement->clear &&
           (!passes || !is_timed || schedule_may_pass(&experiment->schedule, elapsed(experiment)));
}

/* Leaves in `error_budget` that of the last look. */
static int run_experiment(struct experiment *experiment, double *error_budget)
{
    struct schedule *schedule = &experiment->schedule;
    int status = warm_up(experiment);
    double warm = elapsed(experiment);
    while (!status && !interrupted(experiment)) {
        status = run_pair(experiment, schedule_leader(schedule));
        if (status || interrupted(experiment))
            break;
        double spent = elapsed(experiment), per_pair = (spent - warm) / ++schedule->pairs;
        experiment->comparison.seconds_per_pair = per_pair;
        experiment->comparison.time_allowed = experiment->budget;
        experiment->comparison.counts_repeat = schedule->pairs == 1 && counts_repeat(experiment);
        if (experiment->comparison.counts_repeat || spent + per_pair > experiment->budget ||
            schedule->pairs == MAX_RUNS)
            break;
        AUTO_FREE char *message = xasprintf("pair %u", schedule->pairs + 1);
        pmx->progress(spent / experiment->budget, message);
        if (schedule->pairs == 1) /* finds a mistyped metric or gate before the time is spent */
            status = look(experiment, 1, true);
        *error_budget = schedule_look(schedule, false);
        if (*error_budget > 0 && !(status = look(experiment, *error_budget, false)) &&
            may_stop(experiment))
            return PMX_OK;
    }
    experiment->comparison.time_is_up = true;
    *error_budget = schedule_look(schedule, true);
    return status;
}

/* ---- Answering ------------------------------------------------------------------------------ */

/* A baseline that does not work is the user's mistake, and must not let a gate pass. */
static int store_side(struct variant *variant, pmx_value *reply)
{
    if (!pmx_get(variant_facts(variant), "runs")) /* the other side failed first */
        return PMX_OK;
    AUTO_VALUE pmx_value *stored = pmx_new_map();
    int status = measurement_publish(variant->measurement, stored);
    if (status)
        return status;
    AUTO_FREE char *key = xasprintf("%s_id", side_names[variant->side]);
    pmx_put_copy(reply, key, pmx_get(stored, "result_id"));
    if (!variant->failure)
        return PMX_OK;
    AUTO_FREE char *output = variant_last_words(variant);
    if (variant->side == BASELINE)
        return pmx->fail(pmx_flag(stored, "timed_out") ? PMX_TIMEOUT : PMX_INVALID_ARGUMENT,
                         "The baseline must run to its end. Give it its input with `stdin`, and "
                         "list statuses that are no failure in `accept_exit_codes`.",
                         "the baseline %s%s", variant->failure, output);
    value_pick(reply, stored, KEYS("app_exit_code", "app_signal", "timed_out"));
    if (*output)
        add_line(reply, "notes", "The candidate %s%s", variant->failure, output);
    return PMX_OK;
}

/* The runs took long, so say that they are not lost. */
static int fail_with_ids(const pmx_value *reply)
{
    AUTO_VALUE pmx_value *error = pmx->value_copy(pmx->error());
    AUTO_FREE char *hint =
        xasprintf("%s The runs are stored: compare %s with %s.", pmx_text(error, "hint", ""),
                  pmx_text(reply, "baseline_id", ""), pmx_text(reply, "candidate_id", ""));
    return pmx->fail(pmx->status(), hint, "%s", pmx_text(error, "message", ""));
}

static void put_outputs(enum outputs outputs, pmx_value *reply)
{
    if (outputs == OUTPUTS_UNKNOWN)
        pmx->value_put(reply, "outputs_match", pmx->value_new(PMX_NULL, 0, NULL));
    else
        pmx_put_flag(reply, "outputs_match", outputs == OUTPUTS_MATCH);
    if (outputs == OUTPUTS_DIFFER)
        add_line(reply, "warnings",
                 "The output differs: the candidate may not do the same work as the baseline.");
}

static int answer(struct experiment *experiment, double error_budget, pmx_value *reply)
{
    if (experiment->cancelled && !experiment->schedule.pairs)
        return pmx->fail(PMX_CANCELLED, "Run it again, and let it finish some pairs of runs.",
                         "ab was cancelled before the first pair of runs was complete");
    bool plain = same(pmx_text(experiment->params, "method", ""), "threshold");
    if (store_side(&experiment->sides[BASELINE], reply) ||
        store_side(&experiment->sides[CANDIDATE], reply) || look(experiment, error_budget, plain))
        return pmx->status();
    pmx_put_number(reply, "pairs", experiment->schedule.pairs);
    put_outputs(experiment->comparison.outputs, reply);
    if (experiment->cancelled) {
        pmx_put_flag(reply, "cancelled", true);
        add_line(reply, "notes", "Cancelled: only the pairs that were complete are judged.");
    }
    int status = reply_with_comparison(&experiment->comparison, reply);
    return status && status != PMX_REGRESSION ? fail_with_ids(reply) : status;
}

/* Of a pipe or a terminal, the first run would leave nothing for the others. */
static int check_input(const pmx_value *params)
{
    const char *input = pmx_text(params, "stdin", "");
    struct stat about;
    if (stat(input, &about) || S_ISREG(about.st_mode) || same(input, "/dev/null"))
        return PMX_OK;
    return pmx->fail(PMX_INVALID_ARGUMENT, "Save the input in a file first.",
                     "every run reads `stdin` from its start, and %s is no regular file", input);
}

int op_ab(const pmx_value *params, pmx_value *reply)
{
    if (check_input(params))
        return pmx->status();
    double now = monotonic_seconds();
    struct experiment experiment = {
        .params = params,
        .start = now,
        .sides = {{.params = params, .side = BASELINE}, {.params = params, .side = CANDIDATE}},
        .schedule = schedule_new((uint64_t)(now * 1e9)),
        .comparison = {.params = params, .is_experiment = true}};
    double error_budget = 1;
    int status = run_experiment(&experiment, &error_budget);
    if (!status)
        status = answer(&experiment, error_budget, reply);
    comparison_free(&experiment.comparison);
    for (enum side side = BASELINE; side < SIDES; side++)
        variant_free(&experiment.sides[side]);
    return status;
}
