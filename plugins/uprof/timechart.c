/* timechart.csv: fields, a table of the counters, and their records. */
#include "plugins/uprof/console.h"
#include "plugins/uprof/series.h"

#include <string.h>

struct counters {
    int name_column, unit_column; /* -1 outside their table */
    struct strings names;
    struct words units; /* in the order of `names` */
    struct section table;
};

static void add_counter(struct counters *counters, const struct csv_file *csv)
{
    if (strings_intern(&counters->names, csv_cell(csv, counters->name_column)) >
        counters->units.count)
        words_add(&counters->units, csv_cell(csv, counters->unit_column));
    section_add_row(&counters->table, csv);
}

/* Reads up to the header of the records. */
static bool read_preamble(struct reader *reader, struct counters *counters)
{
    struct csv_file *csv = &reader->csv;
    while (csv_next(csv)) {
        const char *first = csv_cell(csv, 0);
        if (csv_find(csv, "RecordId") >= 0 && csv_find(csv, "Timestamp") >= 0)
            return true;
        if (starts_with(first, CLI " Version")) {
            AUTO_FREE char *version = find_version(first);
            keep_field(reader, "uProf Version", version);
        } else if (csv_find(csv, "COUNTER ID") >= 0) {
            counters->name_column = csv_find(csv, "NAME");
            counters->unit_column = csv_find(csv, "UNIT");
            section_add_row(&counters->table, csv);
        } else if (csv->count == 1) {
            counters->name_column = -1;
        } else if (counters->name_column >= 0) {
            add_counter(counters, csv);
        } else {
            keep_row_as_field(reader);
        }
    }
    text_fail_cut_short(&csv->text, "it ends before its records");
    return false;
}

static void read_records(struct reader *reader, struct counters *counters)
{
    struct csv_file *csv = &reader->csv;
    struct series series = {.interval_ms = field_number(reader, "Sampling Interval"),
                            .width = csv->count,
                            .time_column = csv_find(csv, "Timestamp")};
    series_begin(&series, reader);
    for (size_t i = 0; i < csv->count; i++) {
        const char *name = csv_cell(csv, i);
        uint32_t known = strings_find(&counters->names, name);
        if ((long)i != series.time_column && strcasecmp(name, "RecordId"))
            series_add_counter(&series, i, name, known ? counters->units.items[known - 1] : NULL);
    }
    while (csv_next(csv))
        series_add_row(&series, reader);
    /* With a program, the duration is only a limit. */
    double planned = field_number(reader, "Profile Duration");
    if (series.rows && !*field(reader, "Target Path") && !reader->origin->measured &&
        series.time < planned * 0.9 - 2 * series.interval_ms / 1000)
        add_line(reader->facts, "warnings",
                 "The records cover %g of %g seconds: the run was stopped, or the file was cut "
                 "short.",
                 series.time, planned);
    series_end(&series, reader);
}

void read_timechart(struct reader *reader)
{
    struct counters counters = {.name_column = -1, .unit_column = -1};
    if (read_preamble(reader, &counters))
        read_records(reader, &counters);
    if (!reader->csv.text.status)
        section_keep(&counters.table, &reader->csv, reader->result, "PROFILED COUNTERS");
    pmx_put_text(reader->facts, "analysis", "timechart");
    section_free(&counters.table);
    strings_free(&counters.names);
    words_free(&counters.units);
}
