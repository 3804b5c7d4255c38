/* The ranks of a parallel job, as one result. */
#ifndef MEASURE_RANKS_H
#define MEASURE_RANKS_H

#include <profmux/plugin.h>

int merge_ranks(const pmx_value *members, pmx_result *group);

#endif
