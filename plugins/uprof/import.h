/* uProf's files, whichever source they come from. */
#ifndef UPROF_IMPORT_H
#define UPROF_IMPORT_H

#include "plugins/uprof/call.h"

enum file_kind { FILE_UNKNOWN, FILE_REPORT, FILE_TIMECHART, FILE_ROOFLINE, FILE_PCM, FILE_SESSION };

struct origin {
    bool measured;         /* by this request, so the core knows the target and the host */
    const char *session;   /* the folder that the file belongs to, or NULL */
    const pmx_value *stub; /* {module, process}: what stood between uProf and the program */
};

int32_t uprof_recognise(const char *path, const char *head, size_t length);
/* A file or a session folder. `report` is NULL or report_on_session(), for one without a report. */
int import_path(const char *path, int (*report)(const char *, const char *, pmx_value *),
                pmx_result *result);

enum file_kind kind_of_path(const char *path); /* for a folder, of the file that import reads */
char *find_file(const char *folder, enum file_kind kind); /* or NULL; yours to free */
bool is_session(const char *folder);
bool is_mpi_session(const char *folder);
int import_file(const char *path, enum file_kind kind, const struct origin *origin,
                pmx_result *result);

#endif
