#include "core/result/derived.h"

#include "core/result/table.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/rollup.h>
#include <profmux/sdk/values.h>

#include <math.h>

#define TIME_COLUMN 0

void put_cpu_time(pmx_result *result)
{
    uint64_t samples;
    uint32_t metric = find_metric(result, "cpu_time");
    double of_process = pmx_number(result->info, "user_time_sec", NAN) +
                        pmx_number(result->info, "system_time_sec", 0);
    double seconds = metric ? result_total(result, metric, &samples) : of_process;
    if (!pmx_get(result->info, "cpu_time_sec") && !isnan(seconds))
        pmx_put_number(result->info, "cpu_time_sec", seconds);
}

static void put_counter(pmx_value *counters, const pmx_table *table, uint32_t number)
{
    const struct column *column = table_column(table, number);
    double least = NAN, most = NAN, last = NAN, sum = 0, count = 0;
    for (uint32_t row = 0; row < column->filled; row++) {
        double value = table_cell_number(table, row, number);
        if (isnan(value))
            continue;
        least = fmin(least, value);
        most = fmax(most, value);
        sum += last = value;
        count++;
    }
    if (count == 0)
        return;
    pmx_value *counter = pmx_map(counters, strings_at(&table->result->strings, column->name));
    pmx_put_number(counter, "min", least);
    pmx_put_number(counter, "max", most);
    pmx_put_number(counter, "mean", fmin(fmax(sum / count, least), most));
    pmx_put_number(counter, "last", last);
    pmx_put_text(counter, "unit", strings_at(&table->result->strings, column->unit));
}

void put_timechart(pmx_value *reply, const pmx_result *result)
{
    const pmx_table *table = find_table(result, "timechart");
    if (!table)
        return;
    double first = table_cell_number(table, 0, TIME_COLUMN);
    double last = table_cell_number(table, table->rows - 1, TIME_COLUMN);
    double step = table->rows > 1 ? (last - first) / (table->rows - 1) : NAN;
    pmx_put_number(reply, "duration_sec", pmx_number(result->info, "duration_sec", last));
    pmx_put_number(reply, "interval_ms",
                   pmx_number(result->info, "interval_ms", round(step * 1000)));
    pmx_put_number(reply, "samples", table->rows);
    pmx_value *counters = pmx_map(reply, "counters");
    for (uint32_t column = TIME_COLUMN + 1; column < table->columns.count; column++)
        put_counter(counters, table, column);
}

int write_timechart_csv(const pmx_result *result)
{
    const pmx_table *table = find_table(result, "timechart");
    if (!table)
        return PMX_OK;
    AUTO_BUF struct buf csv = {0};
    for (uint32_t i = 0; i < table->columns.count; i++) {
        const struct column *column = table_column(table, i);
        AUTO_FREE char *title =
            xasprintf(column->unit ? "%s (%s)" : "%s%s", strings_at(&result->strings, column->name),
                      strings_at(&result->strings, column->unit));
        buf_csv_text(&csv, title, ',');
        buf_putc(&csv, i + 1 < table->columns.count ? ',' : '\n');
    }
    for (uint32_t row = 0; row < table->rows; row++) {
        for (uint32_t i = 0; i < table->columns.count; i++) {
            if (table_cell_text(table, row, i))
                buf_csv_text(&csv, table_cell_text(table, row, i), ',');
            else if (!isnan(table_cell_number(table, row, i)))
                buf_number(&csv, table_cell_number(table, row, i));
            buf_putc(&csv, i + 1 < table->columns.count ? ',' : '\n');
        }
    }
    AUTO_FREE char *path = xasprintf("%s/timechart.csv", result->dir);
    return write_file(path, csv.data, csv.length) ? PMX_OK : fail_errno("cannot write %s", path);
}

void put_roofline(pmx_value *reply, const pmx_result *result)
{
    const pmx_table *ceilings = find_table(result, "roofline_ceilings");
    const pmx_table *points = find_table(result, "roofline_points");
    if (!ceilings && !points)
        return;
    table_put_rows(ceilings, UINT32_MAX, PMX_MAP, pmx_list(reply, "ceilings"));
    table_put_rows(points, UINT32_MAX, PMX_MAP, pmx_list(reply, "points"));
}
