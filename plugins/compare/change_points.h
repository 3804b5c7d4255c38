/* Where a noisy series really changed: in steps, or by a slow drift. */
#ifndef COMPARE_CHANGE_POINTS_H
#define COMPARE_CHANGE_POINTS_H

#include <stdbool.h>
#include <stddef.h>

/* A level counts once so many values hold it: fewer may be a disturbed machine's. */
#define POINTS_OF_A_LEVEL 3

struct change_point {
    size_t last_old, first_new; /* neighbours, unless it is a drift */
    size_t from, to;            /* the old level begins at `from`; the new one ends before `to` */
};

struct trend {
    struct change_point *changes; /* oldest first */
    size_t change_count;
    double *levels; /* for each value, what it would be without noise */
    bool *outlying; /* for each value: far from its neighbours, and set aside */
};

/* `resolution` is the least amount by which two values can differ, or 0. */
struct trend find_trend(const double *values, size_t count, double resolution);
void trend_free(struct trend *trend);

static inline bool is_drift(const struct change_point *change)
{
    return change->first_new > change->last_old + 1;
}

#endif
