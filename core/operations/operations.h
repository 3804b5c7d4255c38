/* The operation table: the core's own and those of plugins. */
#ifndef CORE_OPERATIONS_OPERATIONS_H
#define CORE_OPERATIONS_OPERATIONS_H

#include <profmux/plugin.h>

const pmx_value *operation_describe(const char *name);
/* The parameters, checked against the declaration and the policy. Yours to free. */
pmx_value *operation_admit(const char *name, const pmx_value *params, const pmx_value **operation);
int operation_run(const pmx_value *operation, const pmx_value *admitted, pmx_value *reply);
int operation_call(const char *name, const pmx_value *params, pmx_value *reply); /* both */

#endif
