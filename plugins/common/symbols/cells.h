/* Sets a table's cell by the name of its column, which is added if it is new. */
#ifndef COMMON_SYMBOLS_CELLS_H
#define COMMON_SYMBOLS_CELLS_H

#include <profmux/plugin.h>

static inline void set_text_cell(pmx_table *table, uint32_t row, const char *column,
                                 const char *text)
{
    pmx->set_cell(table, row, pmx->add_column(table, column, PMX_STRING, NULL), 0, text);
}

static inline void set_number_cell(pmx_table *table, uint32_t row, const char *column,
                                   uint64_t number)
{
    pmx->set_cell(table, row, pmx->add_column(table, column, PMX_NUMBER, NULL), (double)number,
                  NULL);
}

#endif
