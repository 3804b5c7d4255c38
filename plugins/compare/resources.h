/* What the facts of each run add to the evidence: its times, its memory, what it left running. */
#ifndef COMPARE_RESOURCES_H
#define COMPARE_RESOURCES_H

#include "plugins/compare/comparison.h"

const char *resource_name(enum resource resource);
const char *resource_unit(enum resource resource);

/* Fills the evidence's `resources` and `total_by_kernel`, after its samples. */
void read_resources(struct comparison *comparison);
/* How long a run of the baseline was blocked, where the metric is CPU time; 0 if unknown. */
double waiting_sec(const struct evidence *evidence);
/* Whether, in an experiment, processes outlive the candidate's runs and not the baseline's. */
bool leaves_work_running(const struct comparison *comparison);

#endif
