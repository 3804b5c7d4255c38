/* Turns callgrind's files into a profile. Callgrind records who called whom, but no whole stacks:
 * so samples have stacks of depth one, and the calls go into the table `calls`. */
#ifndef CALLGRIND_PROFILE_H
#define CALLGRIND_PROFILE_H

#include <profmux/sdk/values.h>

struct profile;

/* For a program that has just run, `chosen` names the metrics, and its binaries are read. NULL is
 * for an import, whose binaries may be others by now. */
struct profile *profile_new(pmx_result *result, const struct words *chosen);
void profile_free_indirect(struct profile **profile);
#define AUTO_PROFILE __attribute__((cleanup(profile_free_indirect)))

/* Give the files in the order in which they were written. */
int profile_add_file(struct profile *profile, const char *path);
bool profile_saw_exit(struct profile *profile, uint32_t pid);
void profile_finish(struct profile *profile);

#endif
