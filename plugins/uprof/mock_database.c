/* The mock's cpu.db. Its functions run one after another, on both threads. */
#include "plugins/uprof/mock_model.h"

#include "plugins/uprof/database/events.h"

#include <math.h>
#include <unistd.h>

#define WINDOW_MS 6
#define SAMPLES_PER_WINDOW 10 /* of 1 ms, on both threads together */
#define MAIN (MOCK_FUNCTIONS - 1)
#define FUNCTION_BYTES 256
#define CALLED_BY_MAIN 1 /* the one call stack */

static uint64_t id_of_event(const struct model *model, size_t event)
{
    return same(model->events.items[event], "CPU_TIME") ? TIMER_ID : event + 1;
}

void describe_mock_database(pmx_value *session)
{
    AUTO_MODEL struct model model = read_model(pmx_get(session, "mock"));
    pmx_value *category = pmx_map(pmx_list(pmx_map(session, "auxiliary"), "eventColumnIds"), NULL);
    for (size_t i = 0; i < model.events.count; i++) {
        if (is_ratio(model.events.items[i]))
            continue;
        pmx_value *event = pmx_map(pmx_list(category, "events"), NULL);
        pmx_put_text(event, "name", model.events.items[i]);
        pmx_put_number(event, "encodedId", (double)id_of_event(&model, i));
        pmx_put_number(event, "interval", 1);
    }
    pmx_put_number(pmx_map(pmx_list(session, "translation"), NULL), "aggregateInterval", WINDOW_MS);
}

/* Each function has a row of its own for its module. */
static long long id_of_function(size_t function)
{
    return (long long)(function + 1) << 32 | (long long)(function * FUNCTION_BYTES);
}

static void add_catalog(sqlite3_str *sql, const struct model *model)
{
    sqlite3_str_appendall(
        sql, "CREATE TABLE Module (id, path, size);"
             "CREATE TABLE Function (id, moduleId, name, startOffset, size);"
             "CREATE TABLE Process (id, name, mpiRank);"
             "CREATE TABLE ProcessThread (processId, threadId, threadName);"
             "CREATE TABLE CallstackFrame (callstackId, processId, functionId, offset, depth);");
    for (int i = 0; i < MOCK_FUNCTIONS; i++)
        sqlite3_str_appendf(sql,
                            "INSERT INTO Module VALUES (%d, %Q, 0);"
                            "INSERT INTO Function VALUES (%lld, %d, %Q, %d, %d);",
                            i + 1, module_of(model, i), id_of_function(i), i + 1,
                            mock_functions[i].name, i * FUNCTION_BYTES, FUNCTION_BYTES);
    sqlite3_str_appendf(sql,
                        "INSERT INTO Process VALUES (%d, '%.15q', -1);"
                        "INSERT INTO ProcessThread VALUES (%d, %d, ''), (%d, %d, 'worker');",
                        MOCK_PID, base_name(model->target), MOCK_PID, MOCK_PID, MOCK_PID,
                        MOCK_PID + 1);
    if (model->has_stacks)
        sqlite3_str_appendf(sql, "INSERT INTO CallstackFrame VALUES (%d, %d, %lld, %d, 1);",
                            CALLED_BY_MAIN, MOCK_PID, id_of_function(MAIN),
                            MAIN * FUNCTION_BYTES + 1);
}

/* A part of a function's run. */
struct run_part {
    size_t function;
    int window, tid;
    double from, to; /* as shares of the function's whole */
};

static void add_row(sqlite3_str *sql, const struct model *model, struct run_part part)
{
    sqlite3_str_appendf(sql, "(%d, %d, %d, %lld, %d, %d", part.window, MOCK_PID, part.tid,
                        id_of_function(part.function), (int)part.function * FUNCTION_BYTES,
                        model->has_stacks && part.function != MAIN ? CALLED_BY_MAIN : 0);
    for (size_t i = 0; i < model->events.count; i++) {
        const char *event = model->events.items[i];
        double whole = count_of(model, event, part.function) * (same(event, "CPU_TIME") ? 1000 : 1);
        sqlite3_str_appendf(sql, ", %lld", llround(whole * part.to) - llround(whole * part.from));
    }
    sqlite3_str_appendall(sql, ")");
}

static void add_sample_rows(sqlite3_str *sql, const struct model *model)
{
    sqlite3_str_appendall(sql, "CREATE TABLE " SAMPLE_TABLE " (windowId, processId, threadId, "
                               "functionId, moduleRVA, callsiteId");
    for (size_t i = 0; i < model->events.count; i++) {
        AUTO_FREE char *column = event_column(&(struct event){.id = id_of_event(model, i)});
        sqlite3_str_appendf(sql, ", \"%w\"", column);
    }
    sqlite3_str_appendall(sql, "); INSERT INTO " SAMPLE_TABLE " VALUES ");
    int window = 0;
    for (size_t function = 0; function < MOCK_FUNCTIONS; function++) {
        int windows =
            (int)lround(count_of(model, "CPU_TIME", function) * 1000 / SAMPLES_PER_WINDOW);
        for (int i = 0; i < windows; i++) {
            double from = (double)i / windows, to = (double)(i + 1) / windows;
            double handover = (i + MAIN_THREAD_SHARE) / windows;
            sqlite3_str_appendall(sql, window++ ? "," : "");
            add_row(sql, model, (struct run_part){function, window, MOCK_PID, from, handover});
            sqlite3_str_appendall(sql, ",");
            add_row(sql, model, (struct run_part){function, window, MOCK_PID + 1, handover, to});
        }
    }
}

int write_mock_database(const char *path, const pmx_value *run)
{
    AUTO_MODEL struct model model = read_model(run);
    sqlite3 *database;
    unlink(path);
    int code = sqlite3_open(path, &database);
    sqlite3_str *sql = sqlite3_str_new(database);
    sqlite3_str_appendall(sql, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN;");
    add_catalog(sql, &model);
    add_sample_rows(sql, &model);
    sqlite3_str_appendall(sql, "; COMMIT");
    if (!code)
        code = sqlite3_exec(database, sqlite3_str_value(sql), NULL, NULL, NULL);
    sqlite3_free(sqlite3_str_finish(sql));
    sqlite3_close(database);
    return code ? pmx->fail(PMX_IO, "Check the free space in TMPDIR.", "cannot write %s: %s", path,
                            sqlite3_errstr(code))
                : PMX_OK;
}
