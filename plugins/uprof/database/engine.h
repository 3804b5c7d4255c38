/* Opens a session's database, which is SQLite in uProf 5.0 and DuckDB in 5.3. */
#ifndef UPROF_DATABASE_ENGINE_H
#define UPROF_DATABASE_ENGINE_H

#include "plugins/common/database.h"

bool is_database_head(const char *head, size_t length);
/* Of a DuckDB file, only `tables` (NULL-ended) are there to query. Borrows `path`. */
int open_session_database(struct database *database, const char *path, const char *const *tables);

#endif
