/* The decision table: from findings to an outcome. docs/compare.md has the same table in words. */
#ifndef COMPARE_DECISION_H
#define COMPARE_DECISION_H

#include "plugins/compare/judge.h"

/* Sets the judgement's `outcome`, `ground`, `decisive` and `clear` from its findings. */
void decide(struct judgement *judgement, const struct evidence *evidence, const struct rules *rules,
            bool one_pair);

#endif
