#ifndef COMPARE_VERDICT_H
#define COMPARE_VERDICT_H

#include "plugins/compare/comparison.h"

/* Fills the map `verdict`: whether the gate is passed, and why, in words. */
void put_verdict(const struct comparison *comparison, pmx_value *verdict);

#endif
