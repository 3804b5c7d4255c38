#include "tests/compare/simulation.h"

#include "plugins/compare/schedule.h"

#include <math.h>
#include <string.h>

#define SMALL_FUNCTIONS 200
#define MAX_FUNCTIONS (2 + SMALL_FUNCTIONS)
#define MAX_SIMULATED_RUNS 100
#define LOOP_ROUNDS 25

struct world {
    const struct scenario *scenario;
    unsigned short random[3];
    uint32_t functions, clock;
    double share[MAX_FUNCTIONS + 1];
    double drift;
    double counts[SIDES][MAX_SIMULATED_RUNS][MAX_FUNCTIONS + 1];
    double wall_time[SIDES][MAX_SIMULATED_RUNS];
};

static double uniform(struct world *world)
{
    return 1 - erand48(world->random);
}

static double normal(struct world *world)
{
    double radius = sqrt(-2 * log(uniform(world)));
    return radius * cos(2 * M_PI * uniform(world));
}

static double poisson(struct world *world, double mean)
{
    if (mean > 50)
        return fmax(0, round(mean + sqrt(mean) * normal(world)));
    double count = -1, limit = exp(-mean), product = 1;
    for (; product >= limit; count++)
        product *= uniform(world);
    return count;
}

/* Now and then a delay with a Pareto tail that has no variance. */
static double spike(struct world *world, double chance)
{
    return uniform(world) < chance ? 0.1 * pow(uniform(world), -1 / 1.5) : 0;
}

static double slowness(struct world *world)
{
    double jitter = exp(0.015 * normal(world));
    world->clock++;
    switch (world->scenario->machine) {
    case HEAVY_TAILS:
        return jitter * (1 + spike(world, 0.1));
    case DRIFTING: /* wanders, heats up, and sometimes jumps */
        world->drift = 0.95 * world->drift + 0.015 * normal(world) + spike(world, 0.02);
        return jitter * (1 + world->drift) * (1 + 0.004 * world->clock);
    case TWO_SPEEDS:
        return jitter * (uniform(world) < 0.5 ? 1 : 1.3);
    case FIRST_RUN_SLOWER:
        return jitter * (world->clock % 2 ? 1.2 : 1);
    default:
        return jitter;
    }
}

static void run_once(struct world *world, enum side side, uint32_t run)
{
    const struct scenario *scenario = world->scenario;
    double machine = slowness(world), total = 0;
    for (uint32_t id = 1; id <= world->functions; id++) {
        double mean = scenario->samples * world->share[id] * machine;
        if (side == CANDIDATE && id == SLOWED_FUNCTION)
            mean *= 1 + scenario->slowdown;
        total += mean;
        /* In a loop, each call gains or loses less than one sample. */
        world->counts[side][run][id] =
            scenario->program == SCRIPT
                ? poisson(world, mean)
                : fmax(0, round(mean + sqrt(LOOP_ROUNDS / 6.0) * normal(world)));
    }
    world->wall_time[side][run] = total * (1 + (scenario->machine ? spike(world, 0.3) : 0));
}

static struct world *world_new(const struct scenario *scenario)
{
    struct world *world = xcalloc(1, sizeof *world);
    world->scenario = scenario;
    world->random[0] = scenario->program + 1;
    world->random[1] = scenario->machine;
    world->random[2] = scenario->runs[BASELINE];
    bool script = scenario->program == SCRIPT;
    world->functions = script ? MAX_FUNCTIONS : 3;
    world->share[1] = script ? 0.2 : 0.6;
    world->share[SLOWED_FUNCTION] = 0.3;
    double harmonic = 0;
    for (uint32_t id = 3; id <= world->functions; id++)
        harmonic += 1.0 / id;
    for (uint32_t id = 3; id <= world->functions; id++)
        world->share[id] = (0.7 - world->share[1]) / harmonic / id;
    return world;
}

static struct series series_from(const double *values, uint32_t runs)
{
    struct series series = {.values = xcalloc(runs, sizeof *values), .runs = runs};
    memcpy(series.values, values, runs * sizeof *values);
    return series;
}

static struct judgement *judge_runs(struct world *world, const uint32_t runs[SIDES], bool paired,
                                    double error_budget)
{
    struct evidence evidence = evidence_new(world->functions, runs[BASELINE], runs[CANDIDATE]);
    evidence.paired = paired;
    for (enum side side = BASELINE; side < SIDES; side++) {
        evidence.resources[WALL_TIME][side] = series_from(world->wall_time[side], runs[side]);
        for (uint32_t run = 0; run < runs[side]; run++) {
            const double *counts = world->counts[side][run];
            for (uint32_t id = 1; id <= world->functions; id++)
                if (counts[id] > 0)
                    evidence_add(&evidence, side, id, run, TOP, counts[id] / 1000, counts[id]);
        }
    }
    struct rules rules = {.threshold = 0.05,
                          .noise_floor = 0.01,
                          .plain = world->scenario->plain,
                          .error_budget = error_budget,
                          .time_is_up = paired && runs[BASELINE] == world->scenario->runs[BASELINE],
                          .gate = GATE_TOTAL | GATE_FUNCTIONS | (paired ? GATE_WALL_TIME : 0),
                          .allow_trades = paired};
    struct judgement *judgement = judge(&evidence, &rules);
    evidence_free(&evidence);
    return judgement;
}

static void record(struct outcomes *outcomes, struct judgement *judgement, double truth)
{
    outcomes->count[judgement->outcome]++;
    outcomes->named +=
        judgement->outcome == REGRESSION && judgement->functions[0].function == SLOWED_FUNCTION;
    for (uint32_t i = 0; i < judgement->function_count; i++) {
        const struct finding *finding = &judgement->functions[i];
        outcomes->covered += finding->function == SLOWED_FUNCTION &&
                             finding->interval.low <= truth && truth <= finding->interval.high;
    }
    judgement_free(judgement);
}

struct outcomes simulate_ab(const struct scenario *scenario, unsigned trials)
{
    AUTO_FREE struct world *world = world_new(scenario);
    struct outcomes outcomes = {0};
    for (unsigned trial = 0; trial < trials; trial++) {
        world->clock = 0;
        struct schedule schedule = schedule_new((uint64_t)nrand48(world->random) << 16);
        struct judgement *judgement = NULL;
        while (!(judgement && judgement->clear) && schedule.pairs < scenario->runs[BASELINE]) {
            enum side leader = schedule_leader(&schedule);
            run_once(world, leader, schedule.pairs);
            run_once(world, leader == BASELINE ? CANDIDATE : BASELINE, schedule.pairs);
            uint32_t pairs = ++schedule.pairs;
            double error_budget = schedule_look(&schedule, pairs == scenario->runs[BASELINE]);
            if (error_budget > 0) {
                judgement_free(judgement);
                judgement = judge_runs(world, (uint32_t[]){pairs, pairs}, true, error_budget);
            }
        }
        outcomes.mean_pairs += (double)schedule.pairs / trials;
        if (judgement)
            record(&outcomes, judgement, scenario->slowdown);
    }
    return outcomes;
}

struct outcomes simulate_compare(const struct scenario *scenario, unsigned trials)
{
    AUTO_FREE struct world *world = world_new(scenario);
    struct outcomes outcomes = {0};
    for (unsigned trial = 0; trial < trials; trial++) {
        for (enum side side = BASELINE; side < SIDES; side++)
            for (uint32_t run = 0; run < scenario->runs[side]; run++)
                run_once(world, side, run);
        record(&outcomes, judge_runs(world, scenario->runs, false, 1), scenario->slowdown);
    }
    return outcomes;
}
