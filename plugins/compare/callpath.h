#ifndef COMPARE_CALLPATH_H
#define COMPARE_CALLPATH_H

#include "plugins/compare/comparison.h"

/* Adds the call path along which `function` lost most, outermost first; nothing without stacks. */
void worst_call_path(const struct comparison *comparison, uint32_t function, struct words *path);

#endif
