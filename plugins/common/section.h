/* Keeps rows of a report that have no place in the profile as a table of the result.
 *
 *     AUTO_SECTION struct section section = {0};
 *     while (csv_next(&csv) && !at_next_section(&csv))
 *         section_add_row(&section, &csv);
 *     section_keep(&section, &csv, result, "shared_cache_lines");
 */
#ifndef COMMON_SECTION_H
#define COMMON_SECTION_H

#include <profmux/sdk/csv_file.h>

/* Rows past this many cells (rows times columns) are left out, with a warning. */
#define MAX_SECTION_CELLS 1000000

struct section {
    bool headless; /* set it if the first row is data, and not the columns' names */
    size_t rows;   /* that are held, with the header */

    /* Private. */
    struct buf cells; /* each NUL-ended; a row ends in a cell that is only a line break */
    size_t columns, dropped;
};

void section_add_row(struct section *section, const struct csv_file *csv);
/* Adds the table, unless there are no rows, and empties the section. A column of nothing but
 * numbers is a number column. A name that is taken, of a table or a column, gets " (2)" and so
 * on; a column without a name is "column N". Returns the table or NULL; a failure (an ambiguous
 * number) is in `csv->text.status`. */
pmx_table *section_keep(struct section *section, struct csv_file *csv, pmx_result *result,
                        const char *name);
void section_free(struct section *section);
#define AUTO_SECTION __attribute__((cleanup(section_free)))

#endif
