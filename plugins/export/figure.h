/* Drawing in SVG: text, axes and legends, laid out from the top down. */
#ifndef EXPORT_FIGURE_H
#define EXPORT_FIGURE_H

#include "plugins/export/job.h"

#define FIGURE_WIDTH 1200
#define NARROW_FIGURE_WIDTH 380
#define MARGIN 20
#define AXIS_ROOM 62    /* left of a plot, for its ticks and title */
#define AXIS_DROP 46    /* likewise below it */
#define GLYPH_WIDTH 7.2 /* generous, for text of the default size */

/* Ink is `currentColor`, so that a page can put the figure on a dark ground. Starts as {0}. */
struct figure {
    struct buf body;
    double y;    /* where the next part goes */
    bool narrow; /* for a phone; only a timechart and occupancy curves can be */
};

static inline int figure_width(const struct figure *figure)
{
    return figure->narrow ? NARROW_FIGURE_WIDTH : FIGURE_WIDTH;
}

struct axis {
    double low, high; /* values */
    double from, to;  /* their places */
    bool logarithmic, whole;
    const char *title;
    const char *unit; /* may be NULL */
};

/* Widens the range to round values, and to more than a point. */
void axis_round(struct axis *axis);
double axis_place(const struct axis *axis, double value);

/* `style` is attributes. The text is cut to `room` pixels. */
void draw_text(struct figure *figure, double x, double y, double room, const char *style,
               const char *text);
void draw_heading(struct figure *figure, const char *text);
void draw_paragraph(struct figure *figure, const char *style, const char *text); /* wrapped */
void draw_axes(struct figure *figure, const struct axis *x, const struct axis *y);
const char *series_colour(size_t series);
void draw_legend(struct figure *figure, const struct words *names); /* of series 0, 1, ... */

/* Adds the figure as an <svg> element. Alone, it brings its own ground and ink. */
void buf_figure(struct buf *out, const struct figure *figure, const char *title, bool alone);

/* The charts. Each gives false, and draws nothing, if the result has no data for it. */
bool draw_timechart(struct figure *figure, const struct job *job);
bool draw_history(struct figure *figure, const struct job *job);
bool draw_roofline(struct figure *figure, const struct job *job);
bool draw_occupancy(struct figure *figure, const struct job *job);

#endif
