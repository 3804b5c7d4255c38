#include "plugins/export/figure.h"

#include "plugins/common/amount.h"
#include "plugins/export/escape.h"

#include <math.h>
#include <string.h>

#define LINE_HEIGHT 18
#define TICK_SPACING_X 110
#define TICK_SPACING_Y 50
#define MAX_TICKS 40
#define MAX_LEGEND_ENTRIES 32
#define MAX_PARAGRAPH_LINES 6
#define LONGEST_LEGEND_NAME 60
#define MUTED "opacity=\".72\""

static double axis_extent(const struct axis *axis)
{
    return fmax(fabs(axis->low), fabs(axis->high));
}

static double tick_count(const struct axis *axis)
{
    bool vertical = axis->to < axis->from;
    return fmax(2, fabs(axis->to - axis->from) / (vertical ? TICK_SPACING_Y : TICK_SPACING_X));
}

static double nearest_round_factor(double factor)
{
    if (factor > 7)
        return 10;
    if (factor > 3)
        return 5;
    return factor > 1.4 ? 2 : 1;
}

/* 1, 2 or 5 times a power of ten, in the unit that the ticks show. */
static double tick_step(const struct axis *axis)
{
    double size = scale_unit(axis->unit, axis_extent(axis)).size;
    double rough = (axis->high - axis->low) / size / tick_count(axis);
    double power = pow(10, floor(log10(rough))), factor = rough / power;
    double step = power * size * nearest_round_factor(factor);
    return axis->whole ? fmax(step, 1) : step;
}

void axis_round(struct axis *axis)
{
    if (axis->logarithmic) {
        axis->low = pow(10, floor(log10(axis->low)));
        axis->high = fmax(pow(10, ceil(log10(axis->high))), axis->low * 10);
        return;
    }
    if (!(axis->high > axis->low))
        axis->high = axis->low + fmax(fabs(axis->low), 1);
    double step = tick_step(axis);
    axis->low = floor(axis->low / step + 1e-9) * step;
    axis->high = ceil(axis->high / step - 1e-9) * step;
}

double axis_place(const struct axis *axis, double value)
{
    double share = axis->logarithmic ? log(value / axis->low) / log(axis->high / axis->low)
                                     : (value - axis->low) / (axis->high - axis->low);
    return axis->from + fmin(fmax(share, 0), 1) * (axis->to - axis->from);
}

void draw_text(struct figure *figure, double x, double y, double room, const char *style,
               const char *text)
{
    buf_printf(&figure->body, "<text x=\"%.1f\" y=\"%.1f\" %s>", x, y, style);
    buf_xml(&figure->body, text, (size_t)fmax(room / GLYPH_WIDTH - 1, 0));
    buf_puts(&figure->body, "</text>\n");
}

void draw_heading(struct figure *figure, const char *text)
{
    draw_text(figure, MARGIN, figure->y + 24, figure_width(figure) * 0.75,
              "font-size=\"14\" font-weight=\"bold\"", text);
    figure->y += 34;
}

void draw_paragraph(struct figure *figure, const char *style, const char *text)
{
    const size_t room = (size_t)((figure_width(figure) - 2 * MARGIN) / GLYPH_WIDTH) - 2;
    for (int lines = 1; *text; lines++) {
        size_t length = strlen(text);
        const char *space = length > room ? memrchr(text, ' ', room) : NULL;
        if (space && lines < MAX_PARAGRAPH_LINES)
            length = (size_t)(space - text) + 1;
        AUTO_FREE char *line = xstrndup(text, length);
        draw_text(figure, MARGIN, figure->y + 13, figure_width(figure) - 2 * MARGIN, style, line);
        figure->y += LINE_HEIGHT;
        text += length;
    }
}

static void draw_line(struct figure *figure, double x1, double y1, double x2, double y2,
                      double opacity)
{
    buf_printf(&figure->body,
               "<path d=\"M%.1f %.1fL%.1f %.1f\" stroke=\"currentColor\" opacity=\"%g\"/>\n", x1,
               y1, x2, y2, opacity);
}

static void draw_ticks(struct figure *figure, const struct axis *axis, const struct axis *across)
{
    bool log = axis->logarithmic;
    double size = log ? 1 : scale_unit(axis->unit, axis_extent(axis)).size;
    double low = log ? log10(axis->low) : axis->low;
    double high = log ? log10(axis->high) : axis->high;
    double step = log ? ceil((high - low) / tick_count(axis)) : tick_step(axis);
    for (int i = 0; i < MAX_TICKS; i++) {
        double tick = (ceil(low / step - 1e-9) + i) * step;
        if (!(tick <= high + step * 1e-9))
            break;
        double value = log ? pow(10, tick) : tick, place = axis_place(axis, value);
        AUTO_FREE char *label = xasprintf("%.6g", value / size);
        if (axis->to < axis->from) {
            draw_line(figure, across->from - 4, place, across->to, place, 0.12);
            draw_text(figure, across->from - 8, place + 4, 100, "text-anchor=\"end\" " MUTED,
                      label);
        } else {
            draw_line(figure, place, across->from + 4, place, across->to, 0.12);
            draw_text(figure, place, across->from + 18, 100, "text-anchor=\"middle\" " MUTED,
                      label);
        }
    }
}

static void draw_axis_title(struct figure *figure, const struct axis *axis, double place)
{
    const char *symbol = scale_unit(axis->unit, axis_extent(axis)).symbol;
    AUTO_FREE char *title = xasprintf(*symbol ? "%s (%s)" : "%s", axis->title, symbol);
    double middle = (axis->from + axis->to) / 2, room = fabs(axis->to - axis->from) + 60;
    if (axis->to < axis->from)
        draw_text(figure, -middle, place, room, "text-anchor=\"middle\" transform=\"rotate(-90)\"",
                  title);
    else
        draw_text(figure, middle, place, room, "text-anchor=\"middle\"", title);
}

void draw_axes(struct figure *figure, const struct axis *x, const struct axis *y)
{
    draw_ticks(figure, x, y);
    draw_ticks(figure, y, x);
    draw_line(figure, x->from, y->from, x->to, y->from, 0.5);
    draw_line(figure, x->from, y->from, x->from, y->to, 0.5);
    draw_axis_title(figure, x, y->from + 37);
    draw_axis_title(figure, y, x->from - AXIS_ROOM + 10);
}

const char *series_colour(size_t series)
{
    static const char *const colours[] = {"#2f7fd8", "#e8792b", "#2fa168", "#d8465f", "#9468d8",
                                          "#1aa5b3", "#b8931a", "#d864b4", "#7d8896", "#7fa322"};
    return colours[series % COUNT_OF(colours)];
}

void draw_legend(struct figure *figure, const struct words *names)
{
    double x = MARGIN + AXIS_ROOM;
    for (size_t i = 0; i < names->count && i <= MAX_LEGEND_ENTRIES; i++) {
        AUTO_FREE char *rest = xasprintf("and %zu more", names->count - i);
        const char *name = i < MAX_LEGEND_ENTRIES ? names->items[i] : rest;
        double room = (fmin((double)strlen(name), LONGEST_LEGEND_NAME) + 1.5) * GLYPH_WIDTH;
        if (x + 20 + room > figure_width(figure) - MARGIN) {
            x = MARGIN + AXIS_ROOM;
            figure->y += LINE_HEIGHT;
        }
        if (i < MAX_LEGEND_ENTRIES)
            buf_printf(&figure->body,
                       "<rect x=\"%.1f\" y=\"%.1f\" width=\"14\" height=\"4\" fill=\"%s\"/>\n", x,
                       figure->y + 7, series_colour(i));
        draw_text(figure, x + 20, figure->y + 13, room, "", name);
        x += room + 26;
    }
    figure->y += LINE_HEIGHT + 8;
}

void buf_figure(struct buf *out, const struct figure *figure, const char *title, bool alone)
{
    double height = ceil(figure->y) + 8;
    buf_puts(out, "<svg ");
    if (alone)
        buf_printf(out,
                   "xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%.0f\" "
                   "color=\"#1d2330\" ",
                   figure_width(figure), height);
    buf_printf(out,
               "viewBox=\"0 0 %d %.0f\" font-family=\"Helvetica, Arial, sans-serif\" "
               "font-size=\"12\" fill=\"currentColor\" role=\"img\" aria-label=\"",
               figure_width(figure), height);
    buf_xml(out, title, WHOLE);
    buf_puts(out, "\">\n");
    if (alone)
        buf_puts(out, "<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n");
    buf_puts(out, buf_text(&figure->body));
    buf_puts(out, "</svg>\n");
}
