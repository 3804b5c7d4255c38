#include "plugins/compare/difference.h"

#include "plugins/compare/student.h"

#include <math.h>

/* A few runs can agree by luck, above all on small whole numbers of samples. So the sampling error
 * that theory predicts has the weight of this many runs beside the observed spread. Its weight must
 * fade, as a timer that samples a steady loop is far more exact than theory's random draws. */
#define WEIGHT_OF_THEORY 2
#define SURE_DEVIATIONS 4

struct run {
    double key; /* what is averaged: one side's value, or a pair's difference */
    double baseline;
};

struct average {
    struct run mean;
    double variance, freedom; /* of mean.key */
    uint32_t runs;
};

static int by_key(const void *left, const void *right)
{
    const struct run *a = left, *b = right;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return (a->baseline > b->baseline) - (a->baseline < b->baseline);
}

double series_mean(const struct series *series)
{
    double sum = 0, count = 0;
    for (uint32_t i = 0; i < series->runs; i++) {
        if (!isnan(series->values[i])) {
            sum += series->values[i];
            count++;
        }
    }
    return count > 0 ? sum / count : NAN;
}

double series_median(const struct series *series)
{
    AUTO_FREE struct run *runs = xcalloc(series->runs, sizeof *runs);
    uint32_t count = 0;
    for (uint32_t i = 0; i < series->runs; i++)
        if (!isnan(series->values[i]))
            runs[count++].key = series->values[i];
    qsort(runs, count, sizeof *runs, by_key);
    return count ? (runs[(count - 1) / 2].key + runs[count / 2].key) / 2 : NAN;
}

/* Approaches a fifth. Trimming fewer than 11 runs would let a machine with two speeds look calm. */
static uint32_t trimmed_at_each_end(uint32_t runs)
{
    return runs > 6 ? (runs - 6) / 5 : 0;
}

/* The trimmed mean, with its variance from the winsorised runs (Tukey and McLaughlin; Yuen). */
static struct average trimmed_average(struct run *runs, uint32_t count)
{
    qsort(runs, count, sizeof *runs, by_key);
    uint32_t cut = trimmed_at_each_end(count);
    double kept = count - 2 * cut;
    struct average average = {.freedom = kept - 1, .runs = count};
    if (!count)
        return average;
    for (uint32_t i = cut; i < count - cut; i++) {
        average.mean.key += runs[i].key / kept;
        average.mean.baseline += runs[i].baseline / kept;
    }
    double least = runs[cut].key, most = runs[count - 1 - cut].key;
    double centre = (average.mean.key * kept + (least + most) * cut) / count;
    for (uint32_t i = 0; i < count && kept > 1; i++) {
        double off = fmin(fmax(runs[i].key, least), most) - centre;
        average.variance += off * off / (kept * (kept - 1));
    }
    return average;
}

/* Of `series`, or with `baseline` of its differences from that. */
static struct average average_of(const struct series *series, const struct series *baseline)
{
    AUTO_FREE struct run *runs = xcalloc(series->runs, sizeof *runs);
    uint32_t count = 0;
    for (uint32_t i = 0; i < series->runs; i++) {
        double before = baseline ? baseline->values[i] : 0;
        if (!isnan(series->values[i] - before))
            runs[count++] = (struct run){series->values[i] - before, before};
    }
    return trimmed_average(runs, count);
}

/* Welch's, except that the side with fewer runs is taken to vary at least as much as the other:
 * one run shows no spread, and two or three often agree by luck. */
static struct difference unpaired(const struct average *a, const struct average *b)
{
    struct difference difference = {.value = {a->mean.key, b->mean.key}};
    const struct average *few = a->runs < b->runs ? a : b, *many = few == a ? b : a;
    double borrowed = few->runs < many->runs ? many->variance * many->runs / few->runs : 0;
    double variance = many->variance + fmax(few->variance, borrowed);
    if (borrowed > few->variance) {
        difference.freedom = many->freedom;
    } else if (variance > 0) {
        double part = a->variance / variance;
        difference.freedom = 1 / (part * part / a->freedom + (1 - part) * (1 - part) / b->freedom);
    }
    difference.noise = sqrt(variance);
    return difference;
}

struct difference difference_of(const struct series series[SIDES], bool paired)
{
    struct average pairs = {0};
    if (paired)
        pairs = average_of(&series[CANDIDATE], &series[BASELINE]);
    struct average sides[SIDES] = {pairs, pairs};
    struct difference difference;
    if (pairs.runs > 1) {
        difference = (struct difference){
            .value = {pairs.mean.baseline, pairs.mean.baseline + pairs.mean.key},
            .noise = sqrt(pairs.variance),
            .freedom = pairs.freedom};
    } else {
        sides[BASELINE] = average_of(&series[BASELINE], NULL);
        sides[CANDIDATE] = average_of(&series[CANDIDATE], NULL);
        difference = unpaired(&sides[BASELINE], &sides[CANDIDATE]);
    }

    double level = (fabs(difference.value[BASELINE]) + fabs(difference.value[CANDIDATE])) / 2;
    double variance = 0;
    for (enum side side = BASELINE; side < SIDES; side++) {
        double runs = sides[side].runs;
        variance += series[side].sample_value * level / runs * WEIGHT_OF_THEORY /
                    (WEIGHT_OF_THEORY + runs - 1);
    }
    difference.sampling = sqrt(variance);
    return difference;
}

double difference_margin(const struct difference *difference, double tail)
{
    double margin = 0;
    if (difference->noise > 0)
        margin = difference->noise * student_quantile(tail, difference->freedom);
    if (difference->sampling > 0)
        margin = fmax(margin, difference->sampling * student_quantile(tail, INFINITY));
    return margin;
}

/* Both means are uncertain, so each takes half of the error, in opposite directions. */
static double change_if_off_by(const struct difference *difference, double error)
{
    const double *value = difference->value;
    if (value[BASELINE] < 0 || value[CANDIDATE] < 0)
        return relative_change((double[]){value[BASELINE], value[CANDIDATE] + error});
    return relative_change(
        (double[]){fmax(value[BASELINE] - error / 2, 0), fmax(value[CANDIDATE] + error / 2, 0)});
}

struct interval difference_interval(const struct difference *difference, double tail)
{
    double margin = difference_margin(difference, tail);
    return (struct interval){change_if_off_by(difference, -margin),
                             change_if_off_by(difference, margin)};
}

bool dwarfs(const struct series *large, const struct series *small, double factor, double gap)
{
    double least = NAN, most = NAN;
    for (uint32_t run = 0; run < large->runs; run++)
        least = fmin(least, large->values[run]);
    for (uint32_t run = 0; run < small->runs; run++)
        most = fmax(most, small->values[run]);
    double variance =
        fmax(large->sample_value, small->sample_value) * (least + factor * factor * most);
    return most >= 0 && least - factor * most > fmax(gap, SURE_DEVIATIONS * sqrt(variance));
}

double relative_change(const double value[SIDES])
{
    double delta = value[CANDIDATE] - value[BASELINE];
    if (delta == 0)
        return 0;
    return value[BASELINE] == 0 ? copysign(INFINITY, delta) : delta / fabs(value[BASELINE]);
}
