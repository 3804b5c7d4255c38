/* A profiler's SQLite file, read as untrusted input: nothing is written, and no query can cost
 * much more than the file's size. Add database.c to your sources, and link $(SQLITE_LIBS).
 *
 *     AUTO_DATABASE struct database database = {0};
 *     database_open(&database, path);
 *     for (database_select(&database, "SELECT ..."); database_next(&database);)
 *         ... database_integer(&database, 0) ...
 *     return database.status;
 */
#ifndef COMMON_DATABASE_H
#define COMMON_DATABASE_H

#include <profmux/sdk/values.h>

#include <sqlite3.h>

#define SQLITE_MAGIC "SQLite format 3"

/* It may not move while it is open. */
struct database {
    const char *name; /* as errors show it */
    int status;       /* PMX_OK until something has failed; no row comes after that */
    sqlite3 *handle;
    sqlite3_stmt *query;

    /* Private. */
    uint64_t budget, budget_left; /* for one query */
    int stop_at_start;
};

/* Borrows `path`, and returns `database->status`. All queries see one state of the file. */
int database_open(struct database *database, const char *path);
void database_close(struct database *database);
#define AUTO_DATABASE __attribute__((cleanup(database_close)))

/* Whether there is such a table or view and, unless it is NULL, such a column in it. */
bool database_has(struct database *database, const char *table, const char *column);
/* Replaces the current query. Returns `database->status`. */
int database_select(struct database *database, const char *sql);
bool database_next(struct database *database);

/* Cells of the current row. The first two fail on another type; NULL reads as 0 or "". */
int64_t database_integer(struct database *database, int column);
double database_amount(struct database *database, int column); /* finite, and not negative */
const char *database_text(const struct database *database, int column);

/* Fails with PMX_BAD_INPUT as "NAME: ...". An earlier failure is kept. */
int database_fail(struct database *database, const char *format, ...) PRINTF_LIKE(2, 3);

#endif
