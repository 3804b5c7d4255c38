#include "plugins/common/gpu/table_writer.h"

#include <math.h>

static uint32_t column_of(struct table_writer *writer, const char *name, uint32_t type,
                          const char *unit)
{
    if (!writer->table)
        writer->table = pmx->add_table(writer->result, writer->name);
    uint32_t *column = &writer->columns[writer->cell];
    if (!*column)
        *column = pmx->add_column(writer->table, name, type, unit) + 1;
    return *column - 1;
}

void write_text_cell(struct table_writer *writer, const char *column, const char *text)
{
    if (text && *text) {
        uint32_t number = column_of(writer, column, PMX_STRING, NULL);
        pmx->set_cell(writer->table, writer->row, number, 0, text);
    }
    writer->cell++;
}

void write_number_cell(struct table_writer *writer, const char *column, const char *unit,
                       double number)
{
    if (isfinite(number)) {
        uint32_t place = column_of(writer, column, PMX_NUMBER, unit);
        pmx->set_cell(writer->table, writer->row, place, number, NULL);
    }
    writer->cell++;
}

void end_table_row(struct table_writer *writer)
{
    writer->row++;
    writer->cell = 0;
}
