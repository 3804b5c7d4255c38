/* valgrind copies a process's counts into each child that it forks. A dump just before the fork
 * empties those of the forking thread; this finds the copies that remain. */
#ifndef CALLGRIND_FORKS_H
#define CALLGRIND_FORKS_H

#include "plugins/callgrind/format.h"

struct forks;

/* What it cannot correct, it warns of in `facts`. */
struct forks *forks_new(pmx_value *facts);
void forks_free(struct forks *forks);

/* Give it every part, in the order of writing. False for a copy of a parent's counts. */
bool forks_admit(struct forks *forks, const struct part *part);
/* Whether the last part of that process was the one of its exit. */
bool forks_saw_exit(struct forks *forks, uint32_t pid);

#endif
