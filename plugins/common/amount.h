/* Numbers as people read them. The page of `export` does the same in the browser. */
#ifndef COMMON_AMOUNT_H
#define COMMON_AMOUNT_H

#include <profmux/sdk/buf.h>

struct scaled_unit {
    const char *symbol; /* "ms", "MiB"; "" for a plain count */
    double size;        /* in the unit that it came from */
};

/* The multiple of `unit` (which may be NULL) that suits an amount of that size. */
struct scaled_unit scale_unit(const char *unit, double amount);
/* Such as "12.3 ms" or "1,234,567". NaN adds nothing. */
void buf_amount(struct buf *out, double amount, const char *unit);
/* With its sign. Nothing for NaN. */
void buf_change(struct buf *out, double percent);

#endif
