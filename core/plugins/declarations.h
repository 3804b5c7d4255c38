/* What the core declares (declarations.json), and the groups that any manifest may name. */
#ifndef CORE_PLUGINS_DECLARATIONS_H
#define CORE_PLUGINS_DECLARATIONS_H

#include <profmux/plugin.h>

/* The list "operations", or "plugins_without_operations". */
const pmx_value *core_declares(const char *what);
/* A copy of an operation in which each string among `params` and `fields` is replaced by that
 * group, of the manifest (or NULL) or else of the core. NULL after a failure. Yours to free. */
pmx_value *declaration_expanded(const pmx_value *operation, const pmx_value *manifest);

#endif
