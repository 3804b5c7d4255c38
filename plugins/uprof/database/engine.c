/* The duckdb program hands over a DuckDB file's tables as CSV, and they are copied into a scratch
 * SQLite file, so that there is one reader. */
#include "plugins/uprof/database/engine.h"

#include "plugins/uprof/driver.h"
#include <profmux/sdk/csv_file.h>
#include <profmux/sdk/file.h>
#include <profmux/sdk/tool.h>

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define DUCKDB_MAGIC "DUCK"
#define DUCKDB_MAGIC_AT 8
#define HEAD_BYTES 16

static bool is_duckdb_head(const char *head, size_t length)
{
    return length >= HEAD_BYTES &&
           !memcmp(head + DUCKDB_MAGIC_AT, DUCKDB_MAGIC, strlen(DUCKDB_MAGIC));
}

bool is_database_head(const char *head, size_t length)
{
    return same(head, SQLITE_MAGIC) || is_duckdb_head(head, length);
}

static bool is_duckdb(const char *path)
{
    char head[HEAD_BYTES];
    AUTO_CLOSE int fd = is_file(path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    return fd >= 0 && read(fd, head, sizeof head) == HEAD_BYTES && is_duckdb_head(head, HEAD_BYTES);
}

static int export_table(const char *duckdb, const char *path, const char *table, const char *csv)
{
    AUTO_CLOSE int fd = open(csv, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (fd < 0)
        return fail_errno("cannot write %s", csv);
    /* A view in the file may reach neither other files nor the network. */
    AUTO_FREE char *sql =
        xasprintf("SET enable_external_access = false; SELECT * FROM \"%s\"", table);
    AUTO_FREE char *absolute = absolute_path(path);
    const char *argv[] = {duckdb,       "-init", "/dev/null", "-readonly", "-bail", "-csv",
                          "-nullvalue", "",      absolute,    sql,         NULL};
    AUTO_TOOL_RUN struct tool_run run = {0};
    int status = finish_tool(pmx->tool_start_to(argv, NULL, fd), duckdb, &run);
    if (status || tool_succeeded(&run))
        return status;
    AUTO_FREE char *what = xasprintf("cannot read %s of %s", table, path);
    return fail_tool(&run, PMX_BAD_INPUT, "Copy the whole file again, or use a newer duckdb.",
                     what);
}

/* The current row is the header. SQLite turns the digits in an INTEGER column into a number. */
static sqlite3_stmt *create_table(sqlite3 *copy, const char *table, const struct csv_file *csv)
{
    sqlite3_str *create = sqlite3_str_new(copy), *insert = sqlite3_str_new(copy);
    sqlite3_str_appendf(create, "CREATE TABLE \"%w\" (", table);
    sqlite3_str_appendf(insert, "INSERT INTO \"%w\" VALUES (", table);
    for (size_t i = 0; i < csv->count; i++) {
        const char *name = csv_cell(csv, (long)i);
        bool is_text = strcasestr(name, "name") || same(name, "path");
        char after = i + 1 < csv->count ? ',' : ')';
        sqlite3_str_appendf(create, "\"%w\" %s%c", name, is_text ? "TEXT" : "INTEGER", after);
        sqlite3_str_appendf(insert, "NULLIF(?, '')%c", after);
    }
    sqlite3_stmt *statement = NULL;
    if (!sqlite3_exec(copy, sqlite3_str_value(create), NULL, NULL, NULL))
        sqlite3_prepare_v2(copy, sqlite3_str_value(insert), -1, &statement, NULL);
    sqlite3_free(sqlite3_str_finish(create));
    sqlite3_free(sqlite3_str_finish(insert));
    return statement;
}

static int fail_copy(sqlite3 *copy)
{
    return pmx->fail(PMX_IO, "Check the free space in TMPDIR.",
                     "cannot copy the tables that duckdb gave: %s", sqlite3_errmsg(copy));
}

/* SQLite has no unsigned numbers, so an address of the kernel is kept as its 64 bits. */
static void bind_cell(sqlite3_stmt *insert, int position, const char *text)
{
    char *end;
    errno = 0;
    unsigned long long number = strtoull(text, &end, 10);
    if (isdigit((unsigned char)*text) && !*end && !errno && number > INT64_MAX)
        sqlite3_bind_int64(insert, position, (int64_t)number);
    else
        sqlite3_bind_text(insert, position, text, -1, SQLITE_STATIC);
}

static int load_table(sqlite3 *copy, const char *table, const char *path)
{
    AUTO_CSV struct csv_file csv = {0};
    csv_open(&csv, path);
    csv.separator = ',';
    if (!csv_next(&csv))
        return csv.text.status;
    size_t width = csv.count;
    sqlite3_stmt *insert = create_table(copy, table, &csv);
    bool copied = insert;
    while (copied && csv_next(&csv) && !csv_check_width(&csv, width)) {
        for (size_t i = 0; i < width; i++)
            bind_cell(insert, (int)i + 1, csv_cell(&csv, (long)i));
        copied = sqlite3_step(insert) == SQLITE_DONE && !sqlite3_reset(insert);
    }
    int status = copied ? csv.text.status : fail_copy(copy);
    sqlite3_finalize(insert);
    return status;
}

static int copy_from_duckdb(const char *path, const char *const *tables, const char *copy_path)
{
    AUTO_FREE char *duckdb = find_program("duckdb", NULL);
    if (!duckdb)
        return pmx->fail(PMX_UNAVAILABLE,
                         "Put the duckdb program into PATH; conda-forge has it as duckdb-cli.",
                         "%s is a DuckDB file, and duckdb is not installed", path);
    AUTO_FREE char *csv = xasprintf("%s.csv", copy_path);
    sqlite3 *copy;
    int status = PMX_OK;
    if (sqlite3_open(copy_path, &copy) ||
        sqlite3_exec(copy, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN", NULL, NULL,
                     NULL))
        status = fail_copy(copy);
    for (; *tables && !status; tables++)
        if (!(status = export_table(duckdb, path, *tables, csv)))
            status = load_table(copy, *tables, csv);
    if (!status && sqlite3_exec(copy, "COMMIT", NULL, NULL, NULL))
        status = fail_copy(copy);
    sqlite3_close(copy);
    unlink(csv);
    return status;
}

int open_session_database(struct database *database, const char *path, const char *const *tables)
{
    if (!is_duckdb(path))
        return database_open(database, path);
    AUTO_FREE char *copy = new_scratch_path();
    if (!copy || copy_from_duckdb(path, tables, copy))
        return database->status = pmx->status();
    database_open(database, copy);
    database->name = path;
    return database->status;
}
