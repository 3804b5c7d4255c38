/* The experiment: two commands take turns until the answer is clear or the time is spent. */
#include "plugins/compare/compare.h"

#include "plugins/compare/reply.h"
#include "plugins/compare/schedule.h"
#include <profmux/sdk/facts.h>
#include <profmux/sdk/file.h>
#include <profmux/sdk/measurement.h>
#include <profmux/sdk/values.h>

#include <math.h>
#include <string.h>

#define OUTPUT_BYTES_SHOWN 400
/* In short runs sampling error outweighs the machine's noise, and more samples cost no time. */
#define WANTED_SAMPLES 4000 /* in a run */
#define MAX_RATE_FACTOR 4
#define MAX_RATE_FACTOR_WITH_STACKS 2

enum { WALL_TIME, CPU_TIME, PEAK_MEMORY };

static const struct resource {
    const char *name, *unit;
    const char *facts[2]; /* of a run; they are added */
} resources[] = {[WALL_TIME] = {"wall_time", "seconds", {"elapsed_sec"}},
                 [CPU_TIME] = {"cpu_time", "seconds", {"user_time_sec", "system_time_sec"}},
                 [PEAK_MEMORY] = {"peak_memory", "bytes", {"max_rss_bytes"}}};

struct experiment {
    const pmx_value *params;
    double start, budget;
    struct measurement *side[SIDES];
    struct schedule schedule;
    char *failure[SIDES]; /* of a side's last run */
    bool cancelled;
    struct comparison comparison;
    struct series used[COUNT_OF(resources)][SIDES]; /* without runs if the backend does not tell */
};

/* ---- Running -------------------------------------------------------------------------------- */

static struct measurement *start_side(const pmx_value *params, enum side side, double frequency_hz)
{
    AUTO_VALUE pmx_value *own = pmx_new_map();
    PMX_EACH (declared, pmx_get(pmx->describe("collect"), "params")) {
        const char *name = pmx_text(declared, "name", "");
        if (!same(name, "output") && !same(name, "background"))
            pmx_put_copy(own, name, pmx_get(params, name));
    }
    pmx_put_copy(own, "command", pmx_get(params, side_names[side]));
    if (pmx_get(params, "label"))
        put_printf(own, "label", "%s-%s", pmx_text(params, "label", ""), side_names[side]);
    if (frequency_hz > 0)
        pmx_put_number(own, "frequency_hz", frequency_hz);
    return measurement_start("collect", own);
}

/* Drops the runs so far. A `frequency_hz` of 0 leaves the rate to the user or the backend. */
static int start_sides(struct experiment *experiment, double frequency_hz)
{
    for (enum side side = BASELINE; side < SIDES; side++) {
        measurement_free(experiment->side[side]);
        if (!(experiment->side[side] = start_side(experiment->params, side, frequency_hz)))
            return pmx->status();
    }
    return PMX_OK;
}

static const pmx_value *facts_of(const struct experiment *experiment, enum side side)
{
    return pmx->result_info(measurement_result(experiment->side[side]));
}

static double elapsed(const struct experiment *experiment)
{
    return monotonic_seconds() - experiment->start;
}

static bool interrupted(const struct experiment *experiment)
{
    return experiment->cancelled || experiment->failure[BASELINE] || experiment->failure[CANDIDATE];
}

static int run_side(struct experiment *experiment, enum side side)
{
    int status = measurement_run(experiment->side[side]);
    if (pmx->cancelled() == PMX_CANCELLED) {
        experiment->cancelled = true;
        return PMX_OK;
    }
    if (!status && measurement_failed(experiment->side[side])) {
        char *failure = failure_of(facts_of(experiment, side));
        experiment->failure[side] = failure ? failure : xstrdup("failed");
    }
    return status;
}

static int run_pair(struct experiment *experiment, enum side leader)
{
    int status = run_side(experiment, leader);
    if (status || interrupted(experiment))
        return status;
    return run_side(experiment, leader == BASELINE ? CANDIDATE : BASELINE);
}

/* For a backend that told its rate in the warm-up, and had no trouble with it; else 0. */
static double higher_frequency(const struct experiment *experiment)
{
    const pmx_value *platform = pmx_get(facts_of(experiment, BASELINE), "platform_info");
    double rate;
    if (pmx_get(experiment->params, "frequency_hz") ||
        !parse_number(pmx_text(platform, "frequency_hz", ""), &rate))
        return 0;
    double factor =
        pmx_flag(experiment->params, "call_graph") ? MAX_RATE_FACTOR_WITH_STACKS : MAX_RATE_FACTOR;
    for (enum side side = BASELINE; side < SIDES; side++) {
        uint64_t samples;
        metric_total(measurement_result(experiment->side[side]), 1, &samples);
        factor = fmin(factor, floor(WANTED_SAMPLES / fmax((double)samples, 1)));
        if (pmx_count(pmx_get(facts_of(experiment, side), "warnings")))
            return 0;
    }
    return factor > 1 ? factor * rate : 0;
}

/* Its runs are kept only if one of them fails. */
static int warm_up(struct experiment *experiment)
{
    pmx->progress(0, "warming up");
    int status = start_sides(experiment, 0);
    if (!status)
        status = run_side(experiment, BASELINE);
    if (!status && !interrupted(experiment) && elapsed(experiment) <= experiment->budget)
        status = run_side(experiment, CANDIDATE);
    if (status || interrupted(experiment))
        return status;
    return start_sides(experiment, higher_frequency(experiment));
}

/* ---- Looking -------------------------------------------------------------------------------- */

static void read_resource(struct series *series, const struct resource *resource,
                          const pmx_value *facts, uint32_t pairs)
{
    series->values = xrealloc(series->values, pairs, sizeof *series->values);
    series->runs = 0;
    PMX_EACH (run, pmx_get(facts, "runs")) {
        double value = pmx_number(run, resource->facts[0], NAN);
        if (resource->facts[1])
            value += pmx_number(run, resource->facts[1], 0);
        if (series->runs < pairs && !isnan(value))
            series->values[series->runs++] = value;
    }
}

static void read_resources(struct experiment *experiment)
{
    uint32_t pairs = experiment->schedule.pairs;
    for (size_t i = 0; i < COUNT_OF(resources) && pairs; i++) {
        struct series *series = experiment->used[i];
        for (enum side side = BASELINE; side < SIDES; side++)
            read_resource(&series[side], &resources[i], facts_of(experiment, side), pairs);
        if (series[BASELINE].runs < pairs || series[CANDIDATE].runs < pairs)
            series[BASELINE].runs = series[CANDIDATE].runs = 0;
    }
}

/* Judges the pairs that are complete. */
static int look(struct experiment *experiment, double allowance, bool plain)
{
    struct comparison *comparison = &experiment->comparison;
    comparison->pairs = experiment->schedule.pairs;
    for (enum side side = BASELINE; side < SIDES; side++) {
        comparison->result[side] = measurement_result(experiment->side[side]);
        comparison->flaw[side] = experiment->failure[side];
    }
    int status = comparison_read(comparison);
    if (status)
        return status;
    read_resources(experiment);
    if (!pmx_get(experiment->params, "metric")) /* else the user has said what matters */
        memcpy(comparison->evidence.wall_time, experiment->used[WALL_TIME],
               sizeof comparison->evidence.wall_time);
    comparison_judge(comparison, allowance, plain);
    return PMX_OK;
}

/* A very short program may yet catch a sample, so an empty side is no reason to stop. */
static bool is_clear(const struct comparison *comparison)
{
    return comparison->judgement->clear && !comparison->flaw[BASELINE] &&
           !comparison->flaw[CANDIDATE];
}

/* Leaves in `allowance` that of the last look. */
static int run_experiment(struct experiment *experiment, double *allowance)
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
        if (spent + per_pair > experiment->budget || schedule->pairs == MAX_RUNS)
            break;
        AUTO_FREE char *message = xasprintf("pair %u", schedule->pairs + 1);
        pmx->progress(spent / experiment->budget, message);
        if (schedule->pairs == 1) /* finds a mistyped metric before the time is spent */
            status = look(experiment, 1, true);
        *allowance = schedule_look(schedule, false);
        if (*allowance > 0 && !(status = look(experiment, *allowance, false)) &&
            is_clear(&experiment->comparison))
            return PMX_OK;
    }
    *allowance = schedule_look(schedule, true);
    return status;
}

/* ---- Answering ------------------------------------------------------------------------------ */

static void put_resources(const struct experiment *experiment, pmx_value *reply)
{
    pmx_value *list = pmx_list(reply, "resources");
    for (size_t i = 0; i < COUNT_OF(resources); i++) {
        if (!experiment->used[i][BASELINE].runs || experiment->comparison.synthetic)
            continue;
        struct finding finding = judge_resource(experiment->used[i], &experiment->comparison.rules);
        if (finding.change == UNCHANGED && (finding.may_be_worse || finding.may_be_better))
            finding.change = INCONCLUSIVE;
        pmx_value *row = pmx_map(list, NULL);
        pmx_put_text(row, "name", resources[i].name);
        pmx_put_text(row, "unit", resources[i].unit);
        put_finding(row, &finding);
        if (i == PEAK_MEMORY && finding.change == REGRESSION)
            add_line(reply, "notes", "Peak memory is %.1f%% higher, which the verdict leaves out.",
                     100 * finding.worsening);
    }
}

/* ". Its output ends:" and those lines, or nothing. Yours to free. */
static char *last_words(const pmx_value *stored)
{
    AUTO_FREE char *output = xstrdup(pmx_text(stored, "output_tail", ""));
    const char *tail = trim(output);
    if (strlen(tail) > OUTPUT_BYTES_SHOWN)
        tail += strlen(tail) - OUTPUT_BYTES_SHOWN;
    return xasprintf("%s%s", *tail ? ". Its output ends:\n" : "", tail);
}

/* A baseline that does not work is the user's mistake, and must not let a gate pass. */
static int store_sides(struct experiment *experiment, pmx_value *reply)
{
    for (enum side side = BASELINE; side < SIDES; side++) {
        if (!pmx_get(facts_of(experiment, side), "runs")) /* the other side failed first */
            continue;
        AUTO_VALUE pmx_value *stored = pmx_new_map();
        int status = measurement_publish(experiment->side[side], stored);
        if (status)
            return status;
        AUTO_FREE char *key = xasprintf("%s_id", side_names[side]);
        pmx_put_copy(reply, key, pmx_get(stored, "result_id"));
        if (!experiment->failure[side])
            continue;
        AUTO_FREE char *output = last_words(stored);
        if (side == BASELINE)
            return pmx->fail(pmx_flag(stored, "timed_out") ? PMX_TIMEOUT : PMX_INVALID_ARGUMENT,
                             "ab needs a baseline that runs to its end without input, and exits "
                             "with 0.",
                             "the baseline %s%s", experiment->failure[side], output);
        value_pick(reply, stored, KEYS("app_exit_code", "app_signal", "timed_out"));
        if (*output)
            add_line(reply, "notes", "The candidate %s%s", experiment->failure[side], output);
    }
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

static int answer(struct experiment *experiment, double allowance, pmx_value *reply)
{
    if (experiment->cancelled && !experiment->schedule.pairs)
        return pmx->fail(PMX_CANCELLED, "Run it again, and let it finish some pairs of runs.",
                         "ab was cancelled before the first pair of runs was complete");
    int status = store_sides(experiment, reply);
    if (!status)
        status = look(experiment, allowance,
                      same(pmx_text(experiment->params, "method", ""), "threshold"));
    if (status)
        return status;
    pmx_put_number(reply, "pairs", experiment->schedule.pairs);
    put_resources(experiment, reply);
    if (experiment->cancelled) {
        pmx_put_flag(reply, "cancelled", true);
        add_line(reply, "notes", "Cancelled: only the pairs that were complete are judged.");
    }
    status = reply_with_comparison(&experiment->comparison, reply);
    return status && status != PMX_REGRESSION ? fail_with_ids(reply) : status;
}

int op_ab(const pmx_value *params, pmx_value *reply)
{
    double now = monotonic_seconds();
    struct experiment experiment = {.params = params,
                                    .start = now,
                                    .budget = pmx_number(params, "max_time_sec", 0),
                                    .schedule = schedule_new((uint64_t)(now * 1e9)),
                                    .comparison = {.params = params}};
    double allowance = 1;
    int status = run_experiment(&experiment, &allowance);
    if (!status)
        status = answer(&experiment, allowance, reply);

    comparison_free(&experiment.comparison);
    for (enum side side = BASELINE; side < SIDES; side++) {
        measurement_free(experiment.side[side]);
        free(experiment.failure[side]);
        for (size_t i = 0; i < COUNT_OF(resources); i++)
            free(experiment.used[i][side].values);
    }
    return status;
}
