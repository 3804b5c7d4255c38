#ifndef COMPARE_REPLY_H
#define COMPARE_REPLY_H

#include "plugins/compare/comparison.h"

/* Adds a judged comparison to the reply and writes its report, if one is asked for. Gives the
 * operation's status, which may be PMX_REGRESSION. */
int reply_with_comparison(const struct comparison *comparison, pmx_value *reply);

#endif
