/* Function names for narrow places. Cut at its end, a C++ name would lose the function itself. */
#ifndef EXPORT_BRIEF_H
#define EXPORT_BRIEF_H

#include <stddef.h>

/* `name` with an ellipsis for its template arguments and its parameters. Yours to free. */
char *brief_name(const char *name);
/* By name, what a table shows in its place, or NULL where that is the name itself. A long name
 * becomes brief; if that makes it like another, the part in which they differ follows. The list and
 * its texts are yours to free. */
char **table_labels(const char *const *names, size_t count);

#endif
