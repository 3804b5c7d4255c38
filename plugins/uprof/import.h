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
/* Gives a copy of the session that has a report (yours to free), and the tool's argv in the list
 * `command`. NULL after a failure. */
typedef char *session_reporter(const char *session, pmx_value *command);
/* A file or a session folder. `report` may be NULL. */
int import_path(const char *path, session_reporter *report, pmx_result *result);

bool names_pcm_metrics(const char *line);
enum file_kind kind_in_folder(const char *folder);
/* The sessions in the folder that was given to uProf's -o. */
void list_sessions(const char *folder, struct words *sessions);
enum file_kind kind_of_path(const char *path); /* for a folder, of the file that import reads */
char *find_file(const char *folder, enum file_kind kind); /* or NULL; yours to free */
bool is_session(const char *folder);
bool is_mpi_session(const char *folder);
/* For FILE_SESSION it reads the database alone, and `path` is NULL. */
int import_file(const char *path, enum file_kind kind, const struct origin *origin,
                pmx_result *result);

#endif
