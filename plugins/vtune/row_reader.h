/* The rows of a VTune table, whether it is CSV with any delimiter or fixed-width text. */
#ifndef VTUNE_ROW_READER_H
#define VTUNE_ROW_READER_H

#include <profmux/sdk/csv_file.h>

/* Starts as {0}; open `csv`, and read the current row from it. */
struct row_reader {
    struct csv_file csv;

    /* Private. */
    char *delimiter;    /* if it has several characters */
    struct span *spans; /* the columns of fixed-width text */
    size_t span_count, span_capacity;
    struct buf line; /* the current line, rewritten as CSV */
};

void reader_close(struct row_reader *reader);
#define AUTO_ROW_READER __attribute__((cleanup(reader_close)))

/* Whether a line is the dashes under the header of fixed-width text. */
bool is_ruler(const char *line);
/* From now on, lines are split into the columns of that ruler. */
void reader_use_ruler(struct row_reader *reader, const char *ruler);
/* Finds the delimiter under which `fits` accepts the line, which is then the current row. */
bool reader_find_delimiter(struct row_reader *reader, const char *line,
                           bool (*fits)(const struct csv_file *csv));
/* Makes a line the current row. False if it is blank, or does not fit the ruler. */
bool reader_split(struct row_reader *reader, const char *line);
bool reader_is_fixed_width(const struct row_reader *reader);

/* A value in base units ("1.5ms" is 0.0015), or NaN if it is missing. `unit`, if not NULL, gets
 * "seconds", "percent", "bytes", "Hz" or NULL. Fails on other text. */
int reader_value(struct row_reader *reader, const char *text, double *value, const char **unit);
/* Whether the text starts with a number that has a known unit, or none. */
bool is_value(const char *text);

#endif
