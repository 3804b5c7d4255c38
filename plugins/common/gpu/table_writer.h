/* Fills a table of a result row by row, cell by cell. */
#ifndef COMMON_GPU_TABLE_WRITER_H
#define COMMON_GPU_TABLE_WRITER_H

#include <profmux/plugin.h>

#define MAX_WRITER_COLUMNS 16

/* Start with {result, name}. Every row gives the same columns in the same order. The table is made
 * with its first cell, and a column with its first value, so neither is ever empty. */
struct table_writer {
    pmx_result *result;
    const char *name;

    /* Private. */
    pmx_table *table;
    uint32_t row, cell;
    uint32_t columns[MAX_WRITER_COLUMNS]; /* the table's column plus 1, or 0 */
};

void write_text_cell(struct table_writer *writer, const char *column,
                     const char *text); /* or NULL, or "" */
void write_number_cell(struct table_writer *writer, const char *column, const char *unit,
                       double number); /* or NaN */
void end_table_row(struct table_writer *writer);

#endif
