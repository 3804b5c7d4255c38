/* A result's facts: how its program ended, and how those of several runs or ranks add up. */
#ifndef PROFMUX_SDK_FACTS_H
#define PROFMUX_SDK_FACTS_H

#include <profmux/plugin.h>
#include <stdbool.h>

/* The facts that tell of one run. */
#define RUN_FACTS                                                                                  \
    "elapsed_sec", "cpu_time_sec", "user_time_sec", "system_time_sec", "max_rss_bytes",            \
        "app_exit_code", "app_signal", "timed_out", "cancelled", "left_running",                   \
        "accept_exit_codes"

/* Whether the program failed, timed out or was cancelled. */
bool run_failed(const pmx_value *facts);
/* After a backend or an importer: sets `cpu_time_sec`, and words a bad end as a warning. */
void complete_facts(pmx_result *result);
/* Adds the fields of the operation `collect`. */
void put_stored_fields(pmx_value *reply, pmx_result *result);

/* Times and counts of samples add up, except that ranks share their elapsed time. The first
 * failure stays. */
void merge_facts(pmx_value *into, const pmx_value *from, enum pmx_merge as);

/* The sum of a PMX_SUM metric, and in `count` (or NULL) how many samples stand behind it. */
double metric_total(const pmx_result *result, uint32_t metric, uint64_t *count);

#endif
