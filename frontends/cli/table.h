/* Aligned tables that fit the terminal. Add the columns, then the cells row by row. A column
 * whose cells are all empty is left out. */
#ifndef CLI_TABLE_H
#define CLI_TABLE_H

#include "frontends/cli/terminal.h"

enum column_flag {
    RIGHT = 1,             /* aligned as numbers are */
    CUT = 2,               /* its cells may lose their end */
    CUT_INSIDE = 32 | CUT, /* or their middle: a C++ name ends in the function itself */
    OPTIONAL = 4,          /* it may be left out, the rightmost first */
    WRAP = 8,              /* as the last column, its cells may take several lines */
    BAR = 16               /* its cells are table_bar()s */
};

struct table {
    size_t indent;
    struct column *columns;
    size_t column_count, column_capacity;
    struct cell *cells;
    size_t cell_count, cell_capacity;
};

/* A table in which no column has a title has no heading. */
void table_column(struct table *table, const char *title, unsigned flags);
void table_cell(struct table *table, enum style style, const char *text); /* NULL is empty */
void table_bar(struct table *table, double percent);                      /* NaN is empty */
/* A row of a table of names and values, which makes its own columns. An empty value adds none. */
void table_pair(struct table *table, const char *name, const char *value);
/* Prints it to standard output, and frees it. */
void table_print(struct table *table);

#endif
