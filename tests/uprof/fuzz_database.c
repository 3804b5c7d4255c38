/* A session's databases. Form feeds divide the input into session.uprof, the report, and the SQL
 * that makes cpu.db and os.db: changes to SQL reach the reader, where those to a database's bytes
 * would mostly stop in SQLite. */
#include "plugins/common/database.h"
#include "plugins/uprof/import.h"
#include "tests/fuzz/fuzz.h"
#include <profmux/sdk/file.h>

#include <string.h>

#define SESSION "session"
#define MOST_STEPS 100000

static int answer_call(const struct call *call, pmx_value *answer)
{
    (void)call;
    (void)answer;
    return pmx->fail(PMX_UNAVAILABLE, "None.", "there is no tool");
}

const struct source source = {"fuzz", answer_call, .recorded = true};

static int stop(void *data)
{
    (void)data;
    return true;
}

static void write_database(const char *path, const char *sql)
{
    sqlite3 *database;
    sqlite3_open(path, &database);
    sqlite3_exec(database, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF", NULL, NULL, NULL);
    sqlite3_limit(database, SQLITE_LIMIT_ATTACHED, 0); /* so that it writes no other file */
    sqlite3_limit(database, SQLITE_LIMIT_LENGTH, 1 << 16);
    sqlite3_progress_handler(database, MOST_STEPS, stop, NULL);
    sqlite3_exec(database, sql, NULL, NULL, NULL);
    sqlite3_close(database);
}

static void write_text(const char *path, const char *text)
{
    if (*text && !write_file(path, text, strlen(text)))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *text = xstrndup((const char *)data, size);
    char *rest = text, *parts[4];
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (!(parts[i] = strsep(&rest, "\f")))
            return 0;
    remove_tree(SESSION);
    if (!make_dirs(SESSION, 0700))
        abort();
    write_text(SESSION "/" SESSION_FILE, parts[0]);
    write_text(SESSION "/" REPORT_FILE, parts[1]);
    write_database(SESSION "/" SAMPLE_DATABASE, parts[2]);
    write_database(SESSION "/" WAIT_DATABASE, parts[3]);
    AUTO_RESULT pmx_result *result = result_new(SESSION);
    if (!import_path(SESSION, NULL, result))
        exercise(result);
    return 0;
}
