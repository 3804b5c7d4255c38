/* Compares a session's database with the functions of its report. */
#include "plugins/uprof/columns.h"
#include "plugins/uprof/database/samples.h"

#include <math.h>
#include <string.h>

#define ROUNDING 0.00005 /* a report has four decimals */

struct audit {
    struct samples *samples;
    struct rankings *rankings;
    uint32_t *functions; /* the catalog's, for each row of the report; 0 where it has none */
    char *disagreement;  /* the first */
};

static bool is_near(double reported, double surveyed, size_t rows)
{
    return fabs(reported - surveyed) <= ROUNDING * (double)rows + 1e-12 * fabs(reported);
}

/* The event that a column of the report shows, or NULL. */
static struct event *event_of(struct samples *samples, const struct column *column)
{
    bool adds_up = column->role == VALUE && !column->mean && !same(column->unit, "percent");
    return adds_up ? find_event(&samples->events, column->name) : NULL;
}

static double held_value(const struct rankings *rankings, size_t row, size_t column)
{
    return rankings->held.values[row * rankings->of[FUNCTIONS].width + column];
}

static bool row_agrees(const struct audit *audit, size_t row, uint32_t function)
{
    const struct ranking *ranking = &audit->rankings->of[FUNCTIONS];
    for (size_t i = 0; i < ranking->width; i++) {
        const struct event *event = event_of(audit->samples, &ranking->columns[i]);
        if (event && !is_near(held_value(audit->rankings, row, i),
                              surveyed_value(audit->samples, function, event), 1))
            return false;
    }
    return true;
}

/* The report has an address where the database has an offset. They lie whole pages apart, so the
 * first such row of a module tells its base. */
static void infer_base(const struct audit *audit, size_t row, uint32_t module_id, uint64_t address)
{
    struct catalog *catalog = &audit->samples->catalog;
    struct module *module = module_at(catalog, module_id);
    module->base_known = true;
    for (uint32_t id = 1; id <= catalog->functions.count; id++) {
        const struct function *function = function_at(catalog, id);
        if (function->module == module_id && !function->name && function->offset <= address &&
            (address - function->offset) % PAGE_BYTES == 0 && row_agrees(audit, row, id)) {
            module->base = address - function->offset;
            return;
        }
    }
}

static uint32_t function_of_row(const struct audit *audit, size_t row)
{
    struct catalog *catalog = &audit->samples->catalog;
    const struct held_functions *held = &audit->rankings->held;
    const char *name = strings_at(&held->texts, held->rows[row].name);
    uint32_t path = strings_find(&catalog->texts, strings_at(&held->texts, held->rows[row].module));
    struct function key = {.module = records_find(&catalog->modules, &path),
                           .name = strings_find(&catalog->texts, name)};
    const char *address_text = strstr(name, "!0x");
    if (!key.module || (!key.name && !address_text))
        return 0;
    if (!key.name) {
        uint64_t address = strtoull(address_text + 1, NULL, 16);
        if (!module_at(catalog, key.module)->base_known)
            infer_base(audit, row, key.module, address);
        key.offset = address - module_at(catalog, key.module)->base;
    }
    return records_find(&catalog->functions, &key);
}

static void disagree(struct audit *audit, const struct column *column, const char *subject,
                     double reported, double surveyed)
{
    if (!audit->disagreement)
        audit->disagreement =
            xasprintf("%s of %.200s is %.15g in the report, and %.15g in the database",
                      column->name, subject, reported, surveyed);
}

/* Namesakes are one function, of which the report may list only some. */
static void check_functions(struct audit *audit, size_t index, const struct event *event)
{
    const struct held_functions *held = &audit->rankings->held;
    const struct catalog *catalog = &audit->samples->catalog;
    for (size_t row = 0; row < held->count; row++) {
        uint32_t function = audit->functions[row];
        double reported = held_value(audit->rankings, row, index);
        double surveyed = function ? surveyed_value(audit->samples, function, event) : 0;
        bool is_part = function && function_at(catalog, function)->namesakes > 1;
        if (!isnan(reported) && !is_near(reported, surveyed, 1) &&
            !(is_part && reported < surveyed))
            disagree(audit, &audit->rankings->of[FUNCTIONS].columns[index],
                     strings_at(&held->texts, held->rows[row].name), reported, surveyed);
    }
}

/* The table of modules leaves out what the survey does: the stub's own code. */
static void check_total(struct audit *audit, const struct column *listed, const struct event *event)
{
    const struct ranking *modules = &audit->rankings->of[MODULES];
    const struct column *column = column_named(modules, listed->name);
    double surveyed = surveyed_value(audit->samples, 0, event);
    bool is_whole = (double)modules->rows < modules->cutoff;
    if (column && !is_near(column->sum, surveyed, modules->rows) &&
        (is_whole || column->sum > surveyed))
        disagree(audit, listed, "all modules", column->sum, surveyed);
}

char *find_disagreement(struct rankings *rankings, struct samples *samples)
{
    const struct ranking *ranking = &rankings->of[FUNCTIONS];
    AUTO_FREE uint32_t *functions = xcalloc(rankings->held.count + 1, sizeof *functions);
    struct audit audit = {.samples = samples, .rankings = rankings, .functions = functions};
    for (size_t i = 0; i < ranking->width; i++) {
        struct event *event = event_of(samples, &ranking->columns[i]);
        /* Under --show-event-count, a report multiplies the samples by their period. */
        if (event && event->kind == FIXED_PERIOD && pmx_get(rankings->periods, event->name) &&
            !ranking->columns[i].period)
            event->scale = event->period;
    }
    for (size_t row = 0; row < rankings->held.count; row++)
        functions[row] = function_of_row(&audit, row);
    for (size_t i = 0; i < ranking->width; i++) {
        const struct event *event = event_of(samples, &ranking->columns[i]);
        if (event) {
            check_functions(&audit, i, event);
            check_total(&audit, &ranking->columns[i], event);
        }
    }
    return audit.disagreement;
}

void replace_columns(struct rankings *rankings, struct samples *samples, pmx_result *result)
{
    const struct ranking *ranking = &rankings->of[FUNCTIONS];
    for (size_t i = 0; i < ranking->width; i++) {
        struct column *column = &ranking->columns[i];
        struct event *event = event_of(samples, column);
        if (event) {
            event->metric = metric_of(result, column);
            column->replaced = true;
        } else if (column->inclusive) {
            column->replaced = samples->catalog.has_stacks && same(column->unit, "seconds");
        } else if (column->role == VALUE) {
            column->replaced =
                !column->id && add_rate_metric(&samples->events, result, column->name);
            if (!column->replaced)
                metric_of(result, column);
        }
    }
}
