/* report.csv: a run of sections, each a title and its rows. */
#include "plugins/uprof/console.h"
#include "plugins/uprof/database/samples.h"
#include "plugins/uprof/ranking.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <time.h>

#define MAX_EVENTS 1000
#define MAX_EVENT_COLUMNS 64
#define FORMULAS "DERIVED METRICS"

enum layout { NO_ROWS, FIELDS, EVENTS, RANKED, TABLE };

struct report {
    struct reader *reader;
    struct rankings rankings;
    char *title;
    enum layout layout;
    enum subject subject; /* RANKED */
    struct section table;
    struct words header; /* of `table`, or of the current events */
    struct words events; /* their names; "" for one that was not sampled */
    size_t formulas;
    bool has_tables, has_details, has_tracing;
};

static int report_version(const struct reader *reader)
{
    return version_number(field(reader, "uProf Version"));
}

static void end_section(struct report *report)
{
    struct reader *reader = report->reader;
    /* One line of words above a report is a remark of whoever saved it. */
    if (report->table.rows == 1 && !*field(reader, "uProf Version"))
        section_free(&report->table);
    section_keep(&report->table, &reader->csv, reader->result,
                 *report->title ? report->title : "untitled");
    words_free(&report->header);
    report->header = (struct words){0};
    report->layout = NO_ROWS;
}

static void begin_section(struct report *report)
{
    end_section(report);
    free(report->title);
    AUTO_FREE char *title = row_key(&report->reader->csv);
    report->title = xstrndup(title, 500);
    report->has_details |= starts_with(title, "PROFILE REPORT FOR");
    report->has_tracing |= ends_with(title, "TRACING REPORT");
}

static bool is_preamble(const char *title)
{
    return same(title, "EXECUTION") || same(title, "PROFILE DETAILS");
}

static enum layout choose_layout(struct report *report)
{
    struct csv_file *csv = &report->reader->csv;
    const char *title = report->title;
    if (same(title, "MONITORED EVENTS"))
        return EVENTS;
    const char *second = csv_cell(csv, 1);
    if (is_preamble(title) || same(title, "ENVIRONMENT") || ends_with(title, "SNAPSHOT") ||
        (csv->count <= 2 && ends_with(csv_cell(csv, 0), ":")) ||
        (csv->count == 2 && isdigit((unsigned char)*second)))
        return FIELDS;
    for (size_t i = 0; i < csv->count; i++)
        report->table.headless |= *csv_cell(csv, i) && is_number_cell(csv_cell(csv, i));
    report->has_tables |= !ends_with(title, "Per Node") && !same(title, FORMULAS);
    return TABLE;
}

/* Past the preamble, a number is a metric of the whole run. */
static void add_field(struct report *report)
{
    struct reader *reader = report->reader;
    AUTO_FREE char *key = row_key(&reader->csv);
    AUTO_FREE char *value = row_value(&reader->csv);
    if (is_preamble(report->title) || ends_with(csv_cell(&reader->csv, 0), ":")) {
        keep_field(reader, key, value);
        return;
    }
    const char *unit = "";
    double number = leading_number(reader, value, &unit);
    bool timed = same(unit, "seconds"), bare = ends_with(report->title, "SNAPSHOT");
    AUTO_FREE char *path = bare ? xstrdup(key) : xasprintf("%s / %s", report->title, key);
    AUTO_FREE char *name = xasprintf("%s%s", path, timed ? " (seconds)" : "");
    if (isnan(number) || (*unit && !timed))
        keep_field(reader, name, value);
    else if (count_field(reader))
        pmx_put_number(pmx_map(reader->facts, "metrics"), name, number);
}

/* An interval is a time, a number of events ("250000", "250000 ops"), or a frequency such as
 * "100Hz". */
static void keep_interval(struct report *report, const char *event, const char *text)
{
    const char *unit = "";
    double interval = leading_number(report->reader, text, &unit);
    bool timer = same(event, "CPU_TIME");
    if (timer && interval > 0 && starts_with(unit, "milli"))
        report->rankings.interval_sec = interval / 1000;
    else if (!timer && interval > 1 && (!*unit || same(unit, "ops") || same(unit, "fetches")))
        pmx_put_number(report->rankings.periods, event, interval);
}

/* Each kind of event has a header of its own, and rows that start with an empty cell. */
static void add_event(struct report *report)
{
    struct reader *reader = report->reader;
    struct csv_file *csv = &reader->csv;
    if (*csv_cell(csv, 0)) {
        words_free(&report->header);
        report->header = (struct words){0};
        csv_copy_row(csv, &report->header);
        return;
    }
    if (report->events.count >= MAX_EVENTS)
        return;
    AUTO_FREE char *event = xstrndup(csv_cell(csv, 1), strcspn(csv_cell(csv, 1), " "));
    bool sampled = false; /* rather than traced, or derived from IBS samples */
    pmx_table *table = pmx->add_table(reader->result, "monitored_events");
    for (size_t i = 1; i < report->header.count && i < csv->count && i <= MAX_EVENT_COLUMNS; i++) {
        const char *heading = report->header.items[i];
        if (find_column(table, heading) < 0 &&
            pmx_count(pmx_get(pmx->table_info(table), "columns")) >= MAX_EVENT_COLUMNS)
            break;
        pmx->set_cell(table, (uint32_t)report->events.count,
                      pmx->add_column(table, heading, PMX_STRING, NULL), 0, csv_cell(csv, i));
        if (same(heading, "Interval") && *csv_cell(csv, i)) {
            keep_interval(report, event, csv_cell(csv, i));
            sampled = true;
        }
    }
    words_add(&report->events, sampled ? event : "");
}

/* A formula like "( A * 100 ) / B" or "(A / B) * 100" shows a rate, and what it is divided by. */
static void keep_denominator(struct report *report)
{
    const struct csv_file *csv = &report->reader->csv;
    const char *divisor = strrchr(csv_cell(csv, 1), '/');
    if (!divisor || report->formulas++ >= MAX_EVENTS)
        return;
    divisor += strspn(divisor, "/( ");
    AUTO_FREE char *event = xstrndup(divisor, strpbrk(divisor, "+-") ? 0 : strcspn(divisor, " )*"));
    if (!isdigit((unsigned char)*event))
        pmx_put_text(report->rankings.denominators, csv_cell(csv, 0), event);
}

static void add_table_row(struct report *report)
{
    struct csv_file *csv = &report->reader->csv;
    struct words *header = &report->header;
    bool repeats_header = !report->table.headless && header->count == csv->count;
    for (size_t i = 0; repeats_header && i < csv->count; i++)
        repeats_header = same(header->items[i], csv_cell(csv, i));
    if (csv->text.unended && csv->width < header->count)
        csv_check_width(csv, header->count);
    if (!header->count)
        csv_copy_row(csv, header);
    if (!repeats_header)
        section_add_row(&report->table, csv);
    if (same(report->title, FORMULAS))
        keep_denominator(report);
}

/* A header in the middle of a table: after a blank row, words where the last row had numbers. */
static bool starts_next_table(const struct report *report)
{
    const struct csv_file *csv = &report->reader->csv;
    if (report->layout != TABLE || !csv->blank_before || report->table.rows < 2 ||
        csv->count == report->header.count)
        return false;
    for (size_t i = 0; i < csv->count; i++)
        if (is_number_cell(csv_cell(csv, i)))
            return false;
    return true;
}

static double bare_time_sec(const struct report *report)
{
    const char *command = field(report->reader, "Report Command");
    if (strstr(command, "--show-percentage"))
        return 0;
    if (strstr(command, "--show-sample-count") && report->rankings.interval_sec)
        return report->rankings.interval_sec;
    if (report_version(report->reader) >= 500)
        return 1;
    /* Before 5.0 it counts samples, by default of 1 ms. */
    return report->rankings.interval_sec ? report->rankings.interval_sec : 1e-3;
}

static void read_row(struct report *report)
{
    struct reader *reader = report->reader;
    struct csv_file *csv = &reader->csv;
    const char *first = csv_cell(csv, 0);
    if (starts_with(first, "AMD uProf (Version") && *field(reader, "uProf Version")) {
        text_fail(&csv->text, "Import each report by itself.", "a second report starts here");
    } else if (starts_with(first, "AMD uProf (Version")) {
        AUTO_FREE char *version = find_version(first);
        keep_field(reader, "uProf Version", version);
    } else if (at_title(csv) || (csv->count == 1 && !*report->title && !report->layout)) {
        begin_section(report);
    } else if (csv->count == 1 && (*first == '(' || starts_with(first, "Note:"))) {
        keep_field(reader, report->title, first);
    } else if (ranking_at(reader, &report->rankings, report->title) != SUBJECTS) {
        end_section(report);
        report->layout = RANKED;
        report->has_tables = true;
        report->subject = ranking_at(reader, &report->rankings, report->title);
        report->rankings.bare_time_sec = bare_time_sec(report);
        read_ranking(reader, &report->rankings, report->subject, report->title);
    } else {
        if (starts_next_table(report))
            end_section(report);
        if (report->layout == NO_ROWS || report->layout == RANKED)
            report->layout = choose_layout(report);
        if (report->layout == FIELDS)
            add_field(report);
        else if (report->layout == EVENTS)
            add_event(report);
        else
            add_table_row(report);
    }
}

/* uProf marks no end, so what must come next tells whether the report is whole. */
static void check_whole(struct report *report)
{
    struct reader *reader = report->reader;
    const struct rankings *rankings = &report->rankings;
    const struct ranking *threads = &rankings->of[THREADS];
    bool ends_in_threads = report->layout == RANKED && report->subject == THREADS;
    double rounding =
        rankings->bare_time_sec ? 0 : 0.01 * (double)threads->rows; /* of percentages */
    bool traced = same(field(reader, "OpenMP Tracing Enabled"), "Yes") ||
                  same(field(reader, "Profile Session Type"), "MPI Trace");
    if (!report->has_tables && !reader->origin->measured)
        text_fail_cut_short(&reader->csv.text, "it ends before its first table");
    else if (report->layout == NO_ROWS && report->has_tables)
        warn_cut_short(reader, "it ends in the title \"%s\"", report->title);
    else if (rankings->last_number_short)
        warn_cut_short(reader, "its last number has fewer decimals than all others");
    else if (rankings->of[FUNCTIONS].read && report_version(reader) >= 400 && !threads->read)
        warn_cut_short(reader, "it has no table of threads, so rows and totals may be missing");
    else if (ends_in_threads && (double)threads->rows < threads->cutoff &&
             ranking_sum(rankings, THREADS) + rounding <
                 ranking_sum(rankings, PROCESSES) * 0.9995 &&
             !reader->origin->measured)
        warn_cut_short(reader, "its threads add up to less than its processes");
    else if (traced && !report->has_tracing)
        warn_cut_short(reader, "it has no tracing report");
    else if (strstr(field(reader, "Report Command"), "--detail") && !report->has_details)
        warn_cut_short(reader, "it was made with --detail, and has no details");
    else if (report->layout != RANKED && !reader->origin->measured)
        add_line(reader->facts, "notes",
                 "uProf does not mark the end of a report. If this file was cut short, rows after "
                 "those of \"%s\" are missing.",
                 report->title);
}

static void note_hidden_events(struct report *report)
{
    struct reader *reader = report->reader;
    AUTO_BUF struct buf hidden = {0};
    for (size_t i = 0; i < report->events.count; i++) {
        const char *event = report->events.items[i];
        struct pmx_metric metric = {.size = sizeof metric};
        bool shown = !*event;
        for (uint32_t id = 1; !shown && pmx->get_metric(reader->result, id, &metric); id++)
            shown = strcasestr(metric.name, event);
        if (!shown)
            buf_join(&hidden, ", ", event);
    }
    if (hidden.length && report->rankings.of[FUNCTIONS].rows)
        add_line(reader->facts, "notes",
                 "These events were sampled, but the report's view has no column of their own: %s. "
                 "The backend option `view` chooses another view.",
                 hidden.data);
}

static double clock_time(const char *text)
{
    struct tm when = {0};
    return strptime(text, "%a %b %d %H:%M:%S %Y", &when) ? (double)timegm(&when) : NAN;
}

static void put_elapsed(struct reader *reader)
{
    double duration = field_number(reader, "Profile Duration");
    double span = clock_time(field(reader, "Profile End Time")) -
                  clock_time(field(reader, "Profile Start Time"));
    if (span > duration + 2)
        add_line(
            reader->facts, "notes",
            "The profiled time is unknown: the report's Profile Duration is %g s, but %g s lie "
            "between its start and end, as when a profile was paused.",
            duration, span);
    else if (duration >= 0)
        pmx_put_number(reader->facts, "elapsed_sec", duration);
}

static void put_analysis(struct reader *reader)
{
    static const char *const configs[][2] = {
        {"Time-based Sampling", "tbp"},
        {"Hotspots", "hotspots"},
        {"Threading Analysis", "threading"},
        {"Overview", "overview"},
        {"Assess Performance", "assess"},
        {"Assess Performance (Extended)", "assess_ext"},
        {"Investigate Data Access", "data_access"},
        {"Investigate Instruction Access", "inst_access"},
        {"Investigate Branching", "branch"},
        {"Instruction-based Sampling", "ibs"},
        {"Cache Analysis", "memory"},
        {"Custom Profile", "custom"},
        {"MPI Trace", "mpi"},
    };
    const char *analysis = field(reader, "Profile Session Type");
    for (size_t i = 0; i < COUNT_OF(configs); i++)
        if (!strcasecmp(analysis, configs[i][0]))
            analysis = configs[i][1];
    struct pmx_metric first = {.size = sizeof first};
    bool is_timed = pmx->get_metric(reader->result, 1, &first) && same(first.name, "cpu_time");
    if (!*analysis)
        analysis = is_timed ? "tbp" : "custom";
    pmx_put_text(reader->facts, "analysis", analysis);
}

void describe_profile(struct reader *reader)
{
    if (!pmx_get(reader->facts, "elapsed_sec"))
        put_elapsed(reader);
    if (!reader->origin->measured)
        put_analysis(reader);
}

/* The report is uProf's own reading of its data, so it stands where the two differ. */
static void add_profile(struct report *report)
{
    struct reader *reader = report->reader;
    AUTO_FREE char *disagreement =
        reader->samples ? find_disagreement(&report->rankings, reader->samples) : NULL;
    if (disagreement) {
        add_line(reader->facts, "warnings",
                 "The session's " REPORT_FILE " and " SAMPLE_DATABASE " disagree: %s. This result "
                 "has the report's numbers, without stacks, threads or time. For the database's, "
                 "import the session without its report.",
                 disagreement);
        reader->samples = NULL;
    }
    if (reader->samples)
        replace_columns(&report->rankings, reader->samples, reader->result);
    add_held_functions(reader, &report->rankings);
    if (reader->samples)
        reader->csv.text.status = add_samples(reader->samples, reader->result);
}

static void finish_report(struct report *report)
{
    struct reader *reader = report->reader;
    const struct rankings *rankings = &report->rankings;
    add_profile(report);
    check_whole(report);
    end_section(report);
    if (reader->csv.text.status)
        return;
    add_unlisted(reader, rankings);
    note_hidden_events(report);
    if (!report->has_tables || (rankings->of[FUNCTIONS].read && !rankings->of[FUNCTIONS].rows))
        add_line(reader->facts, "warnings",
                 "uProf's report has no samples: let the program run for longer.");
    describe_profile(reader);
}

void read_report(struct reader *reader)
{
    struct report report = {.reader = reader,
                            .rankings = {.periods = pmx_new_map(), .denominators = pmx_new_map()},
                            .title = xstrdup("")};
    while (csv_next(&reader->csv))
        read_row(&report);
    if (!reader->csv.text.status)
        finish_report(&report);
    section_free(&report.table);
    rankings_free(&report.rankings);
    words_free(&report.header);
    words_free(&report.events);
    free(report.title);
}
