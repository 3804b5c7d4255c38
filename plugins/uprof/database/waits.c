/* os.db: the calls in which threads waited, under the config `threading`. */
#include "plugins/uprof/database/samples.h"

#include "plugins/uprof/call.h"
#include "plugins/uprof/database/engine.h"
#include <profmux/sdk/file.h>

#include <string.h>

enum { START, DURATION, PROCESS_ID, THREAD_ID, FUNCTION_ID, CALLSTACK_ID };

/* A sleep stands in both tables. Creating a thread, which has the objType 0, is no wait. */
#define WAITS                                                                                      \
    "SELECT startTime, max(duration), processId, threadId, functionId, callstackId FROM ("         \
    "SELECT startTime, duration, processId, threadId, functionId, callstackId FROM ThreadState "   \
    "WHERE objType IS NOT 0 UNION ALL "                                                            \
    "SELECT startTime, duration, processId, threadId, sysId, callstackId FROM SysCall) "           \
    "GROUP BY processId, threadId, startTime"

struct wait {
    struct event_site site;
    double from_sec, seconds;
};

static struct wait read_wait(struct catalog *catalog, struct database *database)
{
    return (struct wait){
        .site = {.pid = database_integer(database, PROCESS_ID),
                 .tid = database_integer(database, THREAD_ID),
                 .callstack_id = database_integer(database, CALLSTACK_ID),
                 .function = find_function(catalog, database_integer(database, FUNCTION_ID)),
                 .offset = -1},
        .from_sec = database_amount(database, START) / 1e9,
        .seconds = database_amount(database, DURATION) / 1e9,
    };
}

/* The call as its manual names it: `___pthread_cond_wait@@GLIBC_2.3` is `pthread_cond_wait`. */
static char *call_name(const char *symbol)
{
    if (starts_with(symbol, "__GI_"))
        symbol += strlen("__GI_");
    symbol += strspn(symbol, "_");
    return *symbol ? xstrndup(symbol, strcspn(symbol, "@")) : xstrdup("unknown");
}

static void add_wait(struct catalog *catalog, pmx_result *result, const struct wait *wait)
{
    if (is_called_by_stub(catalog, &wait->site))
        return;
    struct pmx_metric metric = {.size = sizeof metric, .name = "wait_time", .unit = "seconds"};
    uint32_t symbol = function_at(catalog, wait->site.function)->name;
    AUTO_FREE char *call = call_name(strings_at(&catalog->texts, symbol));
    struct pmx_sample sample = {.size = sizeof sample,
                                .stack = catalog_stack(catalog, result, &wait->site),
                                .labels = catalog_labels(catalog, result, &wait->site, call),
                                .metric = pmx->add_metric(result, &metric),
                                .value = wait->seconds,
                                .from_sec = wait->from_sec,
                                .to_sec = wait->from_sec + wait->seconds};
    pmx->add_sample(result, &sample);
}

/* So that code without a symbol has one name in the stacks of samples and of waits. */
static void share_bases(struct catalog *catalog, const struct catalog *of_samples)
{
    for (uint32_t id = 1; id <= of_samples->modules.count; id++) {
        const struct module *known = module_at(of_samples, id);
        uint32_t path = strings_find(&catalog->texts, strings_at(&of_samples->texts, known->path));
        uint32_t module = records_find(&catalog->modules, &path);
        if (path && module && known->base_known) {
            module_at(catalog, module)->base = known->base;
            module_at(catalog, module)->base_known = true;
        }
    }
}

void add_waits(const char *folder, const struct catalog *of_samples, const pmx_value *stub,
               struct symbols *symbols, pmx_result *result)
{
    AUTO_FREE char *path = xasprintf("%s/" WAIT_DATABASE, folder);
    if (!is_file(path))
        return;
    AUTO_DATABASE struct database database = {0};
    __attribute__((cleanup(catalog_free))) struct catalog catalog;
    catalog_begin(&catalog, of_samples->session, stub);
    open_session_database(
        &database, path,
        KEYS("ThreadState", "SysCall", "Callstack", "Function", "Module", "Process", "Thread"));
    catalog_read(&catalog, &database, "Thread");
    catalog_read_stacks(&catalog, &database, "Callstack");
    /* A first reading finds any damage, so that the result gets all waits or none. */
    for (database_select(&database, WAITS); database_next(&database);)
        read_wait(&catalog, &database);
    share_bases(&catalog, of_samples);
    if (!database.status)
        find_binaries(&catalog, symbols);
    for (database_select(&database, WAITS); database_next(&database);) {
        struct wait wait = read_wait(&catalog, &database);
        add_wait(&catalog, result, &wait);
    }
    if (database.status)
        add_line(pmx->result_info(result), "warnings", "The waits are missing: %s.",
                 pmx_text(pmx->error(), "message", ""));
}
