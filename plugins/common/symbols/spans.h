/* Address ranges that may nest, and the innermost one around an address. Starts as {0}. */
#ifndef COMMON_SYMBOLS_SPANS_H
#define COMMON_SYMBOLS_SPANS_H

#include <stddef.h>
#include <stdint.h>

struct span {
    uint64_t start, end;
    uint64_t reach; /* the highest end up to here */
    uint32_t item;  /* the owner's */
    uint32_t rank;  /* of those that start together, the highest wins */
};

struct spans {
    struct span *items;
    size_t count, capacity;
};

void spans_add(struct spans *spans, uint64_t start, uint64_t end, uint32_t item, uint32_t rank);
void spans_sort(struct spans *spans); /* after adding, and before asking */
const struct span *spans_around(const struct spans *spans, uint64_t address); /* or NULL */
const struct span *spans_before(const struct spans *spans, uint64_t address); /* or at; or NULL */
void spans_free(struct spans *spans);

/* The place of the first of the sorted addresses that is not below `address`. */
size_t first_at_or_above(const uint64_t *addresses, size_t count, uint64_t address);

#endif
