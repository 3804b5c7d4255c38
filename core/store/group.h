/* The ranks of a parallel job, as one result. */
#ifndef CORE_STORE_GROUP_H
#define CORE_STORE_GROUP_H

#include "core/result/result.h"
#include <profmux/sdk/buf.h>

pmx_result *group_merge(const char *name, const struct words *ids);

#endif
