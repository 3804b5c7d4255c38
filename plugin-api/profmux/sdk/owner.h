/* Work in progress is named after its process, so that others can tell when it was abandoned. */
#ifndef PROFMUX_SDK_OWNER_H
#define PROFMUX_SDK_OWNER_H

#include <stdbool.h>

/* "HOST-NAMESPACE.PID.START", fit for a file name. Valid until the next call. */
const char *owner_name(void);
/* False for a process on another host or in another container, of which we know nothing. */
bool owner_is_dead(const char *owner);
/* Removes from `dir` our own user's entries "PREFIX...@OWNER" whose owner is dead, or which
 * nobody has touched for a month. */
void sweep_abandoned(const char *dir, const char *prefix);

#endif
