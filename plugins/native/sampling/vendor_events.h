/* The processor makers' own event names, through libpfm4. It takes milliseconds to load, so that
 * happens only here. */
#ifndef NATIVE_SAMPLING_VENDOR_EVENTS_H
#define NATIVE_SAMPLING_VENDOR_EVENTS_H

#include <profmux/plugin.h>

struct perf_event_attr;

/* NULL, or the reason why that is no event. */
const char *vendor_event_encode(const char *name, struct perf_event_attr *attr);
void vendor_events_list(pmx_value *items);

#endif
