/* The parts of the perf backend. */
#ifndef PERF_PERF_H
#define PERF_PERF_H

#include "plugins/perf/script.h"
#include <profmux/sdk/tool.h>

#define PERF_DATA "perf.data" /* in a result's folder */

/* Yours to free; NULL after a failure. */
char *find_perf(void);

/* record.c */
int check_request(const pmx_value *params);
int perf_collect(const pmx_value *params, pmx_result *result);
/* Fails with the cause and the fix of a `perf record` that went wrong. */
int explain_record_failure(const struct tool_run *run);

/* data.c */
bool is_perf_data(const char *path);
int import_perf_data(const char *path, pmx_result *result);
/* Runs `perf script` on the perf.data of the script's result, and feeds it the output. */
int read_perf_data(const char *perf, struct script *script);
int perf_report_raw(const pmx_value *params, pmx_result *result, const char *path,
                    pmx_value *command);

#endif
