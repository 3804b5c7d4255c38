/* What the core derives from a result's well-known metrics and tables. */
#ifndef CORE_RESULT_DERIVED_H
#define CORE_RESULT_DERIVED_H

#include "core/result/result.h"

void put_cpu_time(pmx_result *result); /* the fact `cpu_time_sec`, unless it is set */
/* These three do nothing for a result without such a table. */
void put_timechart(pmx_value *reply, const pmx_result *result);
int write_timechart_csv(const pmx_result *result);
void put_roofline(pmx_value *reply, const pmx_result *result);

#endif
