/* The roofline plot: what a machine can do at each arithmetic intensity, and what programs did. */
#include "plugins/common/amount.h"
#include "plugins/export/cells.h"
#include "plugins/export/escape.h"
#include "plugins/export/figure.h"

#include <string.h>

#define PLOT_HEIGHT 460
#define MAX_MARKS 200
#define NAME_GLYPHS 36
#define LABEL_HEIGHT 14
#define LABEL_GAP 9
#define LABEL_TRIES 24

/* A ceiling has only a value; a point has an intensity too. */
struct mark {
    const char *name;
    enum { COMPUTE, BANDWIDTH, POINT } kind;
    double value, intensity;
    double roof;       /* that a point could reach, or NaN */
    const char *limit; /* what sets that roof: "compute", or a level of memory */
};

struct box {
    double left, right, y;
};

struct plot {
    struct mark marks[MAX_MARKS];
    size_t count;
    double peak[POINT]; /* the highest ceiling of each kind, or 0 */
    struct axis x, y;
    struct box taken[3 * MAX_MARKS]; /* by points, their labels and their dotted lines */
    size_t taken_count;
    bool has_ways; /* from points to their roofs */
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
    int roof = find_column(table, "roof"), level = find_column(table, "level");
    int limited_by = find_column(table, "limited_by");
    for (uint32_t row = 0, rows = table_rows(table); row < rows && plot->count < MAX_MARKS; row++) {
        bool by_memory = same(text_at(table, row, limited_by), "memory");
        struct mark mark = {.name = text_at(table, row, name),
                            .kind = POINT,
                            .value = number_at(table, row, value),
                            .intensity = number_at(table, row, intensity),
                            .roof = number_at(table, row, roof),
                            .limit = text_at(table, row, by_memory ? level : limited_by)};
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

/* The intensity at which the ceiling of a point's level of memory allows its roof. That is more
 * than its own where it reuses data, and so fetches fewer bytes from that level than it loads. */
static double intensity_at_roof(const struct plot *plot, const struct mark *point)
{
    for (const struct mark *mark = plot->marks; mark < plot->marks + plot->count; mark++)
        if (mark->kind == BANDWIDTH && *point->limit && starts_with(mark->name, point->limit))
            return point->roof / mark->value;
    return point->intensity;
}

static void draw_way_to_roof(struct figure *figure, struct plot *plot, const struct mark *mark)
{
    double x = axis_place(&plot->x, mark->intensity), y = axis_place(&plot->y, mark->value);
    double turn = axis_place(&plot->x, intensity_at_roof(plot, mark));
    buf_printf(&figure->body,
               "<path d=\"M%.1f %.1fH%.1fV%.1fm-4 0h8\" fill=\"none\" stroke=\"currentColor\" "
               "stroke-dasharray=\"2 2\"/>\n",
               x, y, turn, axis_place(&plot->y, mark->roof));
    plot->taken[plot->taken_count++] = (struct box){fmin(x, turn), fmax(x, turn), y};
    plot->has_ways = true;
}

static void draw_point(struct figure *figure, struct plot *plot, const struct mark *mark)
{
    double x = axis_place(&plot->x, mark->intensity), y = axis_place(&plot->y, mark->value);
    if (plottable(mark->roof))
        draw_way_to_roof(figure, plot, mark);
    buf_printf(&figure->body, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"5\"><title>", x, y);
    buf_xml(&figure->body, mark->name, WHOLE);
    buf_printf(&figure->body, ": %.4g GFLOP/s at %.4g FLOP/byte</title></circle>\n", mark->value,
               mark->intensity);
    plot->taken[plot->taken_count++] = (struct box){x - 5, x + 5, y};
}

static bool is_free(const struct plot *plot, struct box box)
{
    for (const struct box *other = plot->taken; other < plot->taken + plot->taken_count; other++)
        if (box.left < other->right && other->left < box.right &&
            fabs(box.y - other->y) < LABEL_HEIGHT)
            return false;
    return box.left > plot->x.from && box.right < plot->x.to && box.y < plot->y.from;
}

/* Right of the point, where there are fewer roofs, and else left; as little below it as may be. */
static struct box place_label(const struct plot *plot, double x, double y, double width)
{
    for (int row = 0; row < LABEL_TRIES; row++) {
        struct box right = {x + LABEL_GAP, x + LABEL_GAP + width, y + row * LABEL_HEIGHT / 2.0};
        struct box left = {x - LABEL_GAP - width, x - LABEL_GAP, right.y - LABEL_HEIGHT};
        if (is_free(plot, right))
            return right;
        if (left.y >= y && is_free(plot, left))
            return left;
    }
    return (struct box){x - LABEL_GAP - width, x - LABEL_GAP, y};
}

static void label_point(struct figure *figure, struct plot *plot, const struct mark *mark)
{
    double x = axis_place(&plot->x, mark->intensity), y = axis_place(&plot->y, mark->value);
    AUTO_BUF struct buf verdict = {0};
    double percent = 100 * mark->value / mark->roof;
    if (plottable(mark->roof))
        buf_printf(&verdict, ": %.*f%% of %.10s roof", percent < 10 ? 1 : 0, percent, mark->limit);
    double glyphs = (double)(strnlen(mark->name, NAME_GLYPHS) + verdict.length);
    struct box box = place_label(plot, x, y, glyphs * GLYPH_WIDTH);
    plot->taken[plot->taken_count++] = box;
    bool leftwards = box.left < x;
    double near = leftwards ? box.right : box.left;
    if (box.y != y)
        buf_printf(&figure->body, "<path d=\"M%.1f %.1fL%.1f %.1f\" stroke=\"currentColor\"/>\n", x,
                   y, near, box.y);
    buf_printf(&figure->body, "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\">", near, box.y + 4,
               leftwards ? "end" : "start");
    buf_xml(&figure->body, mark->name, NAME_GLYPHS);
    buf_puts(&figure->body, "<tspan opacity=\"0.7\">");
    buf_xml(&figure->body, buf_text(&verdict), WHOLE);
    buf_puts(&figure->body, "</tspan></text>\n");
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
    for (const struct mark *mark = plot.marks; mark < plot.marks + plot.count; mark++)
        if (mark->kind == POINT)
            label_point(figure, &plot, mark);
    figure->y = plot.y.from + AXIS_DROP;
    draw_legend(figure, &legend);
    if (plot.has_ways)
        draw_paragraph(figure, "",
                       "A dotted line leads from a point to its roof. Under a memory roof it first "
                       "goes sideways, to the intensity that counts only that level's bytes.");
    if (plot.peak[BANDWIDTH] == 0)
        draw_paragraph(figure, "",
                       "The result has no memory ceiling, so the sloping roof is missing.");
    return true;
}
