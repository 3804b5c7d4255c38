/* Tables for people, laid out once for csv, markdown and html. Texts are borrowed from the job. */
#ifndef EXPORT_SHEET_H
#define EXPORT_SHEET_H

#include "plugins/export/job.h"

enum column_kind {
    PROSE,    /* text */
    NAME,     /* text that a program gave: a module, a file, a counter */
    FUNCTION, /* likewise, and it has a brief form */
    NUMERAL,  /* a number that names something: a line, a thread */
    AMOUNT,   /* a number with a unit */
    SHARE,    /* a percentage of the whole */
    CHANGE    /* a signed percentage; infinite for an interval's open end */
};

struct column {
    char *name, *title, *unit; /* for programs; for people */
    enum column_kind kind;
};

union cell {
    const char *text; /* never NULL */
    double number;    /* NaN if it is empty */
};

struct sheet {
    char *name, *title;
    struct column *columns;
    union cell *cells;
    size_t width, height;
    size_t full_height; /* with the rows that were left out */
    size_t column_capacity, cell_capacity;
};

static inline bool is_text(const struct column *column)
{
    return column->kind == PROSE || column->kind == NAME || column->kind == FUNCTION;
}

static inline const union cell *sheet_row(const struct sheet *sheet, size_t row)
{
    return sheet->cells + row * sheet->width;
}

/* Each fills a sheet that is {0}, with up to `limit` rows. */
void function_sheet(const struct job *job, size_t limit, struct sheet *sheet);
void table_sheet(pmx_table *table, size_t limit, struct sheet *sheet);
void sheet_free(struct sheet *sheet);
#define AUTO_SHEET __attribute__((cleanup(sheet_free)))

/* Calls `show` for each sheet of a report, in order: the job's functions, with up to
 * `function_limit` rows (0 leaves out those of a single result), and its other tables with up to
 * `table_limit`. */
void each_sheet(struct job *job, size_t function_limit, size_t table_limit,
                void (*show)(struct job *job, const struct sheet *sheet));

#endif
