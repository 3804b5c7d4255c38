/* The operations that manifest.json declares. */
#ifndef REPORTS_REPORTS_H
#define REPORTS_REPORTS_H

#include <profmux/plugin.h>

typedef int report(const pmx_value *params, pmx_value *reply);

report report_hotspots, report_summary, report_raw, report_callers, report_source, report_timeline;

#endif
