/* The summary report, as CSV or text: nested names with values, and tables between them. */
#include "plugins/common/section.h"
#include "plugins/vtune/profile.h"
#include "plugins/vtune/vtune.h"
#include <profmux/sdk/number.h>

#include <ctype.h>
#include <math.h>
#include <string.h>

#define ELAPSED "Elapsed Time"
#define PLATFORM "Collection and Platform Info"
#define MAX_LEVELS 16
#define MAX_ENTRIES 2000
#define LONGEST_NAME 200
#define BLANKS_PER_LEVEL 4

enum table_kind { NO_TABLE, HOTSPOTS, PARAMETERS, OTHER_TABLE };

struct summary {
    const struct reading *reading;
    struct row_reader *reader;
    char *names[MAX_LEVELS]; /* the path to the last entry */
    size_t depth, entries;
    bool platform_seen, has_other_functions;
    enum table_kind table;
    struct section section;
    struct profile hotspots;
};

bool is_summary_header(const struct csv_file *csv)
{
    return csv_find(csv, "Hierarchy Level") == 0 && csv_find(csv, "Metric Name") == 1;
}

/* In a log, the first line stands at the end of a line of progress. */
static const char *without_progress(const char *line)
{
    const char *start = strstr(line, "Executing actions") ? strstr(line, ELAPSED ":") : NULL;
    return start ? start : line;
}

bool starts_text_summary(const char *line)
{
    return starts_with(without_progress(line), ELAPSED ":") || same(line, PLATFORM);
}

/* ---- Entries -------------------------------------------------------------------------------- */

static bool in_platform(const struct summary *summary)
{
    return summary->depth && (same(summary->names[0], PLATFORM) || same(summary->names[0], "CPU"));
}

static void enter(struct summary *summary, size_t level, const char *name)
{
    while (summary->depth > level || summary->depth == MAX_LEVELS)
        free(summary->names[--summary->depth]);
    summary->names[summary->depth++] = xstrndup(name, strnlen(name, LONGEST_NAME));
    summary->platform_seen |= same(name, PLATFORM);
}

/* Nested names are joined by colons, as in the headers of the other reports. */
static char *current_key(const struct summary *summary)
{
    struct buf key = {0};
    bool under_root = summary->depth > 1 &&
                      (same(summary->names[0], ELAPSED) || same(summary->names[0], PLATFORM));
    for (size_t i = under_root; i < summary->depth; i++)
        buf_join(&key, ":", summary->names[i]);
    return buf_take(&key);
}

static void add_entry(struct summary *summary, size_t level, const char *name, const char *text)
{
    enter(summary, level, name);
    if (!*text || ++summary->entries > MAX_ENTRIES)
        return;
    pmx_value *facts = pmx->result_info(summary->reading->result);
    AUTO_FREE char *key = current_key(summary);
    double value;
    if (in_platform(summary) || !is_value(text)) {
        /* What VTune launched for us was only the program's stub. */
        if (summary->reading->imported || !same(key, "Application Command Line"))
            pmx_put_text(pmx_map(facts, "platform_info"), key, text);
    } else if (!reader_value(summary->reader, text, &value, NULL)) {
        pmx_put_number(pmx_map(facts, "metrics"), key, value);
    }
}

/* ---- Tables --------------------------------------------------------------------------------- */

static void end_table(struct summary *summary)
{
    if (summary->table == OTHER_TABLE)
        section_keep(&summary->section, &summary->reader->csv, summary->reading->result,
                     summary->depth ? summary->names[summary->depth - 1] : "summary");
    summary->table = NO_TABLE;
}

/* The current row is the header. */
static void begin_table(struct summary *summary)
{
    const struct csv_file *csv = &summary->reader->csv;
    end_table(summary);
    if (csv->count == 2 && same(csv_cell(csv, 0), "Parameter")) {
        summary->table = PARAMETERS;
    } else if (csv_find(csv, "Function") == 0 && csv_find(csv, "CPU Time") > 0 &&
               !summary->hotspots.columns.count) {
        summary->table = HOTSPOTS;
        if (!summary->reading->facts_only)
            profile_begin(&summary->hotspots, summary->reader);
    } else {
        summary->table = OTHER_TABLE;
        summary->has_other_functions |= csv_find(csv, "Function") == 0;
        section_add_row(&summary->section, csv);
    }
}

static void add_table_row(struct summary *summary)
{
    const struct csv_file *csv = &summary->reader->csv;
    if (summary->table == PARAMETERS)
        add_entry(summary, 1, csv_cell(csv, 0), csv_cell(csv, 1));
    else if (summary->table == OTHER_TABLE)
        section_add_row(&summary->section, csv);
    else if (!summary->reading->facts_only)
        profile_add_row(&summary->hotspots, summary->reader);
}

/* ---- The two forms -------------------------------------------------------------------------- */

/* A value with a bare delimiter in it, such as a command line, has become several cells. */
static void add_csv_entry(struct summary *summary, size_t level)
{
    const struct csv_file *csv = &summary->reader->csv;
    AUTO_BUF struct buf value = {0};
    for (size_t i = 1; i < csv->count; i++)
        buf_join(&value, (char[]){isprint(csv->separator) ? csv->separator : ' ', 0},
                 csv_cell(csv, i));
    end_table(summary);
    add_entry(summary, level, csv_cell(csv, 0), buf_text(&value));
}

/* "LEVEL,NAME,VALUE"; a row of a table has more cells. */
static void read_csv_line(struct summary *summary, const char *line)
{
    struct csv_file *csv = &summary->reader->csv;
    if (!reader_split(summary->reader, line))
        return;
    struct number first;
    if (!read_number(csv_cell(csv, 0), '.', &first) || *first.rest || first.value < 0 ||
        first.value > MAX_LEVELS)
        return; /* the rest of a value that has line breaks */
    size_t level = (size_t)first.value;
    csv_drop_first_cell(csv);
    if (csv->count <= 2 || (level && in_platform(summary)))
        add_csv_entry(summary, level);
    else if (summary->table)
        add_table_row(summary);
    else
        begin_table(summary);
}

static void read_text_entry(struct summary *summary, char *line)
{
    size_t indent = strspn(line, " ");
    char *name = trim(line), *colon = strstr(name, ": ");
    if (*name == '|' || *name == '-' || strchr(name, '=') == name + strcspn(name, "= :"))
        return; /* advice, a title's underline, or the rest of a value that has line breaks */
    if (colon)
        *colon = '\0';
    else if (ends_with(name, ":"))
        name[strlen(name) - 1] = '\0';
    add_entry(summary, indent / BLANKS_PER_LEVEL, name, colon ? trim(colon + 1) : "");
}

/* A table has no closing line: it ends where a line does not fit its columns. */
static void read_text_line(struct summary *summary, const char *raw)
{
    struct row_reader *reader = summary->reader;
    AUTO_FREE char *line = xstrdup(without_progress(raw));
    if (tool_message(line))
        return;
    if (summary->table && reader_split(reader, line) && reader->csv.count > 1) {
        add_table_row(summary);
        return;
    }
    if (summary->table == PARAMETERS && strchr(line, '='))
        return;
    end_table(summary);
    if (!line[strspn(line, " ")])
        return;
    const char *next = text_next(&reader->csv.text);
    if (next && is_ruler(next)) {
        reader_use_ruler(reader, next);
        if (reader_split(reader, line))
            begin_table(summary);
        return;
    }
    if (next)
        text_unread(&reader->csv.text);
    read_text_entry(summary, line);
}

/* ---- The whole ------------------------------------------------------------------------------ */

static void describe_run(pmx_value *facts)
{
    const pmx_value *platform = pmx_get(facts, "platform_info");
    const char *cpu = pmx_text(platform, "CPU:Name", "Unknown");
    if (!same(cpu, "Unknown"))
        pmx_put_text(facts, "cpu_model", cpu);
    if (pmx_get(platform, "Application Command Line"))
        pmx_put_copy(facts, "target", pmx_get(platform, "Application Command Line"));
    if (pmx_get(pmx_get(facts, "metrics"), ELAPSED))
        pmx_put_copy(facts, "elapsed_sec", pmx_get(pmx_get(facts, "metrics"), ELAPSED));
}

static void complete_profile(struct summary *summary, pmx_value *facts)
{
    double total = pmx_number(pmx_get(facts, "metrics"), "CPU Time", NAN);
    double rest = total - summary->hotspots.cpu_time;
    if (!isnan(total))
        add_unlisted_time(summary->reading->result, rest > 1e-9 * total ? rest : 0);
    if (summary->hotspots.rows)
        profile_finish(&summary->hotspots);
    if (!summary->hotspots.rows && summary->has_other_functions)
        add_line(facts, "notes", "This summary's top functions are a table of `report_summary`.");
    else
        add_line(facts, "notes", "This summary lists %s; VTune's hotspots report has them all.",
                 summary->hotspots.rows ? "only the top functions" : "no functions");
}

int read_summary(struct row_reader *reader, bool is_text, const struct reading *reading)
{
    struct text_file *text = &reader->csv.text;
    struct summary summary = {
        .reading = reading, .reader = reader, .hotspots = {.result = reading->result}};
    if (is_text)
        reader->csv.decimal = '.';
    for (const char *line; (line = text_next(text));) {
        if (starts_with(line, "If you want to skip descriptions"))
            break;
        (is_text ? read_text_line : read_csv_line)(&summary, line);
    }
    end_table(&summary);
    if (!summary.entries && reading->imported)
        text_fail(text, "Check that the copy is whole.", "the summary has no values");

    pmx_value *facts = pmx->result_info(reading->result);
    if (reading->imported)
        describe_run(facts);
    if (!reading->facts_only && !text->status)
        complete_profile(&summary, facts);
    if (summary.entries > MAX_ENTRIES)
        add_line(facts, "warnings", "Only the summary's first %d values are kept.", MAX_ENTRIES);
    if (!summary.platform_seen)
        add_line(facts, "warnings", "%s may be cut short: it lacks the closing section, %s.",
                 base_name(text->name), PLATFORM);
    warn_if_unended(text, reading->result);
    while (summary.depth)
        free(summary.names[--summary.depth]);
    section_free(&summary.section);
    profile_free(&summary.hotspots);
    return text->status;
}
