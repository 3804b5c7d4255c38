#include "plugins/compare/contrast.h"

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
static struct contrast unpaired(const struct average *a, const struct average *b)
{
    struct contrast contrast = {.value = {a->mean.key, b->mean.key}};
    const struct average *few = a->runs < b->runs ? a : b, *many = few == a ? b : a;
    double borrowed = few->runs < many->runs ? many->variance * many->runs / few->runs : 0;
    double variance = many->variance + fmax(few->variance, borrowed);
    if (borrowed > few->variance) {
        contrast.freedom = many->freedom;
    } else if (variance > 0) {
        double part = a->variance / variance;
        contrast.freedom = 1 / (part * part / a->freedom + (1 - part) * (1 - part) / b->freedom);
    }
    contrast.noise = sqrt(variance);
    return contrast;
}

struct contrast contrast_of(const struct series series[SIDES], bool paired)
{
    struct average pairs = {0};
    if (paired)
        pairs = average_of(&series[CANDIDATE], &series[BASELINE]);
    struct average sides[SIDES] = {pairs, pairs};
    struct contrast contrast;
    if (pairs.runs > 1) {
        contrast =
            (struct contrast){.value = {pairs.mean.baseline, pairs.mean.baseline + pairs.mean.key},
                              .noise = sqrt(pairs.variance),
                              .freedom = pairs.freedom};
    } else {
        sides[BASELINE] = average_of(&series[BASELINE], NULL);
        sides[CANDIDATE] = average_of(&series[CANDIDATE], NULL);
        contrast = unpaired(&sides[BASELINE], &sides[CANDIDATE]);
    }

    double level = (fabs(contrast.value[BASELINE]) + fabs(contrast.value[CANDIDATE])) / 2;
    double variance = 0;
    for (enum side side = BASELINE; side < SIDES; side++) {
        double runs = sides[side].runs;
        variance +=
            series[side].grain * level / runs * WEIGHT_OF_THEORY / (WEIGHT_OF_THEORY + runs - 1);
    }
    contrast.sampling = sqrt(variance);
    return contrast;
}

double contrast_margin(const struct contrast *contrast, double tail)
{
    double margin = 0;
    if (contrast->noise > 0)
        margin = contrast->noise * student_quantile(tail, contrast->freedom);
    if (contrast->sampling > 0)
        margin = fmax(margin, contrast->sampling * student_quantile(tail, INFINITY));
    return margin;
}

/* Both means are uncertain, so each takes half of the error, in opposite directions. */
static double change_if_off_by(const struct contrast *contrast, double error)
{
    const double *value = contrast->value;
    if (value[BASELINE] < 0 || value[CANDIDATE] < 0)
        return relative_change((double[]){value[BASELINE], value[CANDIDATE] + error});
    return relative_change(
        (double[]){fmax(value[BASELINE] - error / 2, 0), fmax(value[CANDIDATE] + error / 2, 0)});
}

struct interval contrast_interval(const struct contrast *contrast, double tail)
{
    double margin = contrast_margin(contrast, tail);
    return (struct interval){change_if_off_by(contrast, -margin),
                             change_if_off_by(contrast, margin)};
}

bool dwarfs(const struct series *large, const struct series *small, double factor, double gap)
{
    double least = NAN, most = NAN;
    for (uint32_t run = 0; run < large->runs; run++)
        least = fmin(least, large->values[run]);
    for (uint32_t run = 0; run < small->runs; run++)
        most = fmax(most, small->values[run]);
    double variance = fmax(large->grain, small->grain) * (least + factor * factor * most);
    return most >= 0 && least - factor * most > fmax(gap, SURE_DEVIATIONS * sqrt(variance));
}

double relative_change(const double value[SIDES])
{
    double delta = value[CANDIDATE] - value[BASELINE];
    if (delta == 0)
        return 0;
    return value[BASELINE] == 0 ? copysign(INFINITY, delta) : delta / fabs(value[BASELINE]);
}
