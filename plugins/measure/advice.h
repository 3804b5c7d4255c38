/* What makes the first reply enough to act on: the user's own code, and the next call. */
#ifndef MEASURE_ADVICE_H
#define MEASURE_ADVICE_H

#include <profmux/plugin.h>

/* Adds to a reply that already has the rows of `report_hotspots`. It narrows `result`, which is of
 * no further use. */
void put_advice(pmx_result *result, const pmx_value *params, pmx_value *reply);

#endif
