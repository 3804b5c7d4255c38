#include "plugins/uprof/series.h"

#include <math.h>
#include <string.h>

#define DAY_MS 86400000.0

struct series_column {
    uint32_t name; /* in `names`; 0 for a cell that is not kept */
    char *unit;
    uint32_t type, number; /* in the table; 0 until the first row has told its type */
};

void series_begin(struct series *series, struct reader *reader)
{
    series->table = pmx->add_table(reader->result, "timechart");
    series->columns = xcalloc(series->width, sizeof *series->columns);
    pmx->add_column(series->table, "time", PMX_NUMBER, "seconds");
    strings_intern(&series->names, "time");
    if (!(series->interval_ms > 0))
        series->interval_ms = NAN;
}

void series_add_counter(struct series *series, size_t cell, const char *name, const char *unit)
{
    AUTO_FREE char *numbered = xasprintf("%s%scolumn %zu", name, *name ? ", " : "", cell + 1);
    bool is_free = *name && !strings_find(&series->names, name);
    series->columns[cell].name = strings_intern(&series->names, is_free ? name : numbered);
    series->columns[cell].unit = xstrdup(unit ? unit : "");
}

static void add_cell(struct series *series, struct csv_file *csv, size_t cell)
{
    struct series_column *column = &series->columns[cell];
    if (!column->type) {
        column->type = is_number_cell(csv_cell(csv, cell)) ? PMX_NUMBER : PMX_STRING;
        column->number = pmx->add_column(series->table, strings_at(&series->names, column->name),
                                         column->type, *column->unit ? column->unit : NULL);
    }
    double value = NAN;
    if (column->type == PMX_STRING || !csv_number(csv, cell, &value))
        pmx->set_cell(series->table, series->rows, column->number, value, csv_cell(csv, cell));
}

/* "1:22:7:219" is hours, minutes, seconds and milliseconds. */
static double time_of_day_ms(const char *text)
{
    const char *blank = strrchr(text, ' '); /* after a date */
    unsigned hours, minutes, seconds, milliseconds;
    char more;
    if (sscanf(blank ? blank + 1 : text, "%2u:%2u:%2u:%3u%c", &hours, &minutes, &seconds,
               &milliseconds, &more) != 4)
        return NAN;
    return ((hours * 60.0 + minutes) * 60 + seconds) * 1000 + milliseconds;
}

/* The first row ends the first interval. */
static bool advance_time(struct series *series, struct csv_file *csv)
{
    double step = isnan(series->interval_ms) ? 0 : series->interval_ms;
    if (series->time_column >= 0) {
        const char *stamp = csv_cell(csv, series->time_column);
        double clock_ms = time_of_day_ms(stamp);
        if (isnan(clock_ms))
            return !text_fail(&csv->text, "Import uProf's own file.",
                              "'%.40s' is not a time like 13:05:59:120", stamp);
        double passed = clock_ms - series->last_clock_ms;
        if (passed < -DAY_MS / 2) /* midnight */
            passed += DAY_MS;
        if (series->rows && passed >= 0) /* else the clock was set back */
            step = passed;
        series->last_clock_ms = clock_ms;
    }
    series->elapsed_ms += step;
    series->time = series->elapsed_ms / 1000;
    return true;
}

void series_add_row(struct series *series, struct reader *reader)
{
    struct csv_file *csv = &reader->csv;
    size_t decimals = decimals_of(csv_cell(csv, series->width - 1));
    /* A run that was killed leaves a part of a row, and the rows before it are good. */
    if (csv->text.unended && (csv->count < series->width || decimals < series->decimals)) {
        warn_cut_short(reader, "its last row is incomplete, and was left out");
        return;
    }
    series->decimals = !series->rows || decimals == series->decimals ? decimals : 0;
    if (csv_check_width(csv, series->width) || !advance_time(series, csv))
        return;
    pmx->set_cell(series->table, series->rows, 0, series->time, NULL);
    for (size_t i = 0; i < series->width; i++)
        if (series->columns[i].name)
            add_cell(series, csv, i);
    series->rows++;
}

void series_end(struct series *series, struct reader *reader)
{
    if (!reader->csv.text.status) {
        if (!isnan(series->interval_ms))
            pmx_put_number(reader->facts, "interval_ms", series->interval_ms);
        pmx_put_number(reader->facts, "duration_sec", series->time);
        if (!pmx_get(reader->facts, "elapsed_sec"))
            pmx_put_number(reader->facts, "elapsed_sec", series->time);
        if (!series->rows)
            add_line(reader->facts, "warnings",
                     "The file has no records: the run ended before its first interval, or the "
                     "file was cut short.");
        warn_if_unended(&reader->csv.text, reader->result);
    }
    for (size_t i = 0; i < series->width; i++)
        free(series->columns[i].unit);
    free(series->columns);
    strings_free(&series->names);
}
