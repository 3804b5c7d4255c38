/* What a reader must know about a comparison before trusting its verdict. */
#ifndef CORE_COMPARE_CAVEATS_H
#define CORE_COMPARE_CAVEATS_H

#include "core/compare/comparison.h"

void add_caveats(const struct comparison *comparison, pmx_value *reply); /* to its `notes` */

#endif
