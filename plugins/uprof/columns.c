#include "plugins/uprof/columns.h"

#include "support/intern.h"

#include <string.h>

const char *subject_heading(enum subject subject)
{
    static const char *const headings[] = {"FUNCTION", "PROCESS", "MODULE", "THREAD"};
    return headings[subject];
}

static bool is_one_of(const char *text, const char *const *names)
{
    for (; *names; names++)
        if (!strcasecmp(text, *names))
            return true;
    return false;
}
#define IS_ONE_OF(text, ...) is_one_of(text, (const char *const[]){__VA_ARGS__, NULL})

static double seconds_in(const char *unit)
{
    if (IS_ONE_OF(unit, "(seconds)", "(second)", "(sec)", "(s)"))
        return 1;
    if (IS_ONE_OF(unit, "(milliseconds)", "(milli-seconds)", "(msec)", "(ms)"))
        return 1e-3;
    if (IS_ONE_OF(unit, "(microseconds)", "(usec)", "(us)"))
        return 1e-6;
    return IS_ONE_OF(unit, "(nanoseconds)", "(nsec)", "(ns)") ? 1e-9 : 0;
}

static bool describe_time(struct column *column, const char *heading, struct rankings *rankings)
{
    const char *unit = heading + strcspn(heading, "(");
    AUTO_FREE char *stem = xstrndup(heading, (size_t)(unit - heading));
    bool inclusive = IS_ONE_OF(trim(stem), "Inclusive Time", "TOTAL_CPU_TIME");
    double scale = *unit ? seconds_in(unit) : rankings->bare_time_sec;
    if (!scale || (!inclusive && !IS_ONE_OF(stem, "CPU_TIME")))
        return false;
    rankings->bare_time_used |= !*unit;
    column->name = xstrdup(inclusive ? "cpu_time.inclusive" : "cpu_time");
    column->role = VALUE;
    column->unit = "seconds";
    column->scale = scale;
    column->inclusive = inclusive;
    return true;
}

static void describe_event(struct column *column, const char *heading, bool as_percent)
{
    const char *parenthesis = strrchr(heading, '(');
    column->name = xstrdup(heading);
    column->unit = as_percent ? "percent" : "count";
    if (parenthesis && seconds_in(parenthesis)) {
        column->unit = seconds_in(parenthesis) == 1 ? "seconds" : NULL;
    } else if (strchr(heading, '%')) {
        column->unit = "percent";
        column->mean = true;
    } else if (IS_ONE_OF(heading, "IPC", "CPI") || strstr(heading, "(PT") ||
               starts_with(heading, "AVE_") || strstr(heading, "_AVE") || strstr(heading, "_AVG") ||
               strstr(heading, "_RATE") || strstr(heading, "_RATIO") || strstr(heading, "_PER_")) {
        column->unit = NULL;
        column->mean = true;
    }
}

/* With these weights, the mean of IPC, CPI and rates per thousand instructions is exact. */
static void choose_weights(struct column *columns, size_t width)
{
    int first = -1, cycles = -1, instructions = -1;
    for (int i = (int)width - 1; i >= 0; i--) {
        if ((columns[i].role == VALUE || columns[i].role == UNDECIDED) && !columns[i].mean)
            first = i;
        if (same(columns[i].name, "CYCLES_NOT_IN_HALT"))
            cycles = i;
        if (same(columns[i].name, "RETIRED_INST"))
            instructions = i;
    }
    for (size_t i = 0; i < width; i++) {
        const char *name = columns[i].name;
        int best = same(name, "CPI") || strstr(name, "(PTI)")   ? instructions
                   : same(name, "IPC") || strstr(name, "(PTC)") ? cycles
                                                                : -1;
        columns[i].weight = best >= 0 ? best : first;
    }
}

struct column *read_columns(struct reader *reader, struct rankings *rankings, enum subject subject)
{
    const struct csv_file *csv = &reader->csv;
    struct column *columns = xcalloc(csv->count, sizeof *columns);
    struct strings taken = {0};
    for (size_t i = 0; i < csv->count; i++) {
        struct column *column = &columns[i];
        const char *heading = csv_cell(csv, i);
        column->scale = 1;
        if (!describe_time(column, heading, rankings))
            describe_event(column, heading, !rankings->bare_time_sec);
        if (!*heading || strings_find(&taken, column->name)) {
            /* The same event may be sampled twice, with different masks. */
            char *name = xasprintf("%s%scolumn %zu", column->name, *heading ? ", " : "", i + 1);
            free(column->name);
            column->name = name;
        } else if (IS_ONE_OF(heading, subject_heading(subject))) {
            column->role = NAME;
        } else if (subject == FUNCTIONS && IS_ONE_OF(heading, "Module")) {
            column->role = MODULE;
        } else if (IS_ONE_OF(heading, "THREAD ID", "PROCESS ID", "PID", "TID", "Line", "Rank")) {
            column->role = IDENTIFIER;
        }
        strings_intern(&taken, column->name);
    }
    strings_free(&taken);
    choose_weights(columns, csv->count);
    return columns;
}

uint32_t metric_of(pmx_result *result, struct column *column)
{
    if (!column->id) {
        bool higher = same(column->name, "IPC") || (column->mean && strstr(column->name, "_HIT"));
        struct pmx_metric metric = {
            .size = sizeof metric,
            .aggregate = column->mean ? PMX_MEAN : PMX_SUM,
            .name = column->name,
            .unit = column->unit,
            .better = higher ? PMX_HIGHER_IS_BETTER : PMX_LOWER_IS_BETTER,
        };
        column->id = pmx->add_metric(result, &metric);
    }
    return column->id;
}
