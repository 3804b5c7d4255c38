/* The core's operations, as core/operations/operations.json declares them. `params` are checked. */
#ifndef CORE_OPERATIONS_OPS_H
#define CORE_OPERATIONS_OPS_H

#include <profmux/plugin.h>

typedef int operation_handler(const pmx_value *params, pmx_value *reply);

operation_handler op_collect, op_profile, op_timechart, op_roofline, op_import; /* acquire.c */
operation_handler op_list_results, op_delete, op_wait;                          /* results.c */
operation_handler op_check, op_system_info;                                     /* host.c */
operation_handler op_plugins, op_config;                                        /* setup.c */
operation_handler op_report_hotspots, op_report_summary, op_report_raw, op_report_callers,
    op_report_source;

#endif
