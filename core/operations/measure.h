/* One run of a backend, or of a program alone. plugin.h describes these. */
#ifndef CORE_OPERATIONS_MEASURE_H
#define CORE_OPERATIONS_MEASURE_H

#include <profmux/plugin.h>

int measure(const char *operation, const pmx_value *params, pmx_result *result);
int run_unmeasured(const pmx_value *params, pmx_value *facts);

#endif
