/* Says why a module's code has no source lines, and what mends that. */
#ifndef NATIVE_NAMING_MISSING_LINES_H
#define NATIVE_NAMING_MISSING_LINES_H

#include "plugins/common/symbols/symbols.h"
#include "plugins/native/naming/modules.h"

/* A sentence on debug information that exists but was not read. Yours to free; or NULL. */
char *describe_obstacle(const struct symbol_file *file);

/* Stores the table `no_lines`, for reports on lines: the `module` and the `reason` of each module
 * that has frames without a true line. */
void list_missing_lines(const struct modules *modules, pmx_result *result);

#endif
