/* Whoever words a hint does not know the policy. Advice to give a parameter that it refuses would
 * only lead to the next error. */
#ifndef FRONTENDS_COMMON_REFUSED_ADVICE_H
#define FRONTENDS_COMMON_REFUSED_ADVICE_H

#include <profmux/plugin.h>

/* Removes such advice from the hint, notes and warnings of a reply or an error. */
void drop_refused_advice(pmx_value *answer);

#endif
