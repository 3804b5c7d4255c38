/* The `collect` entry: picks a sampler, and leads a run from start to end. */
#ifndef NATIVE_COLLECT_H
#define NATIVE_COLLECT_H

#include <profmux/plugin.h>

int native_collect(const pmx_value *params, pmx_result *result);

#endif
