/* The metric files of AMDuProfPcm: fields and topology, then a time series or cumulative tables. */
#include "plugins/uprof/series.h"

#include <fnmatch.h>
#include <math.h>
#include <string.h>

static bool at_metrics(const struct csv_file *csv)
{
    for (size_t i = 0; i < csv->count; i++)
        if (*csv_cell(csv, i))
            return ends_with(csv_cell(csv, i), " METRICS") ||
                   (i == 0 && same(csv_cell(csv, 0), "Metric"));
    return false;
}

/* The header of a series that has lost its preamble and its row of groups. */
static bool at_bare_header(const struct csv_file *csv)
{
    return names_pcm_metrics(csv->line) ||
           !fnmatch("@(@(Core|CCX|CCD|Package)-[0-9]*|System ?Aggregated?)",
                    csv_cell(csv, *csv_cell(csv, 0) ? 0 : 1), FNM_EXTMATCH);
}

/* Reads up to the first row about metrics. */
static bool read_preamble(struct reader *reader)
{
    struct csv_file *csv = &reader->csv;
    AUTO_SECTION struct section table = {0};
    AUTO_FREE char *title = xstrdup("untitled");
    while (csv_next(csv) && !at_metrics(csv) && !at_bare_header(csv)) {
        const char *first = csv_cell(csv, 0), *colon = strchr(first, ':');
        if (csv->count > 1 && !ends_with(first, ":")) {
            section_add_row(&table, csv);
            continue;
        }
        section_keep(&table, csv, reader->result, title);
        if (csv->count > 1) {
            keep_row_as_field(reader);
        } else if (starts_with(first, "Profile Time:")) {
            keep_field(reader, "Profile Time", colon + 1 + strspn(colon + 1, " "));
        } else {
            free(title);
            title = row_key(csv);
        }
    }
    section_keep(&table, csv, reader->result, title);
    return csv->count || !text_fail_cut_short(&csv->text, "it ends before its metrics");
}

/* A row for each metric, and a column for each scope. The system's, or the only one, is the
 * result's. */
static void read_cumulative(struct reader *reader, const char *first_title)
{
    struct csv_file *csv = &reader->csv;
    AUTO_SECTION struct section table = {0};
    AUTO_FREE char *title = xstrdup(first_title);
    bool of_all = false;
    do {
        double value;
        if (csv->count == 1 && at_metrics(csv)) {
            section_keep(&table, csv, reader->result, title);
            free(title);
            title = row_key(csv);
        } else if (!table.rows) {
            of_all = csv->count == 2 || starts_with(csv_cell(csv, 1), "System");
            section_add_row(&table, csv);
        } else if (csv->count > 1) {
            section_add_row(&table, csv);
            if (of_all && is_number_cell(csv_cell(csv, 1)) && !csv_number(csv, 1, &value) &&
                !isnan(value) && count_field(reader))
                pmx_put_number(pmx_map(reader->facts, "metrics"), csv_cell(csv, 0), value);
        }
    } while (csv_next(csv));
    section_keep(&table, csv, reader->result, title);
    warn_if_unended(&csv->text, reader->result);
    pmx_put_text(reader->facts, "analysis", "pcm");
}

static bool is_remark(const struct csv_file *csv)
{
    return csv->count == 1 && starts_with(csv_cell(csv, 0), "Profiling ");
}

static bool at_values(const struct csv_file *csv)
{
    for (size_t i = 0; i < csv->count; i++)
        if (*csv_cell(csv, i) && is_number_cell(csv_cell(csv, i)))
            return true;
    return false;
}

/* A scope, such as a core, stands only over the first of its metrics. */
static void add_counters(struct series *series, const struct words *scopes,
                         const struct words *names)
{
    size_t scope_count = 0;
    for (size_t i = 0; i < scopes->count; i++)
        scope_count += *scopes->items[i] != '\0';
    const char *scope = "";
    for (size_t i = 0; i < names->count; i++) {
        const char *name = names->items[i], *open = strrchr(name, '(');
        if (i < scopes->count && *scopes->items[i] && scope_count > 1)
            scope = scopes->items[i];
        if (!strcasecmp(name, "Timestamp")) {
            series->time_column = (long)i;
            continue;
        }
        AUTO_FREE char *unit =
            open && ends_with(open, ")") ? xstrndup(open + 1, strlen(open) - 2) : NULL;
        AUTO_FREE char *scoped = xasprintf("%.100s%s%s", scope, *scope ? " / " : "", name);
        series_add_counter(series, i, scoped, unit);
    }
}

/* The header is a row of groups, one of scopes and one of metrics. */
static void read_series(struct reader *reader)
{
    struct csv_file *csv = &reader->csv;
    AUTO_WORDS struct words scopes = {0};
    AUTO_WORDS struct words names = {0};
    for (bool more = true; more && !at_values(csv); more = csv_next(csv)) {
        if (is_remark(csv))
            continue;
        words_free(&scopes);
        scopes = names;
        names = (struct words){0};
        csv_copy_row(csv, &names);
    }
    struct series series = {.interval_ms = field_number(reader, "Sample interval (ms)"),
                            .width = names.count,
                            .time_column = -1};
    if (!names.count) {
        text_fail(&csv->text, "Import AMDuProfPcm's own file.", "the metrics have no names");
        return;
    }
    series_begin(&series, reader);
    add_counters(&series, &scopes, &names);
    if (isnan(series.interval_ms) && series.time_column < 0) {
        series.interval_ms = 1000;
        add_line(
            reader->facts, "warnings",
            "The file has no times and no sample interval: its rows are taken to be 1 s apart.");
    }
    for (bool more = csv->count; more; more = csv_next(csv))
        if (!is_remark(csv))
            series_add_row(&series, reader);
    series_end(&series, reader);
    pmx_put_text(reader->facts, "analysis", "timechart");
}

void read_pcm(struct reader *reader)
{
    struct csv_file *csv = &reader->csv;
    if (!read_preamble(reader))
        return;
    if (!at_metrics(csv)) {
        read_series(reader);
        return;
    }
    AUTO_FREE char *group = same(csv_cell(csv, 0), "Metric") ? xstrdup("METRICS") : row_key(csv);
    if (!same(csv_cell(csv, 0), "Metric") && !csv_next(csv))
        text_fail_cut_short(&csv->text, "it ends before its metrics");
    else if (same(csv_cell(csv, 0), "Metric"))
        read_cumulative(reader, group);
    else
        read_series(reader);
}
