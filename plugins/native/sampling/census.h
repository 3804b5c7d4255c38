/* Looks at every thread now and then, through /proc, to keep its account. Under the config `wall`
 * it looks often, and records the stacks at which threads wait. It works beside either sampler. */
#ifndef NATIVE_SAMPLING_CENSUS_H
#define NATIVE_SAMPLING_CENSUS_H

#include "plugins/native/run.h"

/* Time counts from now on. `state` is the sampler's. */
struct census *census_begin(struct run *run, const struct sampler *sampler, void *state);
/* Looks at the threads that are due. Gives the seconds until it should be called again. */
double census_take(struct census *census);
void census_end(struct census *census, double ended_at); /* sets the run's balance, and frees it */

#endif
