/* The roofline plot: what a machine can do at each arithmetic intensity, and what programs did. */
#include "plugins/export/amount.h"
#include "plugins/export/cells.h"
#include "plugins/export/escape.h"
#include "plugins/export/figure.h"

#define PLOT_HEIGHT 460
#define MAX_MARKS 200
#define LABEL_ROOM 260
#define LABEL_HEIGHT 14

/* A ceiling has only a value; a point has an intensity too. */
struct mark {
    const char *name;
    enum { COMPUTE, BANDWIDTH, POINT } kind;
    double value, intensity;
};

struct plot {
    struct mark marks[MAX_MARKS];
    size_t count;
    double peak[POINT]; /* the highest ceiling of each kind, or 0 */
    struct axis x, y;
};

/* What a logarithmic axis can show. */
static bool plottable(double value)
{
    return value > 1e-30 && value < 1e30;
}

static void read_marks(struct plot *plot, pmx_table *table, bool points)
{
    if (!table)
        return;
    int name = find_column(table, "name"), kind = find_column(table, "kind");
    int value = find_column(table, points ? "performance" : "value");
    int intensity = find_column(table, "intensity");
    for (uint32_t row = 0, rows = table_rows(table); row < rows && plot->count < MAX_MARKS; row++) {
        struct mark mark = {text_at(table, row, name), POINT, number_at(table, row, value),
                            number_at(table, row, intensity)};
        if (!plottable(mark.value) || (points && !plottable(mark.intensity)))
            continue;
        if (!points) {
            mark.kind = same(text_at(table, row, kind), "bandwidth") ? BANDWIDTH : COMPUTE;
            plot->peak[mark.kind] = fmax(plot->peak[mark.kind], mark.value);
        }
        plot->marks[plot->count++] = mark;
    }
}

static void cover(struct axis *axis, double value)
{
    axis->low = fmin(axis->low, value / 1.5);
    axis->high = fmax(axis->high, value * 1.5);
}

/* The intensity at which a ceiling meets the highest of the other kind; 1 if there is none. */
static double ridge(const struct plot *plot, const struct mark *mark)
{
    if (plot->peak[COMPUTE] == 0 || plot->peak[BANDWIDTH] == 0)
        return 1;
    return mark->kind == COMPUTE ? mark->value / plot->peak[BANDWIDTH]
                                 : plot->peak[COMPUTE] / mark->value;
}

static void choose_ranges(struct plot *plot)
{
    const struct mark *end = plot->marks + plot->count;
    for (const struct mark *mark = plot->marks; mark < end; mark++) {
        cover(&plot->x, mark->kind == POINT ? mark->intensity : ridge(plot, mark) / 4);
        cover(&plot->x, mark->kind == POINT ? mark->intensity : ridge(plot, mark) * 2);
    }
    axis_round(&plot->x);
    for (const struct mark *mark = plot->marks; mark < end; mark++) {
        cover(&plot->y, mark->kind == BANDWIDTH ? mark->value * plot->x.low * 1.5 : mark->value);
        if (mark->kind == BANDWIDTH && plot->peak[COMPUTE] == 0)
            cover(&plot->y, mark->value * plot->x.high);
    }
    axis_round(&plot->y);
}

static void draw_ceiling(struct figure *figure, const struct plot *plot, const struct mark *mark,
                         struct words *legend)
{
    bool flat = mark->kind == COMPUTE, meets = plot->peak[flat ? BANDWIDTH : COMPUTE] > 0;
    double from = flat && meets ? ridge(plot, mark) : plot->x.low;
    double to = !flat && meets ? ridge(plot, mark) : plot->x.high;
    buf_printf(&figure->body,
               "<path d=\"M%.1f %.1fL%.1f %.1f\" stroke=\"%s\" stroke-width=\"2.2\"/>\n",
               axis_place(&plot->x, from), axis_place(&plot->y, mark->value * (flat ? 1 : from)),
               axis_place(&plot->x, to), axis_place(&plot->y, mark->value * (flat ? 1 : to)),
               series_colour(legend->count));
    AUTO_BUF struct buf amount = {0};
    buf_amount(&amount, mark->value, flat ? "GFLOP/s" : "GB/s");
    words_printf(legend, "%s: %s", mark->name, amount.data);
}

static void draw_point(struct figure *figure, const struct plot *plot, const struct mark *mark)
{
    double x = axis_place(&plot->x, mark->intensity), y = axis_place(&plot->y, mark->value);
    buf_printf(&figure->body, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"5\"><title>", x, y);
    buf_xml(&figure->body, mark->name, WHOLE);
    buf_printf(&figure->body, ": %.4g GFLOP/s at %.4g FLOP/byte</title></circle>\n", mark->value,
               mark->intensity);

    /* Labels of points that lie close together go one below the other. */
    double drop = 0;
    for (const struct mark *other = plot->marks; other < mark; other++)
        if (other->kind == POINT && fabs(axis_place(&plot->y, other->value) - y) < LABEL_HEIGHT &&
            fabs(axis_place(&plot->x, other->intensity) - x) < LABEL_ROOM / 2.0)
            drop += LABEL_HEIGHT;
    bool leftwards = x + LABEL_ROOM > plot->x.to;
    draw_text(figure, x + (leftwards ? -9 : 9), y + 4 + drop, LABEL_ROOM,
              leftwards ? "text-anchor=\"end\"" : "", mark->name);
}

bool draw_roofline(struct figure *figure, const struct job *job)
{
    double top = figure->y + 14;
    struct plot plot = {.x = {INFINITY, 0, MARGIN + AXIS_ROOM, FIGURE_WIDTH - MARGIN - 10,
                              .logarithmic = true, .title = "arithmetic intensity", "FLOP/byte"},
                        .y = {INFINITY, 0, top + PLOT_HEIGHT, top, .logarithmic = true,
                              .title = "performance", "GFLOP/s"}};
    read_marks(&plot, find_table(job->result, "roofline_ceilings"), false);
    read_marks(&plot, find_table(job->result, "roofline_points"), true);
    if (!plot.count)
        return false;
    choose_ranges(&plot);
    draw_axes(figure, &plot.x, &plot.y);
    AUTO_WORDS struct words legend = {0};
    for (const struct mark *mark = plot.marks; mark < plot.marks + plot.count; mark++) {
        if (mark->kind == POINT)
            draw_point(figure, &plot, mark);
        else
            draw_ceiling(figure, &plot, mark, &legend);
    }
    figure->y = plot.y.from + AXIS_DROP;
    draw_legend(figure, &legend);
    if (plot.peak[BANDWIDTH] == 0)
        draw_paragraph(figure, "",
                       "The result has no memory ceiling, so the sloping roof is missing.");
    return true;
}
