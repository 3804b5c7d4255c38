#include "plugins/common/database.h"

#include <profmux/sdk/file.h>

#include <sys/stat.h>

#define LONGEST_VALUE (1 << 20)
#define STEPS_PER_LOOK 100000
/* A view can be a query without end. An honest one takes a few steps for each byte that it reads.
 */
#define STEPS_PER_BYTE 50
#define LEAST_STEPS 20000000
#define LOCK_PATIENCE_MS 200

int database_fail(struct database *database, const char *format, ...)
{
    if (database->status)
        return database->status;
    va_list args;
    va_start(args, format);
    AUTO_FREE char *cause = xvasprintf(format, args);
    va_end(args);
    return database->status =
               pmx->fail(PMX_BAD_INPUT, "Copy the whole file again, once its tool has ended.",
                         "%s: %s", database->name, cause);
}

static bool was_stopped(const struct database *database)
{
    return pmx->cancelled() != database->stop_at_start;
}

static int check(struct database *database, int code)
{
    if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE || database->status)
        return database->status;
    if (code == SQLITE_INTERRUPT && was_stopped(database))
        return database->status = pmx->fail(pmx->cancelled(), "Import it again.",
                                            "stopped reading %s", database->name);
    if (code == SQLITE_INTERRUPT)
        return database_fail(database, "one of its tables has no end");
    if (code == SQLITE_BUSY)
        return database_fail(database, "another program has locked it");
    if (code == SQLITE_CORRUPT)
        return database_fail(database, "it is cut short or damaged");
    if (code == SQLITE_ERROR)
        return database_fail(database, "its schema is unknown (%s)",
                             sqlite3_errmsg(database->handle));
    return database_fail(database, "%s", sqlite3_errmsg(database->handle));
}

static int should_stop(void *data)
{
    struct database *database = data;
    if (database->budget_left < STEPS_PER_LOOK)
        return true;
    database->budget_left -= STEPS_PER_LOOK;
    return was_stopped(database);
}

static uint64_t size_of(const char *path, const char *suffix)
{
    AUTO_FREE char *whole = xasprintf("%s%s", path, suffix);
    struct stat facts;
    return stat(whole, &facts) ? 0 : (uint64_t)facts.st_size;
}

/* SQLite fills a last page that is cut short with zeros. */
static void check_length(struct database *database, const char *path)
{
    database_select(database, "PRAGMA page_size");
    int64_t page_bytes = database_next(database) ? database_integer(database, 0) : 0;
    if (page_bytes > 0 && size_of(path, "") % (uint64_t)page_bytes)
        database_fail(database, "it is cut short");
}

int database_open(struct database *database, const char *path)
{
    *database = (struct database){
        .name = path,
        .budget = LEAST_STEPS + STEPS_PER_BYTE * (size_of(path, "") + size_of(path, "-wal")),
        .stop_at_start = pmx->cancelled()};
    if (!is_file(path))
        return database_fail(database, "it is no file");
    AUTO_FREE char *absolute = absolute_path(path); /* a name like file:x would be a URI */
    if (check(database, sqlite3_open_v2(absolute, &database->handle,
                                        SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX, NULL)))
        return database->status;
    sqlite3 *handle = database->handle;
    sqlite3_db_config(handle, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_db_config(handle, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_db_config(handle, SQLITE_DBCONFIG_DQS_DML, 0, NULL); /* no string for a lost column */
    sqlite3_limit(handle, SQLITE_LIMIT_LENGTH, LONGEST_VALUE);
    sqlite3_busy_timeout(handle, LOCK_PATIENCE_MS);
    check(database, sqlite3_exec(handle,
                                 "PRAGMA cell_size_check = ON; BEGIN; "
                                 "SELECT 1 FROM sqlite_master LIMIT 1",
                                 NULL, NULL, NULL));
    sqlite3_progress_handler(handle, STEPS_PER_LOOK, should_stop, database);
    check_length(database, path);
    return database->status;
}

void database_close(struct database *database)
{
    sqlite3_finalize(database->query);
    sqlite3_close(database->handle);
    *database = (struct database){0};
}

bool database_has(struct database *database, const char *table, const char *column)
{
    if (database_select(database, "SELECT 1 FROM pragma_table_info(?1) "
                                  "WHERE ?2 IS NULL OR name = ?2 COLLATE NOCASE"))
        return false;
    sqlite3_bind_text(database->query, 1, table, -1, SQLITE_TRANSIENT);
    sqlite3_bind_text(database->query, 2, column, -1, SQLITE_TRANSIENT);
    return database_next(database);
}

int database_select(struct database *database, const char *sql)
{
    sqlite3_finalize(database->query);
    database->query = NULL;
    database->budget_left = database->budget;
    if (database->status)
        return database->status;
    return check(database, sqlite3_prepare_v2(database->handle, sql, -1, &database->query, NULL));
}

bool database_next(struct database *database)
{
    int code = database->status ? SQLITE_DONE : sqlite3_step(database->query);
    check(database, code);
    return code == SQLITE_ROW;
}

static void refuse_cell(struct database *database, int column)
{
    database_fail(database, "%s cannot be '%.40s'", sqlite3_column_name(database->query, column),
                  database_text(database, column));
}

int64_t database_integer(struct database *database, int column)
{
    sqlite3_value *cell = sqlite3_column_value(database->query, column);
    int type = sqlite3_value_type(cell);
    if (type == SQLITE_INTEGER)
        return sqlite3_value_int64(cell);
    if (type != SQLITE_NULL)
        refuse_cell(database, column);
    return 0;
}

double database_amount(struct database *database, int column)
{
    sqlite3_value *cell = sqlite3_column_value(database->query, column);
    int type = sqlite3_value_type(cell);
    double amount = sqlite3_value_double(cell);
    if (type != SQLITE_TEXT && type != SQLITE_BLOB && amount >= 0 && amount < 0x1p63)
        return amount;
    refuse_cell(database, column);
    return 0;
}

const char *database_text(const struct database *database, int column)
{
    const char *text = (const char *)sqlite3_column_text(database->query, column);
    return text ? text : "";
}
