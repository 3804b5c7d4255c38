/* The operations `compare`, `ab` and `history`. */
#ifndef COMPARE_OPERATIONS_H
#define COMPARE_OPERATIONS_H

#include <profmux/plugin.h>

int op_compare(const pmx_value *params, pmx_value *reply);
int op_ab(const pmx_value *params, pmx_value *reply);
int op_history(const pmx_value *params, pmx_value *reply);

/* `compare` on two results that are open. */
int compare_results(pmx_result *baseline, pmx_result *candidate, const pmx_value *params,
                    pmx_value *reply);

#endif
