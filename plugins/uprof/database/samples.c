#include "plugins/uprof/database/samples.h"

#include "plugins/uprof/call.h"
#include "plugins/uprof/database/engine.h"
#include <profmux/sdk/file.h>

#include <math.h>

#define FRAME_TABLE "CallstackFrame"
#define MAX_SUMS 20000000 /* functions times events */
#define ROWS_PER_PROGRESS 1000000

/* The columns of select_samples(). */
enum { WINDOW, PROCESS_ID, THREAD_ID, FUNCTION_ID, OFFSET, CALLSITE_ID, FIRST_EVENT };

static void select_samples(struct samples *samples)
{
    AUTO_BUF struct buf sql = {0};
    buf_puts(&sql, "SELECT windowId, processId, threadId, functionId, moduleRVA, callsiteId");
    for (size_t i = 0; i < samples->events.count; i++) {
        AUTO_FREE char *column = event_column(&samples->events.of[i]);
        buf_printf(&sql, ", \"%s\"", column);
    }
    buf_puts(&sql, " FROM " SAMPLE_TABLE);
    database_select(&samples->database, sql.data);
}

static struct event_site read_site(struct samples *samples)
{
    struct database *database = &samples->database;
    return (struct event_site){
        .pid = database_integer(database, PROCESS_ID),
        .tid = database_integer(database, THREAD_ID),
        .callstack_id = database_integer(database, CALLSITE_ID),
        .function = find_function(&samples->catalog, database_integer(database, FUNCTION_ID)),
        .offset = database_integer(database, OFFSET),
    };
}

/* One for each event. The function 0 holds the totals. */
static struct function_sum *sums_of(struct samples *samples, uint32_t function)
{
    size_t needed = ((size_t)function + 1) * samples->events.count;
    if (needed > MAX_SUMS) {
        database_fail(&samples->database, "it has over %d functions times events", MAX_SUMS);
        return samples->sums;
    }
    GROW(samples->sums, samples->sum_capacity, needed);
    while (samples->sum_count < needed)
        samples->sums[samples->sum_count++] = (struct function_sum){0};
    return &samples->sums[needed - samples->events.count];
}

double surveyed_value(const struct samples *samples, uint32_t function, const struct event *event)
{
    size_t index = function * samples->events.count + (size_t)(event - samples->events.of);
    return index < samples->sum_count ? event_value(event, samples->sums[index].amount) : 0;
}

/* ---- The survey ----------------------------------------------------------------------------- */

static void survey_row(struct samples *samples)
{
    struct event_site site = read_site(samples);
    int64_t window = database_integer(&samples->database, WINDOW);
    if (window < 0)
        database_fail(&samples->database, "a sample lies before the start");
    if (!window)
        samples->first_window = 0;
    samples->refers_to_stacks |= site.callstack_id != 0;
    if (is_stub_function(&samples->catalog, site.function))
        return;
    struct function_sum *sums = sums_of(samples, site.function);
    for (size_t i = 0; i < samples->events.count; i++) {
        double amount = database_amount(&samples->database, FIRST_EVENT + (int)i);
        sums[i].amount += amount;
        samples->sums[i].amount += amount;
    }
    samples->rows++;
}

/* uProf 5.3 may keep the frames in a file of their own. */
static int read_separate_stacks(struct samples *samples)
{
    AUTO_FREE char *path = xasprintf("%s/" STACK_DATABASE, samples->folder);
    AUTO_DATABASE struct database database = {0};
    if (is_file(path) && !open_session_database(&database, path, KEYS(FRAME_TABLE)))
        catalog_read_stacks(&samples->catalog, &database, FRAME_TABLE);
    return database.status;
}

static int survey(struct samples *samples)
{
    struct database *database = &samples->database;
    open_session_database(
        database, samples->path,
        KEYS(SAMPLE_TABLE, FRAME_TABLE, "Function", "Module", "Process", "ProcessThread"));
    read_events(&samples->events, samples->catalog.session, database);
    catalog_read(&samples->catalog, database, "ProcessThread");
    catalog_read_stacks(&samples->catalog, database, FRAME_TABLE);
    if (database->status)
        return database->status;
    sums_of(samples, 0);
    for (select_samples(samples); database_next(database);)
        survey_row(samples);
    if (!database->status && samples->refers_to_stacks && !samples->catalog.has_stacks)
        return read_separate_stacks(samples);
    return database->status;
}

struct samples *survey_samples(const char *folder, const pmx_value *session, const pmx_value *stub)
{
    struct samples *samples = xcalloc(1, sizeof *samples);
    samples->folder = xstrdup(folder);
    samples->path = xasprintf("%s/" SAMPLE_DATABASE, folder);
    samples->stub = stub;
    samples->first_window = 1; /* as in 5.0, where the window N ends at N intervals */
    catalog_begin(&samples->catalog, session, stub);
    pmx->progress(-1, "reading uProf's database");
    if (survey(samples))
        samples_free(&samples);
    return samples;
}

void samples_free(struct samples **pointer)
{
    struct samples *samples = *pointer;
    if (!samples)
        return;
    database_close(&samples->database);
    catalog_free(&samples->catalog);
    events_free(&samples->events);
    if (samples->symbols)
        symbols_free(samples->symbols);
    free(samples->sums);
    free(samples->path);
    free(samples->folder);
    free(samples);
    *pointer = NULL;
}

/* ---- Adding --------------------------------------------------------------------------------- */

/* 0 if the session does not tell. */
static double window_sec(const pmx_value *session)
{
    enum { CPU_PROFILE = 1 };
    PMX_EACH (translation, pmx_get(session, "translation"))
        if (pmx_number(translation, "category", CPU_PROFILE) == CPU_PROFILE)
            return fmin(fmax(pmx_number(translation, "aggregateInterval", 0), 0), 1e9) / 1000;
    return 0;
}

/* The value of a further part of a function's sum. 3,288 samples of 0.001 s would add up to
 * 3.2879999999997; parts that are multiples of the last bit of the whole add up to it exactly. */
static double next_part(const struct event *event, struct function_sum *sum, double amount)
{
    if (event->kind != TIMER)
        return event_value(event, amount);
    double whole = event_value(event, sum->amount), last_bit = nextafter(whole, INFINITY) - whole;
    double before = round(event_value(event, sum->added) / last_bit);
    sum->added += amount;
    return (round(event_value(event, sum->added) / last_bit) - before) * last_bit;
}

static void add_row(struct samples *samples, pmx_result *result, double width_sec)
{
    struct event_site site = read_site(samples);
    if (is_stub_function(&samples->catalog, site.function))
        return;
    double window = (double)(database_integer(&samples->database, WINDOW) - samples->first_window);
    struct pmx_sample sample = {.size = sizeof sample,
                                .stack = catalog_stack(&samples->catalog, result, &site),
                                .labels = catalog_labels(&samples->catalog, result, &site, NULL),
                                .from_sec = window * width_sec,
                                .to_sec = (window + 1) * width_sec};
    /* Counters that are read at each tick of the timer have as many samples as it. Else a row is
     * at least one sample. */
    size_t event_count = samples->events.count;
    double amounts[MAX_SAMPLED_EVENTS], readings = 1;
    for (size_t i = 0; i < event_count; i++) {
        amounts[i] = database_amount(&samples->database, FIRST_EVENT + (int)i);
        if (samples->events.of[i].kind == TIMER)
            readings = fmax(1, amounts[i]);
    }
    struct function_sum *sums = sums_of(samples, site.function);
    for (size_t i = 0; i < event_count; i++) {
        const struct event *event = &samples->events.of[i];
        if (!event->metric || amounts[i] == 0)
            continue;
        sample.metric = event->metric;
        sample.value = next_part(event, &sums[i], amounts[i]);
        sample.count = (uint64_t)(event->kind == COUNTED ? readings : amounts[i]);
        pmx->add_sample(result, &sample);
    }
}

static void note_gaps(const struct samples *samples, pmx_value *facts)
{
    const struct catalog *catalog = &samples->catalog;
    AUTO_BUF struct buf changed = {0};
    for (uint32_t id = 1; id <= catalog->modules.count; id++)
        if (module_at(catalog, id)->has_changed)
            buf_join(&changed, ", ",
                     base_name(strings_at(&catalog->texts, module_at(catalog, id)->path)));
    if (changed.length)
        add_line(facts, "notes",
                 "These files are not the ones that uProf profiled, so their functions have no "
                 "lines or instructions: %.400s.",
                 changed.data);
    if (samples->refers_to_stacks && !catalog->has_stacks)
        add_line(facts, "warnings", "The session's databases lack the stacks of its samples.");
    if (window_sec(catalog->session) == 0)
        add_line(facts, "notes",
                 SESSION_FILE " has no aggregateInterval, so samples have no time.");
}

int add_samples(struct samples *samples, pmx_result *result)
{
    samples->symbols = symbols_new();
    if (!pmx_get(samples->catalog.session, "mock")) /* whose functions are in no file */
        find_binaries(&samples->catalog, samples->symbols);
    add_event_metrics(&samples->events, result);
    double width_sec = window_sec(samples->catalog.session);
    select_samples(samples);
    for (uint64_t row = 1; database_next(&samples->database); row++) {
        add_row(samples, result, width_sec);
        if (row % ROWS_PER_PROGRESS == 0)
            pmx->progress(fmin(1, (double)row / (double)samples->rows), "adding uProf's samples");
    }
    if (samples->database.status)
        return samples->database.status;
    note_gaps(samples, pmx->result_info(result));
    add_waits(samples->folder, &samples->catalog, samples->stub, samples->symbols, result);
    keep_code(samples->symbols, result);
    return PMX_OK;
}
