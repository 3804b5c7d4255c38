/* The run is cut into bins of time, and each bin is described by the shares of a few activities.
 * The phases are the partition of the bins that costs least: a phase costs the entropy of its
 * activities times its length, and each boundary a penalty. This is change-point detection by
 * optimal partitioning, with a multinomial model.
 *
 * Shares are used in place of amounts, so that a machine that gets busier begins no phase. */
#include "plugins/reports/phases.h"

#include <profmux/sdk/alloc.h>
#include <profmux/sdk/intern.h>

#include <math.h>

#define MOST_BINS 256
#define ACTIVITIES 48
#define OTHER (ACTIVITIES - 2) /* the activity that stands for all the small ones */
#define PAUSE (ACTIVITIES - 1) /* and that of a long time without samples */
#define LEAST_ACTIVITY_SHARE 0.01
#define LEAST_PAUSE_SHARE 0.03
#define LONG_PAUSE_SHARE 0.1 /* a pause this long is a phase, however noisy the rest is */
#define PAUSE_SHARE_OF_PHASE 0.8
#define LEAST_SAMPLES_MISSED_IN_PAUSE 12
/* In nats for each bin of the run. It lets through a phase of 2% of the run that has nothing in
 * common with the rest, or shares that shift by 30 points half way. */
#define LEAST_PENALTY 0.04
/* By chance alone, the best boundary gains about half a nat for each activity, and a few more. */
#define CHANCE_NATS 12

struct bins {
    double first_sec, width_sec;
    size_t count;
    double (*shares)[ACTIVITIES];
    bool in_long_pause[MOST_BINS];
    double samples; /* behind all of them; 0 if the metric is not sampled */
};

/* ---- Activities ----------------------------------------------------------------------------- */

/* What a stack counts as: the innermost of its functions that has a notable share with its callees,
 * or else its module. Most functions of a large program are too rare to tell phases apart. */
struct candidate {
    struct candidate_key {
        uint64_t function;
        const char *module;
    } key;
    double value;
    uint32_t activity;
};

/* By stack: its id in `candidates`. Yours to free. */
static uint32_t *find_candidates(const struct view *view, struct records *candidates)
{
    uint32_t stacks = pmx->result_count(view->result, PMX_STACKS), parent, frame;
    uint32_t *of_stack = xcalloc((size_t)stacks + 1, sizeof *of_stack);
    AUTO_FREE uint32_t *notable = xcalloc((size_t)stacks + 1, sizeof *notable);
    AUTO_FREE double *through = view_sums_through(view);
    of_stack[0] = records_intern(candidates, &(struct candidate_key){0});
    for (uint32_t id = 1; pmx->get_stack(view->result, id, &parent, &frame); id++) {
        uint32_t row = rollup_row_of_frame(view->rollup, frame);
        notable[id] = through[row] >= LEAST_ACTIVITY_SHARE * view->total ? row : notable[parent];
        struct candidate_key key = {notable[id], NULL};
        if (!notable[id])
            key.module = rollup_frame(view->rollup, row).module;
        of_stack[id] = records_intern(candidates, &key);
    }
    return of_stack;
}

static void number_largest(struct records *candidates)
{
    struct candidate *all = candidates->items;
    for (uint32_t i = 0; i < candidates->count; i++)
        all[i].activity = OTHER;
    for (uint32_t activity = 0; activity < OTHER; activity++) {
        struct candidate *largest = NULL;
        for (struct candidate *each = all; each < all + candidates->count; each++)
            if (each->activity == OTHER && (!largest || each->value > largest->value))
                largest = each;
        if (largest)
            largest->activity = activity;
    }
}

/* By stack. Yours to free. */
static uint32_t *find_activities(const struct view *view)
{
    struct records candidates = RECORDS(struct candidate, sizeof(struct candidate_key));
    uint32_t *of_stack = find_candidates(view, &candidates);
    struct candidate *all = candidates.items;
    struct pmx_sample sample = {.size = sizeof sample};
    for (uint32_t id = 1; pmx->get_sample(view->result, id, &sample); id++)
        if (sample.metric == view->metric)
            all[of_stack[sample.stack] - 1].value += sample.value;
    number_largest(&candidates);
    for (uint32_t id = 0, last = pmx->result_count(view->result, PMX_STACKS); id <= last; id++)
        of_stack[id] = all[of_stack[id] - 1].activity;
    records_free(&candidates);
    return of_stack;
}

/* ---- Bins ----------------------------------------------------------------------------------- */

static double sum_of(const double *shares)
{
    double sum = 0;
    for (size_t i = 0; i < ACTIVITIES; i++)
        sum += shares[i];
    return sum;
}

static void fill_bins(const struct view *view, struct bins *bins)
{
    AUTO_FREE uint32_t *activities = find_activities(view);
    struct pmx_sample slice = {.size = sizeof slice};
    for (uint32_t id = 1; pmx->get_slice(view->result, id, &slice); id++) {
        if (slice.metric != view->metric || !(slice.value > 0))
            continue;
        double place = (slice.from_sec - bins->first_sec) / bins->width_sec;
        size_t bin = (size_t)fmin(fmax(place, 0), (double)bins->count - 1);
        bins->shares[bin][activities[slice.stack]] += slice.value;
        bins->samples += (double)slice.count;
    }
    for (size_t bin = 0; bin < bins->count; bin++) {
        double sum = sum_of(bins->shares[bin]);
        for (size_t i = 0; i < ACTIVITIES && sum > 0; i++)
            bins->shares[bin][i] /= sum;
    }
}

/* A short gap is chance, or another program's turn on the CPU. It stays without weight. */
static void mark_pauses(struct bins *bins)
{
    double least_share = LEAST_PAUSE_SHARE;
    if (bins->samples > 0)
        least_share = fmax(least_share, LEAST_SAMPLES_MISSED_IN_PAUSE / bins->samples);
    for (size_t first = 0, end = 0; first < bins->count; first = ++end) {
        while (end < bins->count && sum_of(bins->shares[end]) == 0)
            end++;
        double share = (double)(end - first) / (double)bins->count;
        for (size_t bin = first; bin < end && share >= least_share; bin++) {
            bins->shares[bin][PAUSE] = 1;
            bins->in_long_pause[bin] = share >= LONG_PAUSE_SHARE;
        }
    }
}

/* ---- The partition -------------------------------------------------------------------------- */

static double x_log_x(double x)
{
    return x > 0 ? x * log(x) : 0;
}

static double boundary_penalty(const struct bins *bins)
{
    double activities = 0, weight = 0;
    for (size_t i = 0; i < ACTIVITIES; i++) {
        double sum = 0;
        for (size_t bin = 0; bin < bins->count; bin++)
            sum += bins->shares[bin][i];
        activities += sum > 0;
        weight += sum;
    }
    double by_chance = bins->samples > 0 ? (activities + CHANCE_NATS) / bins->samples : 0;
    return fmax(weight, 1) * fmax(LEAST_PENALTY, by_chance);
}

/* For each number of bins from the start: where the last phase of their best partition begins.
 * Yours to free. */
static size_t *partition(const struct bins *bins)
{
    double penalty = boundary_penalty(bins);
    size_t *last_begins = xcalloc(bins->count + 1, sizeof *last_begins);
    AUTO_FREE double *least_cost = xcalloc(bins->count + 1, sizeof *least_cost);
    for (size_t end = 1; end <= bins->count; end++) {
        double sums[ACTIVITIES] = {0}, terms[ACTIVITIES] = {0};
        least_cost[end] = INFINITY;
        for (size_t first = end; first--;) {
            if (bins->in_long_pause[first] != bins->in_long_pause[end - 1])
                break;
            for (size_t i = 0; i < ACTIVITIES; i++) {
                if (bins->shares[first][i] > 0) {
                    sums[i] += bins->shares[first][i];
                    terms[i] = x_log_x(sums[i]);
                }
            }
            double cost = least_cost[first] + x_log_x(sum_of(sums)) - sum_of(terms) + penalty;
            if (cost < least_cost[end]) {
                least_cost[end] = cost;
                last_begins[end] = first;
            }
        }
    }
    return last_begins;
}

/* A pause that did not become a phase must not divide the phase around it either. Tells whether
 * there was one. */
static bool forget_absorbed_pauses(struct bins *bins, const size_t *last_begins)
{
    bool found = false;
    for (size_t end = bins->count; end; end = last_begins[end]) {
        double paused = 0, weight = 0;
        for (size_t bin = last_begins[end]; bin < end; bin++) {
            paused += bins->shares[bin][PAUSE];
            weight += sum_of(bins->shares[bin]);
        }
        if (paused == 0 || paused >= PAUSE_SHARE_OF_PHASE * weight)
            continue;
        found = true;
        for (size_t bin = last_begins[end]; bin < end; bin++)
            bins->shares[bin][PAUSE] = 0;
    }
    return found;
}

struct period *find_phases(const struct view *view, struct period whole, double slice_sec,
                           size_t *count)
{
    /* A bin is a whole number of the result's slices. */
    struct bins bins = {.first_sec = floor(whole.from_sec / slice_sec) * slice_sec};
    double slices = fmax(ceil((whole.to_sec - bins.first_sec) / slice_sec), 1);
    double slices_per_bin = ceil(slices / MOST_BINS);
    bins.width_sec = slices_per_bin * slice_sec;
    bins.count = (size_t)fmin(ceil(slices / slices_per_bin), MOST_BINS);
    bins.shares = xcalloc(bins.count, sizeof *bins.shares);
    fill_bins(view, &bins);
    mark_pauses(&bins);
    AUTO_FREE size_t *last_begins = partition(&bins);
    while (forget_absorbed_pauses(&bins, last_begins)) {
        free(last_begins);
        last_begins = partition(&bins);
    }
    free(bins.shares);

    *count = 0;
    for (size_t end = bins.count; end; end = last_begins[end])
        ++*count;
    struct period *phases = xcalloc(*count, sizeof *phases);
    for (size_t end = bins.count, i = *count; end; end = last_begins[end]) {
        double from_sec = bins.first_sec + (double)last_begins[end] * bins.width_sec;
        double to_sec = bins.first_sec + (double)end * bins.width_sec;
        phases[--i] = (struct period){fmax(from_sec, whole.from_sec), fmin(to_sec, whole.to_sec)};
    }
    return phases;
}
