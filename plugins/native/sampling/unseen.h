/* What the kernel counted and no sample saw stays in the totals, with a note on its cause. */
#ifndef NATIVE_SAMPLING_UNSEEN_H
#define NATIVE_SAMPLING_UNSEEN_H

#include "plugins/native/run.h"

void account_for_unseen_time(struct run *run); /* before recorder_finish() */

#endif
