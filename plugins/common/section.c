#include "plugins/common/section.h"

#include <profmux/sdk/intern.h>

#include <math.h>
#include <string.h>

#define END_OF_ROW "\n" /* no trimmed cell looks like it */
#define MAX_TABLES 256
#define MAX_SECTION_COLUMNS 2048
#define MAX_FILE_CELLS 10000000 /* short rows under a wide header cost the file next to nothing */

enum content { HAS_NUMBER = 1, HAS_TEXT = 2 };

void section_add_row(struct section *section, const struct csv_file *csv)
{
    size_t columns = csv->count > section->columns ? csv->count : section->columns;
    size_t cells = (section->rows + 1) * columns;
    if (section->dropped || columns > MAX_SECTION_COLUMNS || cells > MAX_SECTION_CELLS ||
        csv->kept_cells + cells > MAX_FILE_CELLS) {
        section->dropped++;
        return;
    }
    for (size_t i = 0; i < csv->count; i++)
        buf_add(&section->cells, csv_cell(csv, i), strlen(csv_cell(csv, i)) + 1);
    buf_add(&section->cells, END_OF_ROW, sizeof END_OF_ROW);
    section->columns = columns;
    section->rows++;
}

void section_free(struct section *section)
{
    buf_free(&section->cells);
    *section = (struct section){0};
}

static const char *after(const char *cell)
{
    return cell + strlen(cell) + 1;
}

static const char *first_data_cell(const struct section *section)
{
    const char *cell = section->cells.data;
    if (section->headless)
        return cell;
    while (!same(cell, END_OF_ROW))
        cell = after(cell);
    return after(cell);
}

static unsigned char *survey_columns(const struct section *section)
{
    unsigned char *content = xcalloc(section->columns, 1);
    const char *end = section->cells.data + section->cells.length;
    size_t column = 0;
    for (const char *cell = first_data_cell(section); cell < end; cell = after(cell), column++) {
        if (same(cell, END_OF_ROW))
            column = (size_t)-1;
        else if (!is_missing_cell(cell))
            content[column] |= is_number_cell(cell) ? HAS_NUMBER : HAS_TEXT;
    }
    return content;
}

static void add_columns(const struct section *section, const unsigned char *content,
                        pmx_table *table)
{
    struct strings taken = {0};
    AUTO_FREE size_t *copies = xcalloc(section->columns + 1, sizeof *copies); /* by id in `taken` */
    const char *cell = section->headless ? END_OF_ROW : section->cells.data;
    for (size_t i = 0; i < section->columns; i++) {
        bool in_header = !same(cell, END_OF_ROW);
        AUTO_FREE char *wanted =
            in_header && *cell ? xstrdup(cell) : xasprintf("column %zu", i + 1);
        AUTO_FREE char *name = xstrdup(wanted);
        for (uint32_t first = strings_find(&taken, wanted); strings_find(&taken, name);) {
            free(name);
            name = xasprintf("%s (%zu)", wanted, ++copies[first] + 1);
        }
        strings_intern(&taken, name);
        pmx->add_column(table, name, content[i] == HAS_NUMBER ? PMX_NUMBER : PMX_STRING, NULL);
        if (in_header)
            cell = after(cell);
    }
    strings_free(&taken);
}

static pmx_table *add_new_table(pmx_result *result, const char *wanted)
{
    AUTO_FREE char *name = xstrdup(wanted);
    for (size_t copy = 2; find_table(result, name); copy++) {
        free(name);
        name = xasprintf("%s (%zu)", wanted, copy);
    }
    return pmx->add_table(result, name);
}

static void fill_table(const struct section *section, struct csv_file *csv, pmx_table *table)
{
    AUTO_FREE unsigned char *content = survey_columns(section);
    add_columns(section, content, table);
    const char *end = section->cells.data + section->cells.length;
    uint32_t row = 0, column = 0;
    for (const char *cell = first_data_cell(section); cell < end; cell = after(cell), column++) {
        double number = NAN;
        if (same(cell, END_OF_ROW)) {
            row++;
            column = (uint32_t)-1;
        } else if (*cell) {
            if (content[column] == HAS_NUMBER && csv_text_number(csv, cell, &number, NULL))
                return;
            pmx->set_cell(table, row, column, number, cell);
        }
    }
}

pmx_table *section_keep(struct section *section, struct csv_file *csv, pmx_result *result,
                        const char *name)
{
    pmx_value *facts = pmx->result_info(result);
    pmx_table *table = NULL;
    if (section->rows && pmx->get_table(result, MAX_TABLES)) {
        add_line(facts, "warnings", "Only the first %d tables are kept; see `profmux raw`.",
                 MAX_TABLES);
    } else if (section->rows) {
        table = add_new_table(result, name);
        fill_table(section, csv, table);
        csv->kept_cells += section->rows * section->columns;
        if (section->dropped)
            add_line(facts, "warnings",
                     "The table '%s' is too large: its last %zu rows are only in `profmux raw`.",
                     name, section->dropped);
    } else if (section->dropped) {
        add_line(facts, "warnings", "A table that is too large is only in `profmux raw`.");
    }
    section_free(section);
    return table;
}
