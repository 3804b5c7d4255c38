/* Which results are stored, and which of them a name stands for. */
#ifndef PLUGINS_RESULTS_LOOKUP_H
#define PLUGINS_RESULTS_LOOKUP_H

#include <profmux/plugin.h>
#include <profmux/sdk/buf.h>
#include <stdbool.h>
#include <sys/stat.h>

int stored_ids(struct words *ids);   /* oldest first */
char *stored_folder(const char *id); /* yours to free */
bool is_stored(const char *name);
/* False for a folder that only has the name of a result, such as a time stamp. */
bool stat_result(const char *id, struct stat *info);

/* An id, `last`, a group (its ranks, newest first) or a label, in that order. */
int lookup(const char *name, struct words *ids, bool *is_group);

/* The id of the newest background work that has this text under that key, or NULL. Yours to free.
 */
char *job_newest(const char *key, const char *text);

#endif
