/* Steps are found by binary segmentation. Then steps in one direction are replaced by a ramp, where
 * that explains them better. All of it works on a logarithmic scale, as noise grows with a value.
 */
#include "plugins/compare/change_points.h"

#include "plugins/compare/difference.h"
#include "plugins/compare/student.h"

#include <math.h>
#include <string.h>

#define FALSE_CHANGE_RATE 0.003 /* of a flat series */
#define LEAST_CHANGE 0.005
#define LEAST_NOISE 0.001
#define OUTLIER_DEVIATIONS 3.5
#define MEDIAN_OF_NORMAL_SIZES 0.6745
#define SHORTEST_RAMP 4
#define COST_OF_A_PARAMETER 8 /* in variances; a step has two and a ramp three */

struct search {
    size_t count;
    double *scaled;
    double *sums, *moments; /* of the first i scaled values, and of each times its index */
    double noise, critical_t;
    size_t *edges; /* 0, where each later level begins, and `count` */
    size_t edge_count;
};

/* ---- Noise ---------------------------------------------------------------------------------- */

/* From the gaps between neighbours, which neither a few steps nor a drift disturb. */
static void estimate_noise(struct search *search, double least_noise)
{
    AUTO_FREE double *gaps = xcalloc(search->count, sizeof *gaps);
    uint32_t gap_count = (uint32_t)search->count - 1;
    for (uint32_t i = 0; i < gap_count; i++)
        gaps[i] = fabs(search->scaled[i + 1] - search->scaled[i]);
    double median = series_median(&(struct series){.values = gaps, .runs = gap_count});
    double limit = OUTLIER_DEVIATIONS * fmax(median / MEDIAN_OF_NORMAL_SIZES, least_noise);
    double squares = 0, kept = 0;
    for (uint32_t i = 0; i < gap_count; i++) {
        if (gaps[i] <= limit) {
            squares += gaps[i] * gaps[i];
            kept++;
        }
    }
    search->noise = fmax(sqrt(squares / kept / 2), least_noise);
    /* Neighbouring gaps share a value, so each is worth about half a degree of freedom. */
    double places = (double)(search->count - 2 * POINTS_OF_A_LEVEL + 1);
    search->critical_t = student_quantile(FALSE_CHANGE_RATE / 2 / places, fmax(0.6 * kept, 1));
}

/* Hampel's filter: a value far from the median of the five around it is replaced by that. */
static void set_outliers_aside(struct search *search, bool *outlying)
{
    size_t width = 2 * POINTS_OF_A_LEVEL - 1;
    AUTO_FREE double *raw = xcalloc(search->count, sizeof *raw);
    memcpy(raw, search->scaled, search->count * sizeof *raw);
    for (size_t i = 0; i < search->count; i++) {
        size_t first = i > width / 2 ? i - width / 2 : 0;
        if (first + width > search->count)
            first = search->count - width;
        double median =
            series_median(&(struct series){.values = raw + first, .runs = (uint32_t)width});
        outlying[i] = fabs(raw[i] - median) > OUTLIER_DEVIATIONS * search->noise;
        if (outlying[i])
            search->scaled[i] = median;
    }
}

/* ---- Steps ---------------------------------------------------------------------------------- */

static double mean_of(const struct search *search, size_t from, size_t to)
{
    return (search->sums[to] - search->sums[from]) / (double)(to - from);
}

static double step_size(const struct search *search, size_t from, size_t at, size_t to)
{
    return mean_of(search, at, to) - mean_of(search, from, at);
}

static double step_t(const struct search *search, size_t from, size_t at, size_t to)
{
    double error = search->noise * sqrt(1 / (double)(at - from) + 1 / (double)(to - at));
    return fabs(step_size(search, from, at, to)) / error;
}

/* Where the best step begins, or 0 if none stands out from the noise. */
static size_t find_step(const struct search *search, size_t from, size_t to)
{
    size_t best = 0;
    double best_t = search->critical_t;
    for (size_t at = from + POINTS_OF_A_LEVEL; at + POINTS_OF_A_LEVEL <= to; at++) {
        double t = step_t(search, from, at, to);
        if (t > best_t) {
            best = at;
            best_t = t;
        }
    }
    return best;
}

static void split(struct search *search, size_t from, size_t to)
{
    size_t at = find_step(search, from, to);
    if (!at)
        return;
    split(search, from, at);
    search->edges[search->edge_count++] = at;
    split(search, at, to);
}

/* An early split was placed among other steps: each is sought again between its neighbours. */
static void find_steps(struct search *search)
{
    search->edges[search->edge_count++] = 0;
    split(search, 0, search->count);
    search->edges[search->edge_count++] = search->count;
    size_t kept = 1;
    for (size_t i = 1; i + 1 < search->edge_count; i++) {
        size_t at = find_step(search, search->edges[kept - 1], search->edges[i + 1]);
        if (at)
            search->edges[kept++] = at;
    }
    search->edges[kept++] = search->count;
    search->edge_count = kept;
}

/* ---- Ramps ---------------------------------------------------------------------------------- */

/* A least-squares fit of `before` + `rise` * x, where x climbs from 0 to 1 along the change. */
struct fit {
    struct change_point change;
    double before, rise;
    double explained; /* the sum of squares that it takes from a flat line's */
};

static struct fit fit_change(const struct search *search, struct change_point change)
{
    size_t start = change.last_old, end = change.first_new;
    double width = (double)(end - start), after = (double)(change.to - end);
    double count = (double)(change.to - change.from),
           mean = mean_of(search, change.from, change.to);
    double sum_x = (width - 1) / 2 + after;
    double sum_xx = (width - 1) * (2 * width - 1) / (6 * width) + after;
    double on_ramp = search->moments[end] - search->moments[start] -
                     (double)start * (search->sums[end] - search->sums[start]);
    double sum_xy = on_ramp / width + search->sums[change.to] - search->sums[end];
    double covariance = sum_xy - sum_x * mean, rise = covariance / (sum_xx - sum_x * sum_x / count);
    return (struct fit){change, mean - rise * sum_x / count, rise, rise * covariance};
}

static struct fit best_ramp(const struct search *search, size_t from, size_t to)
{
    struct fit best = {.explained = -INFINITY};
    for (size_t start = from; start < to; start++) {
        for (size_t end = start + SHORTEST_RAMP; end < to; end++) {
            struct fit fit = fit_change(search, (struct change_point){start, end, from, to});
            if (fit.explained > best.explained)
                best = fit;
        }
    }
    return best;
}

static double size_at_edge(const struct search *search, size_t edge)
{
    return step_size(search, search->edges[edge - 1], search->edges[edge], search->edges[edge + 1]);
}

static void add_change(struct trend *trend, const struct fit *fit)
{
    const struct change_point *change = &fit->change;
    double width = (double)(change->first_new - change->last_old);
    /* The values before it may belong to the previous change's ramp. */
    for (size_t i = trend->change_count ? change->last_old : change->from; i < change->to; i++) {
        double climbed = fmin(fmax(((double)i - (double)change->last_old) / width, 0), 1);
        trend->levels[i] = fit->before + fit->rise * climbed;
    }
    if (fabs(fit->rise) >= LEAST_CHANGE)
        trend->changes[trend->change_count++] = *change;
}

/* Adds the steps at the edges from `first` to `last`, which go one way, or ramps in their place. */
static void add_changes(const struct search *search, size_t first, size_t last, struct trend *trend)
{
    if (first > last)
        return;
    const size_t *edges = search->edges;
    size_t from = edges[first - 1], to = edges[last + 1], largest = first;
    double by_steps = 0, mean = mean_of(search, from, to);
    for (size_t edge = first - 1; edge <= last; edge++) {
        double off = mean_of(search, edges[edge], edges[edge + 1]) - mean;
        by_steps += off * off * (double)(edges[edge + 1] - edges[edge]);
        if (edge >= first && fabs(size_at_edge(search, edge)) > fabs(size_at_edge(search, largest)))
            largest = edge;
    }
    double cost = COST_OF_A_PARAMETER * search->noise * search->noise;
    struct fit ramp = best_ramp(search, from, to);
    if (ramp.explained - 3 * cost > by_steps - 2 * cost * (double)(last - first + 1)) {
        add_change(trend, &ramp);
        return;
    }
    struct fit step =
        fit_change(search, (struct change_point){edges[largest] - 1, edges[largest],
                                                 edges[largest - 1], edges[largest + 1]});
    add_changes(search, first, largest - 1, trend);
    add_change(trend, &step);
    add_changes(search, largest + 1, last, trend);
}

/* ---- The trend ------------------------------------------------------------------------------ */

static void add_up(struct search *search)
{
    for (size_t i = 0; i < search->count; i++) {
        search->sums[i + 1] = search->sums[i] + search->scaled[i];
        search->moments[i + 1] = search->moments[i] + (double)i * search->scaled[i];
    }
}

static void search_trend(struct search *search, double least_noise, struct trend *trend)
{
    if (search->count >= 2 * (size_t)POINTS_OF_A_LEVEL) {
        estimate_noise(search, least_noise);
        set_outliers_aside(search, trend->outlying);
    }
    add_up(search);
    find_steps(search);
    for (size_t i = 0; i < search->count; i++)
        trend->levels[i] = mean_of(search, 0, search->edges[1]);
    for (size_t first = 1, last; first + 1 < search->edge_count; first = last + 1) {
        for (last = first; last + 2 < search->edge_count; last++)
            if ((size_at_edge(search, last + 1) > 0) != (size_at_edge(search, first) > 0))
                break;
        add_changes(search, first, last, trend);
    }
}

struct trend find_trend(const double *values, size_t count, double resolution)
{
    /* asinh is the logarithm, but for values near 0, such as those of a function that is gone. */
    double largest = 0;
    for (size_t i = 0; i < count; i++)
        largest = fmax(largest, fabs(values[i]));
    double near_zero = largest > 0 ? fmax(largest / 1000, 10 * resolution) : 1;
    struct search search = {.count = count,
                            .scaled = xcalloc(count, sizeof(double)),
                            .sums = xcalloc(count + 1, sizeof(double)),
                            .moments = xcalloc(count + 1, sizeof(double)),
                            .edges = xcalloc(count + 2, sizeof(size_t))};
    for (size_t i = 0; i < count; i++)
        search.scaled[i] = asinh(values[i] / near_zero);

    struct trend trend = {.changes = xcalloc(count, sizeof *trend.changes),
                          .levels = xcalloc(count, sizeof *trend.levels),
                          .outlying = xcalloc(count, sizeof *trend.outlying)};
    search_trend(&search, fmax(LEAST_NOISE, resolution / hypot(largest, near_zero) / 2), &trend);
    for (size_t i = 0; i < count; i++)
        trend.levels[i] = sinh(trend.levels[i]) * near_zero;
    free(search.scaled);
    free(search.sums);
    free(search.moments);
    free(search.edges);
    return trend;
}

void trend_free(struct trend *trend)
{
    free(trend->changes);
    free(trend->levels);
    free(trend->outlying);
}
