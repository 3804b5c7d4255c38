#include "plugins/common/symbols/spans.h"

#include <profmux/sdk/alloc.h>

void spans_add(struct spans *spans, uint64_t start, uint64_t end, uint32_t item, uint32_t rank)
{
    GROW(spans->items, spans->capacity, spans->count + 1);
    spans->items[spans->count++] = (struct span){start, end, end, item, rank};
}

static int compare_spans(const void *left, const void *right)
{
    const struct span *a = left, *b = right;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    return (a->item < b->item) - (a->item > b->item);
}

void spans_sort(struct spans *spans)
{
    if (spans->count)
        qsort(spans->items, spans->count, sizeof *spans->items, compare_spans);
    for (size_t i = 1; i < spans->count; i++)
        if (spans->items[i].reach < spans->items[i - 1].reach)
            spans->items[i].reach = spans->items[i - 1].reach;
}

const struct span *spans_before(const struct spans *spans, uint64_t address)
{
    size_t low = 0;
    for (size_t high = spans->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (spans->items[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &spans->items[low - 1] : NULL;
}

const struct span *spans_around(const struct spans *spans, uint64_t address)
{
    const struct span *span = spans_before(spans, address);
    if (!span || span->reach <= address)
        return NULL;
    while (span->end <= address)
        span--;
    return span;
}

void spans_free(struct spans *spans)
{
    free(spans->items);
    *spans = (struct spans){0};
}

size_t first_at_or_above(const uint64_t *addresses, size_t count, uint64_t address)
{
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (addresses[middle] < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
