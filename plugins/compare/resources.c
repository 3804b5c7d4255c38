#include "plugins/compare/resources.h"

#include <profmux/sdk/values.h>

#include <math.h>

#define SAMPLING_SLACK 0.05
#define SURE_DEVIATIONS 4
#define MOST_RUNS 0.75

static const struct {
    const char *name, *unit;
    const char *facts[2]; /* of a run; they are added */
} resources[] = {[WALL_TIME] = {"wall_time", "seconds", {"elapsed_sec"}},
                 [CPU_TIME] = {"cpu_time", "seconds", {"user_time_sec", "system_time_sec"}},
                 [PEAK_MEMORY] = {"peak_memory", "bytes", {"max_rss_bytes"}}};

const char *resource_name(enum resource resource)
{
    return resources[resource].name;
}

const char *resource_unit(enum resource resource)
{
    return resources[resource].unit;
}

static const pmx_value *facts_of(const struct comparison *comparison, enum side side)
{
    return pmx->result_info(comparison->result[side]);
}

/* Without runs, unless each of them tells it. */
static struct series read_resource(const pmx_value *facts, enum resource resource, uint32_t runs)
{
    const char *const *keys = resources[resource].facts;
    struct series series = {.values = xcalloc(runs, sizeof *series.values)};
    PMX_EACH (run, pmx_get(facts, "runs")) {
        double value = pmx_number(run, keys[0], NAN) + (keys[1] ? pmx_number(run, keys[1], 0) : 0);
        if (series.runs < runs && !isnan(value))
            series.values[series.runs++] = value;
    }
    if (series.runs < runs)
        series.runs = 0;
    return series;
}

/* The kernel's account lacks children that nobody waited for, which the samples have. */
static bool kernel_saw_all(const struct evidence *evidence, enum side side)
{
    double samples = evidence->side[side].tallies[0].samples[TOP];
    double slack = SAMPLING_SLACK + SURE_DEVIATIONS / sqrt(fmax(samples, 1));
    return evidence_value(evidence, side, 0) * (1 - slack) <=
           series_mean(&evidence->resources[CPU_TIME][side]);
}

void read_resources(struct comparison *comparison)
{
    struct evidence *evidence = &comparison->evidence;
    for (enum side side = BASELINE; side < SIDES; side++) {
        const pmx_value *facts = facts_of(comparison, side);
        if (comparison->synthetic || pmx_flag(facts, "distorts_time"))
            continue;
        for (enum resource resource = WALL_TIME; resource < RESOURCES; resource++)
            evidence->resources[resource][side] =
                read_resource(facts, resource, evidence->side[side].runs);
    }
    evidence->total_by_kernel = evidence->paired && same(comparison->metric.name, "cpu_time") &&
                                evidence_has_resource(evidence, CPU_TIME) &&
                                kernel_saw_all(evidence, BASELINE) &&
                                kernel_saw_all(evidence, CANDIDATE);
}

/* On a busy machine most of the time off the CPU is spent ready to run, which is not waiting. */
double waiting_sec(const struct comparison *comparison)
{
    const struct evidence *evidence = &comparison->evidence;
    if (!evidence->total_by_kernel || !evidence_has_resource(evidence, WALL_TIME))
        return 0;
    const pmx_value *facts = facts_of(comparison, BASELINE), *metrics = pmx_get(facts, "metrics");
    double runs = (double)pmx_count(pmx_get(facts, "runs"));
    if (!pmx_get(metrics, "ready_sec"))
        return 0;
    return fmax(0, series_mean(&evidence->resources[WALL_TIME][BASELINE]) -
                       series_mean(&evidence->resources[CPU_TIME][BASELINE]) -
                       pmx_number(metrics, "ready_sec", 0) / runs);
}

/* A helper that is only slow to exit outlives some runs of both sides. */
bool leaves_work_running(const struct comparison *comparison)
{
    double runs[SIDES] = {0, 0};
    for (enum side side = BASELINE; side < SIDES; side++)
        PMX_EACH (run, pmx_get(facts_of(comparison, side), "runs"))
            runs[side] += pmx_flag(run, "left_running");
    return comparison->pairs && runs[CANDIDATE] - runs[BASELINE] >= MOST_RUNS * comparison->pairs;
}
