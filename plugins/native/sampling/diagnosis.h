/* Says what a run could not see, and what to do about it. */
#ifndef NATIVE_SAMPLING_DIAGNOSIS_H
#define NATIVE_SAMPLING_DIAGNOSIS_H

#include "plugins/native/run.h"

#define NOTABLE_SHARE 0.05
#define NOTABLE_SAMPLES 5
#define SEE_THE_KERNEL "run as root, or `sysctl kernel.perf_event_paranoid=1`"

/* A sentence with the command that gets hardware events from a simulation. Yours to free. */
char *advise_simulation(const struct run *run);
void diagnose(const struct run *run); /* after recorder_finish() */

#endif
