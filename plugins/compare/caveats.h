/* What a reader must know about a comparison before trusting its verdict. */
#ifndef COMPARE_CAVEATS_H
#define COMPARE_CAVEATS_H

#include "plugins/compare/comparison.h"

void add_caveats(const struct comparison *comparison, pmx_value *reply); /* to its `notes` */

#endif
