#include <profmux/sdk/tables.h>

#include <profmux/sdk/file.h>
#include <profmux/sdk/values.h>

#include <math.h>

#define TIME_COLUMN 0

void put_table_rows(pmx_table *table, uint32_t limit, uint32_t type, pmx_value *list)
{
    uint32_t rows = table ? table_rows(table) : 0;
    const pmx_value *columns = table ? pmx_get(pmx->table_info(table), "columns") : NULL;
    for (uint32_t row = 0; row < rows && row < limit; row++) {
        pmx_value *cells = pmx_member(list, NULL, type);
        uint32_t number = 0;
        PMX_EACH (column, columns) {
            const char *name = type == PMX_MAP ? pmx_text(column, "name", "") : NULL;
            if (same(pmx_text(column, "type", NULL), "string"))
                pmx_put_text(cells, name, pmx->cell_text(table, row, number++));
            else
                pmx_put_number(cells, name, pmx->cell_number(table, row, number++));
        }
    }
}

const char *look_up_text(pmx_result *result, const char *table_name, const char *key)
{
    pmx_table *table = find_table(result, table_name);
    for (uint32_t row = 0, rows = table ? table_rows(table) : 0; row < rows; row++)
        if (same(pmx->cell_text(table, row, 0), key))
            return pmx->cell_text(table, row, 1);
    return NULL;
}

bool is_table_of_program(const char *name)
{
    return same(name, "source_files") || same(name, "stale_sources") || same(name, "code") ||
           same(name, "code_lines") || same(name, "no_lines");
}

static void put_counter(pmx_value *counters, const pmx_table *table, uint32_t rows, uint32_t number,
                        const pmx_value *column)
{
    double least = NAN, most = NAN, last = NAN, sum = 0, count = 0;
    for (uint32_t row = 0; row < rows; row++) {
        double value = pmx->cell_number(table, row, number);
        if (isnan(value))
            continue;
        least = fmin(least, value);
        most = fmax(most, value);
        sum += last = value;
        count++;
    }
    if (count == 0)
        return;
    pmx_value *counter = pmx_map(counters, pmx_text(column, "name", ""));
    pmx_put_number(counter, "min", least);
    pmx_put_number(counter, "max", most);
    pmx_put_number(counter, "mean", fmin(fmax(sum / count, least), most));
    pmx_put_number(counter, "last", last);
    pmx_put_text(counter, "unit", pmx_text(column, "unit", ""));
}

void put_timechart(pmx_value *reply, pmx_result *result)
{
    pmx_table *table = find_table(result, "timechart");
    if (!table)
        return;
    const pmx_value *facts = pmx->result_info(result);
    uint32_t rows = table_rows(table), number = 0;
    double first = pmx->cell_number(table, 0, TIME_COLUMN);
    double last = pmx->cell_number(table, rows - 1, TIME_COLUMN);
    double step = rows > 1 ? (last - first) / (rows - 1) : NAN;
    pmx_put_number(reply, "duration_sec", pmx_number(facts, "duration_sec", last));
    pmx_put_number(reply, "interval_ms", pmx_number(facts, "interval_ms", round(step * 1000)));
    pmx_put_number(reply, "samples", rows);
    pmx_value *counters = pmx_map(reply, "counters");
    const pmx_value *columns = pmx_get(pmx->table_info(table), "columns");
    PMX_EACH (column, columns) {
        if (number != TIME_COLUMN)
            put_counter(counters, table, rows, number, column);
        number++;
    }
}

int write_timechart_csv(pmx_result *result)
{
    pmx_table *table = find_table(result, "timechart");
    if (!table)
        return PMX_OK;
    AUTO_BUF struct buf csv = {0};
    uint32_t rows = table_rows(table);
    const pmx_value *columns = pmx_get(pmx->table_info(table), "columns");
    size_t count = pmx_count(columns);
    PMX_EACH (column, columns) {
        const char *unit = pmx_text(column, "unit", "");
        AUTO_FREE char *title =
            xasprintf(*unit ? "%s (%s)" : "%s%s", pmx_text(column, "name", ""), unit);
        buf_csv_text(&csv, title, ',');
        buf_putc(&csv, pmx->value_next(columns, column) ? ',' : '\n');
    }
    for (uint32_t row = 0; row < rows; row++) {
        for (uint32_t i = 0; i < count; i++) {
            if (pmx->cell_text(table, row, i))
                buf_csv_text(&csv, pmx->cell_text(table, row, i), ',');
            else if (!isnan(pmx->cell_number(table, row, i)))
                buf_number(&csv, pmx->cell_number(table, row, i));
            buf_putc(&csv, i + 1 < count ? ',' : '\n');
        }
    }
    AUTO_FREE char *path = xasprintf("%s/timechart.csv", pmx->result_dir(result));
    return write_file(path, csv.data, csv.length) ? PMX_OK : fail_errno("cannot write %s", path);
}

void put_roofline(pmx_value *reply, pmx_result *result)
{
    pmx_table *ceilings = find_table(result, "roofline_ceilings");
    pmx_table *points = find_table(result, "roofline_points");
    if (!ceilings && !points)
        return;
    put_table_rows(ceilings, UINT32_MAX, PMX_MAP, pmx_list(reply, "ceilings"));
    put_table_rows(points, UINT32_MAX, PMX_MAP, pmx_list(reply, "points"));
}
