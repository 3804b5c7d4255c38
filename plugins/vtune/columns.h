/* What the columns of a VTune table mean, by their names. */
#ifndef VTUNE_COLUMNS_H
#define VTUNE_COLUMNS_H

#include <profmux/sdk/csv_file.h>

/* The columns that say what a row is about. */
enum place {
    FUNCTION,
    FUNCTION_STACK,
    MODULE,
    MODULE_PATH,
    SOURCE_FILE,
    SOURCE_LINE,
    PROCESS,
    PID,
    THREAD,
    TID,
    GROUP, /* any other thing that the rows are grouped by: a package, a task, a region */
    PLACE_COUNT
};

struct measure {
    int column;
    char *name; /* of its metric */
    const char *unit;
    double scale; /* of its cells: text reports give large counts as "NAME (K)" */
    enum pmx_aggregate aggregate;
    bool part_of_cpu_time; /* and the table has no column for the whole */
    bool certain;          /* it holds numbers; an unknown column may hold text */
    bool left_out;
    size_t gaps;     /* rows with text in it or, in the first measure, without a value */
    uint32_t metric; /* 0 until it has a value */
};

struct columns {
    size_t count;
    int places[PLACE_COUNT];  /* -1 for none */
    struct measure *measures; /* the one to show by default is first */
    size_t measure_count;
    int total_share;  /* a top-down tree's "CPU Time:Total", or -1 */
    int instructions; /* an index in `measures`, or -1 */
    bool bottom_up;   /* from the GUI: indented rows break down the row above */
};

/* Quickly: whether the line could be the header of a table of functions. */
bool may_be_header(const char *line);
bool is_header(const struct csv_file *csv);
void read_columns(const struct csv_file *csv, struct columns *columns);
void columns_free(struct columns *columns);

#endif
