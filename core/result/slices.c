#include "core/result/slices.h"

#include "core/base/sized.h"
#include <profmux/sdk/alloc.h>

#include <math.h>

/* A profile of many stacks gets fewer slices, which still place a moment within 1.6% of the run. */
#define MOST_SLICES_WHEN_CROWDED 128
#define CROWDED_RECORDS 16384

static void add_part(struct records *slices, struct slice part)
{
    struct slice *slice = records_at(slices, records_intern(slices, &part));
    slice->value += part.value;
    slice->count += part.count;
}

static void double_width(pmx_result *result)
{
    struct records wider = RECORDS(struct slice, result->slices.key_size);
    for (uint32_t id = 1; id <= result->slices.count; id++) {
        struct slice slice = *(struct slice *)records_at(&result->slices, id);
        slice.number /= 2;
        add_part(&wider, slice);
    }
    records_free(&result->slices);
    result->slices = wider;
    result->slice_sec *= 2;
}

static void widen_to_hold(pmx_result *result, double end_sec)
{
    int most = result->slices.count > CROWDED_RECORDS ? MOST_SLICES_WHEN_CROWDED : MOST_SLICES;
    result->end_sec = fmax(result->end_sec, end_sec);
    while (result->end_sec > most * result->slice_sec)
        double_width(result);
}

void slices_add(pmx_result *result, uint32_t sample, const struct pmx_sample *added)
{
    widen_to_hold(result, added->to_sec);
    double from = fmax(added->from_sec, 0) / result->slice_sec,
           to = added->to_sec / result->slice_sec;
    struct slice rest = {sample, (uint32_t)from, added->value, added->count};
    /* Each slice but the last takes its share of what is left, so that the parts add up. */
    for (; rest.number + 1 < to; from = ++rest.number) {
        double share = (rest.number + 1 - from) / (to - from);
        struct slice part = {sample, rest.number, rest.value * share,
                             (uint64_t)fmin(round((double)rest.count * share), (double)INT64_MAX)};
        add_part(&result->slices, part);
        rest.value -= part.value;
        rest.count -= part.count;
    }
    add_part(&result->slices, rest);
}

void slices_merge(pmx_result *into, const pmx_result *from, uint32_t offset)
{
    while (into->slice_sec < from->slice_sec)
        double_width(into);
    widen_to_hold(into, from->end_sec);
    for (uint32_t id = 1; id <= from->slices.count; id++) {
        struct slice slice = *(struct slice *)records_at(&from->slices, id);
        slice.sample += offset;
        slice.number = (uint32_t)(slice.number * from->slice_sec / into->slice_sec);
        add_part(&into->slices, slice);
    }
}

static int by_sample_and_time(const void *left, const void *right)
{
    const struct slice *a = left, *b = right;
    if (a->sample != b->sample)
        return a->sample < b->sample ? -1 : 1;
    return (a->number > b->number) - (a->number < b->number);
}

void slices_sort(pmx_result *result)
{
    struct records *slices = &result->slices;
    if (slices->count)
        qsort(slices->items, slices->count, slices->item_size, by_sample_and_time);
    records_rearranged(slices, slices->count);
}

int32_t result_get_slice(const pmx_result *result, uint32_t id, struct pmx_sample *out)
{
    if (!id || id > result->slices.count)
        return 0;
    const struct slice *slice = records_at(&result->slices, id);
    struct pmx_sample whole = {.size = sizeof whole};
    result_get_sample(result, slice->sample, &whole);
    whole.value = slice->value;
    whole.count = slice->count;
    whole.from_sec = slice->number * result->slice_sec;
    whole.to_sec = whole.from_sec + result->slice_sec;
    sized_write(out, &whole, sizeof whole);
    return 1;
}

/* How much of a slice lies between the two times. The last one ends with the run. */
static double share_within(const pmx_result *result, uint32_t number, double from, double to)
{
    double start = number * result->slice_sec;
    double end = fmin(start + result->slice_sec, result->end_sec);
    if (start >= from && end <= to)
        return 1;
    return end > start ? fmax(fmin(end, to) - fmax(start, from), 0) / (end - start) : 0;
}

/* Cuts the slices down to that time, and makes each sample the sum of its slices. */
static void narrow_time(pmx_result *result, double from_sec, double to_sec, bool *present)
{
    struct sample *samples = result->samples.items;
    struct slice *slices = result->slices.items;
    for (uint32_t i = 0; i < result->samples.count; i++)
        samples[i] = (struct sample){samples[i].stack, samples[i].labels, samples[i].metric, 0, 0};
    uint32_t kept = 0;
    double uncounted = 0; /* the fraction of a count that rounding has left over so far */
    for (uint32_t i = 0; i < result->slices.count; i++) {
        struct slice slice = slices[i];
        double share = share_within(result, slice.number, from_sec, to_sec);
        if (share == 0)
            continue;
        uncounted += (double)slice.count * share;
        slice.count = (uint64_t)fmin(uncounted, (double)INT64_MAX);
        uncounted -= (double)slice.count;
        slice.value *= share;
        samples[slice.sample - 1].value += slice.value;
        samples[slice.sample - 1].count += slice.count;
        present[slice.sample - 1] = true;
        slices[kept++] = slice;
    }
    records_rearranged(&result->slices, kept);
}

void result_narrow(pmx_result *result, double from_sec, double to_sec,
                   int32_t (*keep)(void *data, uint32_t *stack, uint32_t labels), void *data)
{
    bool by_time = from_sec != 0 || to_sec != 0;
    AUTO_FREE bool *in_time = xcalloc(result->samples.count, sizeof *in_time);
    if (by_time)
        narrow_time(result, from_sec, to_sec, in_time);

    AUTO_FREE uint32_t *new_ids = xcalloc(result->samples.count, sizeof *new_ids);
    struct sample *samples = result->samples.items;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < result->samples.count; i++) {
        struct sample sample = samples[i];
        if ((by_time && !in_time[i]) || (keep && !keep(data, &sample.stack, sample.labels)) ||
            sample.stack > result->stacks.count)
            continue;
        samples[kept] = sample;
        new_ids[i] = ++kept;
    }
    records_rearranged(&result->samples, kept);

    struct slice *slices = result->slices.items;
    kept = 0;
    for (uint32_t i = 0; i < result->slices.count; i++)
        if ((slices[i].sample = new_ids[slices[i].sample - 1]))
            slices[kept++] = slices[i];
    records_rearranged(&result->slices, kept);
}
