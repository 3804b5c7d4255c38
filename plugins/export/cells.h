/* Cells of a table by find_column()'s number, where -1 is a column that is empty throughout. */
#ifndef EXPORT_CELLS_H
#define EXPORT_CELLS_H

#include <profmux/sdk/values.h>

#include <math.h>

static inline double number_at(const pmx_table *table, uint32_t row, int column)
{
    return column < 0 ? NAN : pmx->cell_number(table, row, (uint32_t)column);
}

static inline const char *text_at(const pmx_table *table, uint32_t row, int column)
{
    const char *text = column < 0 ? NULL : pmx->cell_text(table, row, (uint32_t)column);
    return text ? text : "";
}

#endif
