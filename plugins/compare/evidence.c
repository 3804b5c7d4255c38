#include "plugins/compare/evidence.h"

#include <math.h>

#define AMPLE_SAMPLES 12

/* Each function has a list of these, since most are missing from most runs. */
struct entry {
    double value;
    uint32_t previous;
    uint16_t run, part;
};
_Static_assert(MAX_RUNS <= UINT16_MAX, "a run's number must fit an entry");

struct evidence evidence_new(uint32_t functions, uint32_t baseline_runs, uint32_t candidate_runs)
{
    struct evidence evidence = {.functions = functions,
                                .adds_up = true,
                                .side = {{.runs = baseline_runs}, {.runs = candidate_runs}}};
    for (struct ledger *ledger = evidence.side; ledger < evidence.side + SIDES; ledger++) {
        ledger->tallies = xcalloc((size_t)functions + 1, sizeof *ledger->tallies);
        ledger->run_totals = xcalloc(ledger->runs, sizeof *ledger->run_totals);
    }
    return evidence;
}

void evidence_free(struct evidence *evidence)
{
    for (struct ledger *ledger = evidence->side; ledger < evidence->side + SIDES; ledger++) {
        free(ledger->tallies);
        free(ledger->run_totals);
        free(ledger->entries);
    }
    for (enum resource resource = WALL_TIME; resource < RESOURCES; resource++)
        for (enum side side = BASELINE; side < SIDES; side++)
            free(evidence->resources[resource][side].values);
    *evidence = (struct evidence){0};
}

void evidence_add(struct evidence *evidence, enum side side, uint32_t function, uint32_t run,
                  enum part part, double value, double samples)
{
    struct ledger *ledger = &evidence->side[side];
    ledger->run_totals[run][part] += value;
    ledger->tallies[0].sum[part] += value;
    ledger->tallies[0].samples[part] += samples;
    if (!function)
        return;
    struct tally *tally = &ledger->tallies[function];
    tally->sum[part] += value;
    tally->samples[part] += samples;
    if (part == SIZE)
        return;
    GROW(ledger->entries, ledger->entry_capacity, ledger->entry_count + 1);
    ledger->entries[ledger->entry_count++] = (struct entry){value, tally->last_entry, run, part};
    tally->last_entry = ledger->entry_count;
}

bool evidence_has(const struct evidence *evidence, enum side side, uint32_t function)
{
    return evidence->side[side].tallies[function].sum[evidence->adds_up ? TOP : BOTTOM] != 0;
}

bool evidence_has_resource(const struct evidence *evidence, enum resource resource)
{
    return evidence->resources[resource][BASELINE].runs &&
           evidence->resources[resource][CANDIDATE].runs;
}

bool evidence_is_ample(const struct evidence *evidence, uint32_t function)
{
    double samples = fmax(evidence->side[BASELINE].tallies[function].samples[TOP],
                          evidence->side[CANDIDATE].tallies[function].samples[TOP]);
    return samples == 0 || samples >= AMPLE_SAMPLES; /* 0: its value was not sampled */
}

bool evidence_is_sampled(const struct evidence *evidence)
{
    return evidence->side[BASELINE].tallies[0].samples[TOP] > 0 ||
           evidence->side[CANDIDATE].tallies[0].samples[TOP] > 0;
}

static bool same_parts(const double *a, const double *b)
{
    return a[TOP] == b[TOP] && a[BOTTOM] == b[BOTTOM];
}

bool evidence_is_mirrored(const struct evidence *evidence)
{
    const struct ledger *a = &evidence->side[BASELINE], *b = &evidence->side[CANDIDATE];
    bool mirrored = a->runs == b->runs;
    for (uint32_t run = 0; mirrored && run < a->runs; run++)
        mirrored = same_parts(a->run_totals[run], b->run_totals[run]);
    for (uint32_t function = 1; mirrored && function <= evidence->functions; function++)
        mirrored = same_parts(a->tallies[function].sum, b->tallies[function].sum);
    return mirrored;
}

static double value_of(const struct evidence *evidence, const double *parts, uint32_t runs)
{
    double bottom = evidence->adds_up ? runs : parts[BOTTOM];
    return bottom == 0 ? NAN : parts[TOP] / bottom;
}

static double measured(const struct evidence *evidence, enum side side, uint32_t function)
{
    const struct ledger *ledger = &evidence->side[side];
    return value_of(evidence, ledger->tallies[function].sum, ledger->runs);
}

/* What turns a total into the baseline's. */
static double scale_from(const struct evidence *evidence, double total)
{
    return total == 0 ? 1 : measured(evidence, BASELINE, 0) / total;
}

double evidence_scale(const struct evidence *evidence)
{
    return scale_from(evidence, measured(evidence, CANDIDATE, 0));
}

double evidence_value(const struct evidence *evidence, enum side side, uint32_t function)
{
    bool scaled = evidence->by_shares && function && side == CANDIDATE;
    return measured(evidence, side, function) * (scaled ? evidence_scale(evidence) : 1);
}

double evidence_share(const struct evidence *evidence, uint32_t function)
{
    enum part part = evidence->adds_up ? TOP : SIZE;
    double share = 0;
    for (enum side side = BASELINE; side < SIDES; side++) {
        const struct tally *tallies = evidence->side[side].tallies;
        double whole = tallies[0].sum[part];
        if (evidence_has(evidence, side, function))
            share = fmax(share, whole == 0 ? 1 : fabs(tallies[function].sum[part] / whole));
    }
    return fmin(share, 1);
}

double evidence_unmatched(const struct evidence *evidence, enum side side)
{
    double share = 0;
    for (uint32_t function = 1; function <= evidence->functions; function++)
        if (!evidence_has(evidence, side == BASELINE ? CANDIDATE : BASELINE, function))
            share += evidence_share(evidence, function);
    return fmin(share, 1);
}

/* A value from n samples has a relative variance of 1/n, and those of a ratio's parts add. */
static double sample_value_of(const struct evidence *evidence, enum side side, uint32_t function)
{
    const struct ledger *ledger = &evidence->side[side];
    double relative_variance = 0;
    for (enum part part = TOP; part <= BOTTOM; part++)
        if (ledger->tallies[function].samples[part] > 0)
            relative_variance += ledger->runs / ledger->tallies[function].samples[part];
    return fabs(evidence_value(evidence, side, function)) * relative_variance;
}

struct series evidence_series(const struct evidence *evidence, enum side side, uint32_t function)
{
    const struct ledger *ledger = &evidence->side[side];
    AUTO_FREE double(*parts)[PARTS] = xcalloc(ledger->runs, sizeof *parts);
    for (uint32_t id = ledger->tallies[function].last_entry; id;) {
        const struct entry *entry = &ledger->entries[id - 1];
        parts[entry->run][entry->part] += entry->value;
        id = entry->previous;
    }
    double *values = xcalloc(ledger->runs, sizeof *values);
    for (uint32_t run = 0; run < ledger->runs; run++) {
        double total = value_of(evidence, ledger->run_totals[run], 1);
        double scale = evidence->by_shares ? scale_from(evidence, total) : 1;
        values[run] = function ? value_of(evidence, parts[run], 1) * scale : total;
    }
    return (struct series){values, ledger->runs, sample_value_of(evidence, side, function)};
}
