/* Adding one result to another: a further run, or a further rank. */
#ifndef CORE_RESULT_MERGE_H
#define CORE_RESULT_MERGE_H

#include "core/result/result.h"

enum merge_as { AS_REPEAT, AS_RANK };

/* Adds the profile, with `number` as its samples' repeat or rank. */
void merge_profile(pmx_result *into, const pmx_result *from, enum merge_as as, uint32_t number);
/* Times add up, except that ranks share their elapsed time. The first failure stays. */
void merge_facts(pmx_value *into, const pmx_value *from, enum merge_as as);
/* Of a plugin's whole-run `metrics`, the counts of samples add up. Others are not merged. */
void merge_metrics(pmx_value *into, const pmx_value *from, enum merge_as as);
void merge_table(pmx_result *into, const pmx_table *from); /* appends its rows */

/* The facts that tell of one run. */
#define RUN_FACTS                                                                                  \
    "elapsed_sec", "cpu_time_sec", "user_time_sec", "system_time_sec", "max_rss_bytes",            \
        "app_exit_code", "app_signal", "timed_out", "cancelled"
bool run_is_spoiled(const pmx_value *facts); /* it failed, timed out or was cancelled */

#endif
