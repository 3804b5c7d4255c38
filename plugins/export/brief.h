/* Function names for narrow places. Cut at its end, a C++ name would lose the function itself. */
#ifndef EXPORT_BRIEF_H
#define EXPORT_BRIEF_H

/* `name` with an ellipsis for its template arguments and its parameters. Yours to free. */
char *brief_name(const char *name);

#endif
