#include "plugins/compare/resources.h"

#include <profmux/sdk/values.h>

#include <math.h>

#define SAMPLING_SLACK 0.05
#define SURE_DEVIATIONS 4
#define MOSTLY_SERIAL 0.9
#define MOST_RUNS 0.75

static const struct {
    const char *name, *unit;
} resources[RESOURCES] = {[WALL_TIME] = {"wall_time", "seconds"},
                          [CPU_TIME] = {"cpu_time", "seconds"},
                          [PEAK_MEMORY] = {"peak_memory", "bytes"}};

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

static double figure_of(const pmx_value *run, enum resource resource)
{
    switch (resource) {
    case WALL_TIME:
        return pmx_number(run, "elapsed_sec", NAN);
    case CPU_TIME:
        return pmx_number(run, "user_time_sec", NAN) + pmx_number(run, "system_time_sec", 0);
    case PEAK_MEMORY:
        return pmx_number(run, "max_rss_bytes", NAN);
    default:
        return pmx_number(run, "elapsed_sec", NAN) - pmx_number(run, "ready_sec", NAN);
    }
}

/* Without runs, unless each of them tells it. */
static struct series read_resource(const pmx_value *facts, enum resource resource, uint32_t runs)
{
    struct series series = {.values = xcalloc(runs, sizeof *series.values)};
    PMX_EACH (run, pmx_get(facts, "runs")) {
        double value = figure_of(run, resource);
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
        /* Threads that run side by side use more CPU time than that, and queue all at once. */
        struct series *unqueued = &evidence->resources[UNQUEUED_TIME][side];
        if (!(series_mean(unqueued) >=
              MOSTLY_SERIAL * series_mean(&evidence->resources[CPU_TIME][side])))
            unqueued->runs = 0;
    }
    evidence->total_by_kernel = evidence->paired && same(comparison->metric.name, "cpu_time") &&
                                evidence_has_resource(evidence, CPU_TIME) &&
                                kernel_saw_all(evidence, BASELINE) &&
                                kernel_saw_all(evidence, CANDIDATE);
}

double waiting_sec(const struct evidence *evidence)
{
    if (!evidence->total_by_kernel || !evidence_has_resource(evidence, UNQUEUED_TIME))
        return 0;
    return fmax(0, series_mean(&evidence->resources[UNQUEUED_TIME][BASELINE]) -
                       series_mean(&evidence->resources[CPU_TIME][BASELINE]));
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
