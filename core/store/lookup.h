/* From a result's name to the result. */
#ifndef CORE_STORE_LOOKUP_H
#define CORE_STORE_LOOKUP_H

#include "core/result/result.h"
#include <profmux/sdk/buf.h>

/* The stored results that `last`, an id, a group or a label stands for. A group's are those of its
 * newest job, newest first. */
int lookup(const char *name, struct words *ids, bool *is_group);

#endif
