#include "plugins/common/gpu/table_writer.h"

#include <math.h>

static uint32_t column_of(struct sheet *sheet, const char *name, uint32_t type, const char *unit)
{
    if (!sheet->table)
        sheet->table = pmx->add_table(sheet->result, sheet->name);
    uint32_t *column = &sheet->columns[sheet->cell];
    if (!*column)
        *column = pmx->add_column(sheet->table, name, type, unit) + 1;
    return *column - 1;
}

void sheet_text(struct sheet *sheet, const char *column, const char *text)
{
    if (text && *text) {
        uint32_t number = column_of(sheet, column, PMX_STRING, NULL);
        pmx->set_cell(sheet->table, sheet->row, number, 0, text);
    }
    sheet->cell++;
}

void sheet_number(struct sheet *sheet, const char *column, const char *unit, double number)
{
    if (isfinite(number)) {
        uint32_t place = column_of(sheet, column, PMX_NUMBER, unit);
        pmx->set_cell(sheet->table, sheet->row, place, number, NULL);
    }
    sheet->cell++;
}

void sheet_end_row(struct sheet *sheet)
{
    sheet->row++;
    sheet->cell = 0;
}
