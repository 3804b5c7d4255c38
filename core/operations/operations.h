/* The operation table: the core's own and those of plugins. */
#ifndef CORE_OPERATIONS_OPERATIONS_H
#define CORE_OPERATIONS_OPERATIONS_H

#include "core/plugins/loader.h"

const pmx_value *operation_describe(const char *name);
const pmx_value *operation_clashes(void); /* lines on plugins' operations whose names were taken */
const struct plugin *operation_plugin(const char *name); /* for one that is not the core's own */
/* The parameters, checked against the declaration and the policy. Yours to free. */
pmx_value *operation_admit(const char *name, const pmx_value *params, const pmx_value **operation);
int operation_run(const pmx_value *operation, const pmx_value *admitted, pmx_value *reply);
int operation_call(const char *name, const pmx_value *params, pmx_value *reply); /* both */

#endif
