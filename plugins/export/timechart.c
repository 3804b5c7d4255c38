/* A timechart's lines: one plot for each unit. */
#include "plugins/export/escape.h"
#include "plugins/export/figure.h"
#include "plugins/export/sheet.h"

#include <math.h>

#define PLOT_HEIGHT 190
#define MAX_PLOTS 24

struct chart {
    pmx_table *table;
    struct sheet layout; /* column 0 is the time */
    struct axis time;
};

static void cover(struct axis *axis, const struct chart *chart, uint32_t column)
{
    for (uint32_t row = 0; row < chart->layout.full_height; row++) {
        double value = pmx->cell_number(chart->table, row, column);
        if (isfinite(value)) {
            axis->low = fmin(axis->low, value);
            axis->high = fmax(axis->high, value);
        }
    }
}

/* The points that fall on one pixel column. Drawing its extremes keeps every spike. */
struct bucket {
    double x, top, bottom, last;
    size_t count;
};

static void add_bucket(struct buf *path, struct bucket *bucket, bool *joined)
{
    if (!bucket->count)
        return;
    double first = bucket->count > 1 ? bucket->top : bucket->last;
    buf_printf(path, *joined ? "L%.1f %.1f" : "M%.1f %.1fh0", bucket->x, first);
    if (bucket->bottom > bucket->top)
        buf_printf(path, "V%.1fV%.1f", bucket->bottom, bucket->last);
    *joined = true;
    bucket->count = 0;
}

static void draw_counter(struct figure *figure, const struct chart *chart, const struct axis *axis,
                         uint32_t column, size_t series)
{
    struct buf *out = &figure->body;
    buf_printf(out,
               "<path fill=\"none\" stroke=\"%s\" stroke-width=\"1.8\" stroke-linecap=\"round\" "
               "stroke-linejoin=\"round\" d=\"",
               series_colour(series));
    struct bucket bucket = {0};
    bool joined = false;
    for (uint32_t row = 0; row < chart->layout.full_height; row++) {
        double time = pmx->cell_number(chart->table, row, 0);
        double value = pmx->cell_number(chart->table, row, column);
        double x = axis_place(&chart->time, time), y = axis_place(axis, value);
        bool known = isfinite(time) && isfinite(value);
        if (fabs(x - bucket.x) >= 1) {
            add_bucket(out, &bucket, &joined);
            joined = joined && known; /* a missing value is a gap in the line */
        }
        if (!known)
            continue;
        if (!bucket.count++)
            bucket = (struct bucket){x, y, y, y, 1};
        bucket.top = fmin(bucket.top, y);
        bucket.bottom = fmax(bucket.bottom, y);
        bucket.last = y;
    }
    add_bucket(out, &bucket, &joined);
    buf_puts(out, "\"><title>");
    buf_xml(out, chart->layout.columns[column].name, WHOLE);
    buf_puts(out, "</title></path>\n");
}

static const char *quantity_of(const char *unit)
{
    static const char *const quantities[][2] = {
        {"W", "power"},       {"watts", "power"},    {"MHz", "frequency"},
        {"GHz", "frequency"}, {"J", "energy"},       {"joules", "energy"},
        {"C", "temperature"}, {"°C", "temperature"}, {"celsius", "temperature"},
        {"V", "voltage"},     {"A", "current"},      {"GB/s", "bandwidth"},
        {"percent", "share"}};
    for (size_t i = 0; i < COUNT_OF(quantities); i++)
        if (same(unit, quantities[i][0]))
            return quantities[i][1];
    return "value";
}

/* Beside a socket's power or energy, that of its cores would be a flat line. */
static bool is_part(const struct column *column)
{
    const char *quantity = quantity_of(column->unit);
    return (same(quantity, "power") || same(quantity, "energy")) &&
           (starts_with(column->name, "core") || starts_with(column->name, "thread"));
}

/* An unseen box over a plot, by which a page reads out the values under the pointer. */
static void mark_plot(struct figure *figure, const struct chart *chart, const struct axis *axis,
                      const uint32_t *members, size_t count)
{
    struct buf *out = &figure->body;
    buf_printf(out,
               "<rect class=\"plot\" fill=\"none\" x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" "
               "height=\"%d\" data-from=\"%.9g\" data-to=\"%.9g\" data-columns=\"",
               chart->time.from, axis->to, chart->time.to - chart->time.from, PLOT_HEIGHT,
               chart->time.low, chart->time.high);
    for (size_t i = 0; i < count; i++)
        buf_printf(out, i ? " %u" : "%u", members[i]);
    buf_puts(out, "\"/>\n");
}

/* Draws column `first` and the later ones that share its scale, and marks them as drawn. */
static void draw_plot(struct figure *figure, const struct chart *chart, uint32_t first, bool *drawn)
{
    const struct column *columns = chart->layout.columns;
    struct axis axis = {.from = figure->y + 14 + PLOT_HEIGHT,
                        .to = figure->y + 14,
                        .title = quantity_of(columns[first].unit),
                        .unit = columns[first].unit};
    AUTO_FREE uint32_t *members = xcalloc(chart->layout.width, sizeof *members);
    AUTO_WORDS struct words names = {0};
    for (uint32_t i = first; i < chart->layout.width; i++) {
        if (!is_text(&columns[i]) && same(columns[i].unit, axis.unit) &&
            is_part(&columns[i]) == is_part(&columns[first])) {
            drawn[i] = true;
            members[names.count] = i;
            words_add(&names, columns[i].name);
            cover(&axis, chart, i);
        }
    }
    axis_round(&axis);
    draw_axes(figure, &chart->time, &axis);
    for (size_t series = 0; series < names.count; series++)
        draw_counter(figure, chart, &axis, members[series], series);
    mark_plot(figure, chart, &axis, members, names.count);
    figure->y = axis.from + AXIS_DROP;
    draw_legend(figure, &names);
}

bool draw_timechart(struct figure *figure, const struct job *job)
{
    struct chart chart = {.table = find_table(job->result, "timechart"),
                          .time = {.from = MARGIN + AXIS_ROOM,
                                   .to = figure_width(figure) - MARGIN,
                                   .title = "time",
                                   .unit = "seconds"}};
    if (!chart.table || !table_rows(chart.table) || find_column(chart.table, "time") != 0)
        return false;
    table_sheet(chart.table, 0, &chart.layout);
    cover(&chart.time, &chart, 0);
    if (chart.time.high == chart.time.low)
        axis_round(&chart.time);
    AUTO_FREE bool *drawn = xcalloc(chart.layout.width, sizeof *drawn);
    double top = figure->y;
    for (uint32_t i = 1, plots = 0; i < chart.layout.width && plots <= MAX_PLOTS; i++) {
        if (drawn[i] || is_text(&chart.layout.columns[i]))
            continue;
        if (plots++ < MAX_PLOTS)
            draw_plot(figure, &chart, i, drawn);
        else
            draw_paragraph(figure, "", "Further units are left out. The csv format has them all.");
    }
    sheet_free(&chart.layout);
    return figure->y > top;
}
