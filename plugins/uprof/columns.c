#include "plugins/uprof/columns.h"

#include <profmux/sdk/intern.h>
#include <profmux/sdk/number.h>

#include <fnmatch.h>
#include <math.h>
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
    if (inclusive && !rankings->bare_time_sec) { /* its heading still says seconds */
        *column = (struct column){.name = xstrdup("CPU_TIME.inclusive"),
                                  .role = VALUE,
                                  .unit = "percent",
                                  .scale = 1,
                                  .inclusive = true};
        return true;
    }
    if (!scale || (!inclusive && !IS_ONE_OF(stem, "CPU_TIME")))
        return false;
    column->name = xstrdup(inclusive ? "cpu_time.inclusive" : "cpu_time");
    column->role = VALUE;
    column->unit = "seconds";
    column->scale = scale;
    column->inclusive = inclusive;
    return true;
}

static void describe_event(struct column *column, const char *heading,
                           const struct rankings *rankings)
{
    const char *parenthesis = strrchr(heading, '(');
    column->name = xstrdup(heading);
    column->unit = rankings->bare_time_sec ? "count" : "percent";
    if (parenthesis && seconds_in(parenthesis)) {
        column->unit = seconds_in(parenthesis) == 1 ? "seconds" : NULL;
    } else if (strchr(heading, '%')) {
        column->unit = "percent";
        column->mean = true;
    } else if (pmx_get(rankings->denominators, heading) || IS_ONE_OF(heading, "IPC", "CPI") ||
               strstr(heading, "(PT") || ends_with(heading, "_PTI") ||
               starts_with(heading, "AVE_") || strstr(heading, "_AVE") || strstr(heading, "_AVG") ||
               strstr(heading, "_RATE") || strstr(heading, "_RATIO") || strstr(heading, "_PER_")) {
        column->unit = NULL;
        column->mean = true;
    }
}

/* The event that a rate is divided by, for a report that does not say; or NULL. */
static const char *usual_denominator(const char *rate)
{
    static const char *const known[][2] = {
        {"CPI", "RETIRED_INST"},
        {"*(PTI)", "RETIRED_INST"},
        {"IPC", "CYCLES_NOT_IN_HALT"},
        {"*(PTC)", "CYCLES_NOT_IN_HALT"},
        {"IBS_LD_*_RATE_%", "IBS_LOAD"},
        {"IBS_ST_*_RATE_%", "IBS_STORE"},
        {"@(%IBS_BR_MISP|IBS_BR_MISP_RATE_%)", "IBS_BR"},
        {"IBS_LD_L1_DC_MISS_LAT_AVE", "IBS_LD_L1_DC_MISS"},
        {"%IBS_LD_*_HIT_LAT", "IBS_LD_L1_DC_MISS_LAT"},
        {"%IBS_*_COMP_TO_RETIRE_CYCLES", "IBS_COMP_TO_RETIRE_CYCLES"},
        {"%IBS_*_CYCLES", "IBS_TAG_TO_RETIRE_CYCLES"},
        {"@(IBS_*_PTI|%IBS_@(BR|TAKEN_BR|RET|LOAD|STORE|LOAD_STORE))", "IBS_ALL_OPS"},
    };
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (!fnmatch(known[i][0], rate, FNM_EXTMATCH))
            return known[i][1];
    return NULL;
}

/* A rate is weighted by its denominator, or for want of that by the first column that adds up. */
static void choose_weight(struct column *rate, const struct column *columns, size_t width,
                          const struct rankings *rankings)
{
    const char *denominator =
        pmx_text(rankings->denominators, rate->name, usual_denominator(rate->name));
    rate->weight = -1;
    for (size_t i = 0; i < width && !rate->exact; i++) {
        if ((columns[i].role != VALUE && columns[i].role != UNDECIDED) || columns[i].mean)
            continue;
        rate->exact = same(columns[i].name, denominator);
        if (rate->exact || rate->weight < 0)
            rate->weight = (int)i;
    }
}

static bool at_percentages(const struct csv_file *csv, const struct words *header)
{
    for (size_t i = 0; i < header->count; i++)
        if (ends_with(csv_cell(csv, i), "%") && is_number_cell(csv_cell(csv, i)) &&
            (same(header->items[i], "CPU_TIME") || same(header->items[i], "CYCLES_NOT_IN_HALT")))
            return true;
    return false;
}

/* Where an event is sampled every so many times, uProf reports the samples, or with
 * --show-event-count their multiple. Before 5.0, only the numbers show which. */
static bool at_sample_counts(const struct reader *reader, const struct rankings *rankings,
                             const struct words *header)
{
    if (!rankings->bare_time_sec || strstr(field(reader, "Report Command"), "--show-event-count"))
        return false;
    for (size_t i = 0; i < header->count; i++) {
        double period = pmx_number(rankings->periods, header->items[i], 0);
        struct number number;
        if (period && read_number(csv_cell(&reader->csv, i), '.', &number) && number.value > 0)
            return fmod(number.value, period) != 0;
    }
    return false;
}

struct column *read_columns(struct reader *reader, struct rankings *rankings, enum subject subject,
                            const struct words *header)
{
    struct column *columns = xcalloc(header->count, sizeof *columns);
    struct strings taken = {0};
    if (at_percentages(&reader->csv, header))
        rankings->bare_time_sec = 0;
    bool sample_counts = at_sample_counts(reader, rankings, header);
    for (size_t i = 0; i < header->count; i++) {
        struct column *column = &columns[i];
        const char *heading = header->items[i];
        column->scale = 1;
        if (!describe_time(column, heading, rankings))
            describe_event(column, heading, rankings);
        column->period = sample_counts ? pmx_number(rankings->periods, heading, 0) : 0;
        if (column->period)
            column->unit = "samples";
        if (!*heading || strings_find(&taken, column->name)) {
            /* The same event may be sampled twice, with different masks. */
            char *name = xasprintf("%s%scolumn %zu", column->name, *heading ? ", " : "", i + 1);
            free(column->name);
            column->name = name;
        } else if (IS_ONE_OF(heading, subject_heading(subject))) {
            column->role = NAME;
        } else if (subject == FUNCTIONS && IS_ONE_OF(heading, "Module")) {
            column->role = MODULE;
        } else if (IS_ONE_OF(heading, "THREAD ID", "PROCESS ID", "PID", "TID", "Line", "Rank",
                             "MPI RANK ID")) {
            column->role = IDENTIFIER;
        }
        strings_intern(&taken, column->name);
    }
    strings_free(&taken);
    for (size_t i = 0; i < header->count; i++)
        if (columns[i].mean)
            choose_weight(&columns[i], columns, header->count, rankings);
    return columns;
}

uint32_t metric_of(pmx_result *result, struct column *column)
{
    if (!column->id) {
        /* A hit in a further cache, or in DRAM, is a miss in the first. */
        bool higher = same(column->name, "IPC") || !fnmatch("*_L1_*_HIT_RATE*", column->name, 0);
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

const struct column *column_named(const struct ranking *ranking, const char *name)
{
    for (size_t i = 0; i < ranking->width; i++)
        if (ranking->columns[i].role == VALUE && same(ranking->columns[i].name, name))
            return &ranking->columns[i];
    return NULL;
}
