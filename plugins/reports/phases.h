/* Divides a run into phases: periods in which the same code runs in about the same proportions. */
#ifndef REPORTS_PHASES_H
#define REPORTS_PHASES_H

#include "plugins/common/view/view.h"

struct period {
    double from_sec, to_sec;
};

/* `slice_sec` is the width of the result's slices. Gives the phases in order, which together cover
 * `whole`, and sets their number. Yours to free. */
struct period *find_phases(const struct view *view, struct period whole, double slice_sec,
                           size_t *count);

#endif
