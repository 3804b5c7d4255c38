/* The chart of `history`, from its tables "history" (newest first) and "changes". */
#include "plugins/common/amount.h"
#include "plugins/export/brief.h"
#include "plugins/export/escape.h"
#include "plugins/export/facts.h"
#include "plugins/export/figure.h"

#include <math.h>

#define PLOT_HEIGHT 300
#define LABEL_ROWS 3 /* the changes' labels take turns among these, so that they do not overlap */
#define LABEL_ROW_HEIGHT 17
#define LABEL_WIDTH 300

struct chart {
    pmx_table *points, *changes;
    uint32_t count;
    struct axis x, y;
};

static double number_at(pmx_table *table, uint32_t row, const char *name)
{
    return pmx->cell_number(table, row, (uint32_t)find_column(table, name));
}

static const char *text_at(pmx_table *table, uint32_t row, const char *name)
{
    const char *text = pmx->cell_text(table, row, (uint32_t)find_column(table, name));
    return text ? text : "";
}

static double x_of(const struct chart *chart, uint32_t row)
{
    return axis_place(&chart->x, chart->count - row);
}

static double y_of(const struct chart *chart, uint32_t row, const char *column)
{
    return axis_place(&chart->y, number_at(chart->points, row, column));
}

static void draw_points(struct figure *figure, const struct chart *chart)
{
    struct buf *out = &figure->body;
    buf_printf(out, "<path fill=\"none\" stroke=\"%s\" stroke-width=\"2\" d=\"", series_colour(1));
    for (uint32_t row = 0; row < chart->count; row++)
        buf_printf(out, "%c%.1f %.1f", row ? 'L' : 'M', x_of(chart, row),
                   y_of(chart, row, "level"));
    buf_puts(out, "\"/>\n");
    for (uint32_t row = 0; row < chart->count; row++) {
        AUTO_BUF struct buf tip = {0};
        buf_amount(&tip, number_at(chart->points, row, "value"), chart->y.unit);
        buf_printf(&tip, "\n%s %s\n%s", text_at(chart->points, row, "result_id"),
                   text_at(chart->points, row, "created_at"), text_at(chart->points, row, "tags"));
        buf_printf(out, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"3.5\" fill=\"%s\"><title>",
                   x_of(chart, row), y_of(chart, row, "value"), series_colour(0));
        buf_xml(out, buf_text(&tip), WHOLE);
        buf_puts(out, "</title></circle>\n");
    }
}

static void draw_change(struct figure *figure, const struct chart *chart, uint32_t change)
{
    const char *id = text_at(chart->changes, change, "result_id");
    uint32_t row = 0;
    while (row < chart->count && !same(text_at(chart->points, row, "result_id"), id))
        row++;
    double x = x_of(chart, row), y = chart->y.to - 8 - LABEL_ROW_HEIGHT * (change % LABEL_ROWS);
    buf_printf(&figure->body,
               "<path stroke=\"currentColor\" opacity=\".5\" stroke-dasharray=\"3 3\" "
               "d=\"M%.1f %.1fV%.1f\"/>\n",
               x, y - 11, chart->y.from);
    AUTO_FREE char *function = brief_name(text_at(chart->changes, change, "function"));
    AUTO_FREE char *label =
        xasprintf("%+.1f%% %s%s%s", number_at(chart->changes, change, "delta_pct"),
                  text_at(chart->changes, change, "kind"), *function ? " in " : "", function);
    bool fits_right = x + LABEL_WIDTH < chart->x.to;
    draw_text(figure, fits_right ? x + 5 : x - 5, y, LABEL_WIDTH,
              fits_right ? "" : "text-anchor=\"end\"", label);
}

bool draw_history(struct figure *figure, const struct job *job)
{
    if (!is_history(job))
        return false;
    struct chart chart = {.points = find_table(job->result, "history"),
                          .changes = find_table(job->result, "changes")};
    if (!chart.points || !chart.changes || find_column(chart.points, "value") < 0)
        return false;
    chart.count = table_rows(chart.points);
    uint32_t changes = table_rows(chart.changes);
    double top = figure->y + 14 + LABEL_ROW_HEIGHT * fmin(changes, LABEL_ROWS);
    chart.x = (struct axis){0.5,
                            chart.count + 0.5,
                            MARGIN + AXIS_ROOM,
                            FIGURE_WIDTH - MARGIN,
                            .whole = true,
                            .title = "results, oldest first"};
    const pmx_value *columns = pmx_get(pmx->table_info(chart.points), "columns");
    AUTO_FREE char *unit = xstrdup(pmx_text(list_find(columns, "name", "value"), "unit", ""));
    chart.y = (struct axis){INFINITY, -INFINITY,          top + PLOT_HEIGHT,
                            top,      .title = "one run", .unit = unit};
    for (uint32_t row = 0; row < chart.count; row++) {
        for (const char *const *column = KEYS("value", "level"); *column; column++) {
            chart.y.low = fmin(chart.y.low, number_at(chart.points, row, *column));
            chart.y.high = fmax(chart.y.high, number_at(chart.points, row, *column));
        }
    }
    axis_round(&chart.y);
    draw_axes(figure, &chart.x, &chart.y);
    for (uint32_t change = 0; change < changes; change++)
        draw_change(figure, &chart, change);
    draw_points(figure, &chart);
    figure->y = chart.y.from + AXIS_DROP;
    AUTO_WORDS struct words names = {0};
    words_add(&names, "result");
    words_add(&names, "level without noise");
    draw_legend(figure, &names);
    return true;
}
