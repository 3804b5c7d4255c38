/* Opens a result by its name: a stored one, a group, or a file that is then not stored. */
#ifndef CORE_OPERATIONS_OPEN_H
#define CORE_OPERATIONS_OPEN_H

#include <profmux/plugin.h>

pmx_result *result_open(const char *name);

#endif
