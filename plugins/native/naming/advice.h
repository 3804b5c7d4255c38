/* Says where a run's names, lines and stacks are lacking, and what mends that. */
#ifndef NATIVE_NAMING_ADVICE_H
#define NATIVE_NAMING_ADVICE_H

#include "plugins/native/naming/modules.h"

#include <profmux/plugin.h>

struct naming_outcome {
    pmx_result *result; /* with all its samples */
    const struct modules *modules;
    double period_sec;    /* between two samples */
    double sampled_sec;   /* the whole, of which each module's `unnamed_sec` is a part */
    uint32_t stack_bytes; /* that a sample copies */
    bool launched, call_graph;
};

/* Adds notes to the result, and gives the number of samples whose stack is cut. */
uint64_t explain_names(const struct naming_outcome *outcome);

#endif
