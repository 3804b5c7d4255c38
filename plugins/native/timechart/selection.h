/* From `events` to sensors. */
#ifndef NATIVE_TIMECHART_SELECTION_H
#define NATIVE_TIMECHART_SELECTION_H

#include "plugins/native/timechart/sensor.h"
#include <profmux/sdk/buf.h>

#include <profmux/plugin.h>

/* Marks the sensors that `events` ask for and that give a reading now. Adds a line to `missing`
 * for each thing that was asked for in vain, and fails if nothing is left. */
int choose_sensors(struct sensors *sensors, const pmx_value *events, struct words *missing);
/* Why no sensor of the category can be used, and the fix; NULL if one can. Yours to free. */
char *why_missing(const struct sensors *sensors, enum category category);

#endif
