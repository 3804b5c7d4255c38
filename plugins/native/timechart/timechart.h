/* Time series from the kernel's own sensors: powercap, hwmon, cpufreq and /proc/stat. */
#ifndef NATIVE_TIMECHART_H
#define NATIVE_TIMECHART_H

#include <profmux/plugin.h>

int native_timechart(const pmx_value *params, pmx_result *result);
/* Fails, and names what is missing, unless at least one of the events can be read here. */
int native_timechart_accepts(const pmx_value *params);
/* Adds {name, description} for each category and each counter. */
void native_timechart_items(pmx_value *items);
/* Adds notes on which categories this host has. */
void native_timechart_check(pmx_value *reply);

#endif
