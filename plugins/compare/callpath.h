#ifndef COMPARE_CALLPATH_H
#define COMPARE_CALLPATH_H

#include "plugins/compare/comparison.h"

/* Sets the verdict's `call_path` and `own_frames` to the path along which `function` lost most,
 * outermost first. Without stacks it sets nothing. */
void put_worst_call_path(const struct comparison *comparison, uint32_t function,
                         pmx_value *verdict);

#endif
