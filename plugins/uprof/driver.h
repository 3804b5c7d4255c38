/* The entries of the three backends, which differ only in their source. */
#ifndef UPROF_DRIVER_H
#define UPROF_DRIVER_H

#include "plugins/uprof/call.h"

/* host.c: what uProf can do here. */
int uprof_accepts(const char *operation, const pmx_value *params);
int uprof_check(pmx_value *reply);
int uprof_system_info(const pmx_value *params, pmx_value *reply);

/* measure.c */
int uprof_collect(const pmx_value *params, pmx_result *result);
int uprof_timechart(const pmx_value *params, pmx_result *result);
int uprof_roofline(const pmx_value *params, pmx_result *result);

/* session.c: reports on a session that exists. */
int uprof_report_raw(const pmx_value *params, pmx_result *result, const char *path,
                     pmx_value *command);
char *report_on_session(const char *session, pmx_value *command); /* a session_reporter */
char *new_scratch_path(void); /* of nothing yet; yours to free; NULL on a failure */

#define UPROF_ENTRIES                                                                              \
    .system_info = uprof_system_info, .collect = uprof_collect, .timechart = uprof_timechart,      \
    .roofline = uprof_roofline, .report_raw = uprof_report_raw

#endif
