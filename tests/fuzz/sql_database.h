/* For targets that read SQLite files. Their input is SQL: changes to that reach the reader, where
 * changes to a database's bytes would mostly stop in SQLite. */
#ifndef TESTS_FUZZ_SQL_DATABASE_H
#define TESTS_FUZZ_SQL_DATABASE_H

#include <sqlite3.h>
#include <stddef.h>

#define MOST_SQL_STEPS 100000

static inline int stop_sql(void *data)
{
    (void)data;
    return 1;
}

static inline void write_database(const char *path, const char *sql)
{
    sqlite3 *database;
    sqlite3_open(path, &database);
    sqlite3_exec(database, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF", NULL, NULL, NULL);
    sqlite3_limit(database, SQLITE_LIMIT_ATTACHED, 0); /* so that it writes no other file */
    sqlite3_limit(database, SQLITE_LIMIT_LENGTH, 1 << 16);
    sqlite3_progress_handler(database, MOST_SQL_STEPS, stop_sql, NULL);
    sqlite3_exec(database, sql, NULL, NULL, NULL);
    sqlite3_close(database);
}

#endif
