/* The ratios of counted events that users read, such as `ipc` and `l1d_miss_pct`. */
#ifndef COMMON_EVENT_RATIOS_H
#define COMMON_EVENT_RATIOS_H

#include <profmux/plugin.h>

/* Adds each ratio whose two events are metrics of the result. */
void add_event_ratios(pmx_result *result);

#endif
