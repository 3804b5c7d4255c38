/* Says what a run could not see, and what to do about it. */
#ifndef NATIVE_SAMPLING_DIAGNOSIS_H
#define NATIVE_SAMPLING_DIAGNOSIS_H

#include "plugins/native/run.h"

/* Before recorder_finish(): adds the CPU time that was counted but not sampled. */
void account_for_unseen_time(struct run *run);
void diagnose(const struct run *run); /* after it */

#endif
