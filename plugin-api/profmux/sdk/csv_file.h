/* Rows of a CSV file, through libcsv, as vendors write them and spreadsheets save them.
 *
 *     AUTO_CSV struct csv_file csv = {0};
 *     csv_open(&csv, path);
 *     while (csv_next(&csv))
 *         if (csv_number(&csv, 1, &value))
 *             break;
 *     return csv.text.status;
 *
 * Cells are trimmed and unquoted. Text after a closing quote stays in its cell, so that
 * `"CPU_TIME" (seconds)` reads as `CPU_TIME (seconds)`. Report faults of your own with
 * text_fail(&csv.text, ...), which names the line. */
#ifndef PROFMUX_SDK_CSV_FILE_H
#define PROFMUX_SDK_CSV_FILE_H

#include <profmux/sdk/text_file.h>

struct csv_file {
    struct text_file text;
    char separator; /* from `sep=`, else detected: comma, semicolon, tab or '|'. You may set it */
    char decimal;   /* '.' or ',' if you know it; else looked for when a number needs it */

    /* The current row. */
    const char *line;    /* as it stands in the file (the last line, of a row that has several) */
    size_t count;        /* cells, without the empty ones at its end; never 0 */
    size_t width;        /* cells, with them */
    size_t indent;       /* blanks before the text of the first cell */
    size_t blank_before; /* rows above it that were skipped, being empty or only separators */

    /* Private. */
    struct csv_parser *parser;
    struct buf cells;
    size_t *starts, capacity;
    size_t kept_cells; /* in tables, by section_keep() */
    bool row_ended, decimal_sought, repeat;
};

/* These borrow their arguments until csv_close(), and return `csv->text.status`. */
int csv_open(struct csv_file *csv, const char *path);
int csv_open_bytes(struct csv_file *csv, const char *name, const char *bytes, size_t length);
void csv_close(struct csv_file *csv);
#define AUTO_CSV __attribute__((cleanup(csv_close)))

/* Detects the separator again, by that line alone: for a table with other text above it. */
int csv_choose_separator(struct csv_file *csv, const char *header);

/* Moves to the next row that is not blank. False at the end or after a failure, such as a quote
 * that is never closed. */
bool csv_next(struct csv_file *csv);
/* Has csv_next() give the current row once more. */
void csv_unread(struct csv_file *csv);
/* Makes `line` the current row: for a line that you took from text_next(&csv->text) yourself. */
bool csv_split(struct csv_file *csv, const char *line);

/* Takes the first cell off the current row, so that the second is column 0. */
void csv_drop_first_cell(struct csv_file *csv);

/* "" for a column below 0 or past the row's end. It lasts until the next row. */
const char *csv_cell(const struct csv_file *csv, long column);
/* The column whose cell in the current row is `name`, in any case; or -1. */
int csv_find(const struct csv_file *csv, const char *name);
/* Adds the current row's cells to `words`, to keep a header. */
void csv_copy_row(const struct csv_file *csv, struct words *words);
/* Fails if the row has text past `columns` cells, or fewer cells: a file that is cut short. */
int csv_check_width(struct csv_file *csv, size_t columns);

/* A cell's number, which may end in '%'. NaN for an empty cell, NA, N/A, NULL, nan, inf or "-".
 * Fails on other text, and on 1,234 or 1.234 where the file does not show its decimal mark. */
int csv_number(struct csv_file *csv, long column, double *number);
/* The same for any text from this file. With `unit`, that gets what follows the number. */
int csv_text_number(struct csv_file *csv, const char *text, double *number, const char **unit);
/* Whether csv_number() would take the text for a number or a missing one. */
bool is_number_cell(const char *text);
bool is_missing_cell(const char *text);

#endif
