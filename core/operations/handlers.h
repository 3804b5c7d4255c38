/* The core's own operations. `params` are checked. */
#ifndef CORE_OPERATIONS_HANDLERS_H
#define CORE_OPERATIONS_HANDLERS_H

#include <profmux/plugin.h>

typedef int operation_handler(const pmx_value *params, pmx_value *reply);

operation_handler op_list_results, op_delete, op_wait; /* results.c */
operation_handler op_plugins, op_config;               /* setup.c */

#endif
