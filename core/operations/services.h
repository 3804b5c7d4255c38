/* The services that reach a plugin, as plugin.h describes them, and the core's own operations. */
#ifndef CORE_OPERATIONS_SERVICES_H
#define CORE_OPERATIONS_SERVICES_H

#include <profmux/plugin.h>

int measure(const char *operation, const pmx_value *given, pmx_result *result);
int run_unmeasured(const pmx_value *given, pmx_value *facts);
pmx_result *result_open(const char *name);

int render(const struct pmx_document *given, pmx_value *reply);
const pmx_value *formats(void);
int format_write(const struct pmx_document *document, int fd);
int check_output(const char *path);

int op_config(const pmx_value *params, pmx_value *reply);
int op_plugins(pmx_value *reply);

#endif
