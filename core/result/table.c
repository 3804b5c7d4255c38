#include "core/result/table.h"

#include "core/base/pulse.h"
#include <profmux/sdk/values.h>

#include <math.h>

pmx_table *table_add(pmx_result *result, const char *name)
{
    uint32_t known = result->strings.count, id = strings_intern(&result->strings, name);
    for (size_t i = 0; id <= known && i < result->table_count; i++)
        if (result->tables[i]->name == id)
            return result->tables[i];
    if (result->table_count == MOST_TABLES) {
        result->misuse = "more than 10,000 tables";
        return result->tables[0];
    }
    pmx_table *table = xmalloc(sizeof *table);
    *table = (pmx_table){result, id, 0, RECORDS(struct column, sizeof(uint32_t)), NULL};
    GROW(result->tables, result->table_capacity, result->table_count + 1);
    return result->tables[result->table_count++] = table;
}

pmx_table *table_get(const pmx_result *result, uint32_t id)
{
    return id && id <= result->table_count ? result->tables[id - 1] : NULL;
}

struct column *table_column(const pmx_table *table, uint32_t column)
{
    pulse_beat();
    return column < table->columns.count ? records_at(&table->columns, column + 1) : NULL;
}

size_t column_cell_size(const struct column *column)
{
    return column->type == PMX_STRING ? sizeof(uint32_t) : sizeof(double);
}

void table_free(pmx_table *table)
{
    for (uint32_t i = 0; i < table->columns.count; i++)
        free(table_column(table, i)->cells);
    records_free(&table->columns);
    pmx->value_free(table->info);
    free(table);
}

const pmx_value *table_info(pmx_table *table)
{
    const struct strings *strings = &table->result->strings;
    if (!table->info) {
        table->info = pmx_new_map();
        pmx_put_text(table->info, "name", strings_at(strings, table->name));
        pmx_value *columns = pmx_list(table->info, "columns");
        for (uint32_t i = 0; i < table->columns.count; i++) {
            const struct column *column = table_column(table, i);
            pmx_value *about = pmx_map(columns, NULL);
            pmx_put_text(about, "name", strings_at(strings, column->name));
            pmx_put_text(about, "type", column->type == PMX_STRING ? "string" : "number");
            pmx_put_text(about, "unit", strings_at(strings, column->unit));
        }
    }
    pmx_put_number(table->info, "rows", table->rows);
    return table->info;
}

uint32_t table_add_column(pmx_table *table, const char *name, uint32_t type, const char *unit)
{
    struct strings *strings = &table->result->strings;
    uint32_t known = table->columns.count, key = strings_intern(strings, name);
    uint32_t id = records_intern(&table->columns, &key);
    if (id > known) {
        struct column *column = records_at(&table->columns, id);
        column->type = type == PMX_STRING ? PMX_STRING : PMX_NUMBER;
        column->unit = strings_intern(strings, unit);
        pmx->value_free(table->info);
        table->info = NULL;
    }
    return id - 1;
}

/* Text cells hold the string's id and 1, so that an empty text differs from none. */
void table_set_cell(pmx_table *table, uint32_t row, uint32_t column, double number,
                    const char *text)
{
    struct column *target = table_column(table, column);
    if (!target || row == UINT32_MAX) {
        table->result->misuse = "a cell in a column that does not exist";
        return;
    }
    target->cells =
        grow(target->cells, &target->capacity, (size_t)row + 1, column_cell_size(target));
    uint32_t *texts = target->cells;
    double *numbers = target->cells;
    for (uint32_t at = target->filled < row ? target->filled : row; at <= row; at++) {
        if (target->type == PMX_STRING)
            texts[at] = at == row && text ? strings_intern(&table->result->strings, text) + 1 : 0;
        else
            numbers[at] = at == row && isfinite(number) ? number : NAN;
    }
    if (row >= target->filled)
        target->filled = row + 1;
    if (row >= table->rows)
        table->rows = row + 1;
}

static const void *cells_of(const pmx_table *table, uint32_t row, uint32_t column, uint32_t type)
{
    const struct column *source = table_column(table, column);
    return source && source->type == type && row < source->filled ? source->cells : NULL;
}

double table_cell_number(const pmx_table *table, uint32_t row, uint32_t column)
{
    const double *numbers = cells_of(table, row, column, PMX_NUMBER);
    return numbers ? numbers[row] : NAN;
}

const char *table_cell_text(const pmx_table *table, uint32_t row, uint32_t column)
{
    const uint32_t *texts = cells_of(table, row, column, PMX_STRING);
    return texts && texts[row] ? strings_at(&table->result->strings, texts[row] - 1) : NULL;
}
