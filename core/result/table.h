/* A result's tables. */
#ifndef CORE_RESULT_TABLE_H
#define CORE_RESULT_TABLE_H

#include "core/result/result.h"

#define MOST_TABLES 10000

/* Texts are ids in the result's strings. Rows past `filled` are empty. */
struct column {
    uint32_t name, type, unit, filled;
    void *cells; /* double, or uint32_t for text, with 0 for an empty cell */
    size_t capacity;
};

struct pmx_table {
    pmx_result *result;
    uint32_t name, rows;
    struct records columns;
    pmx_value *info;
};

pmx_table *table_add(pmx_result *result, const char *name);
pmx_table *table_get(const pmx_result *result, uint32_t id);
void table_free(pmx_table *table);
const pmx_value *table_info(pmx_table *table);
uint32_t table_add_column(pmx_table *table, const char *name, uint32_t type, const char *unit);
void table_set_cell(pmx_table *table, uint32_t row, uint32_t column, double number,
                    const char *text);
double table_cell_number(const pmx_table *table, uint32_t row, uint32_t column);
const char *table_cell_text(const pmx_table *table, uint32_t row, uint32_t column);

struct column *table_column(const pmx_table *table, uint32_t column); /* NULL past the last */
size_t column_cell_size(const struct column *column);

#endif
