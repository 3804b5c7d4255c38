/* For each GPU kernel, how its occupancy depends on each resource that it uses. */
#include "plugins/common/amount.h"
#include "plugins/export/cells.h"
#include "plugins/export/figure.h"
#include <profmux/sdk/intern.h>

#include <string.h>

#define MAX_KERNELS 24
#define PLOTS_ACROSS 4
#define PLOT_HEIGHT 130
#define CURRENT_COLOUR "#e8792b"

struct point {
    uint32_t kernel, resource; /* numbered in the order of the table */
    double amount, occupancy;
    bool current;
};

static int by_curve_and_amount(const void *left, const void *right)
{
    const struct point *a = left, *b = right;
    if (a->kernel != b->kernel)
        return a->kernel < b->kernel ? -1 : 1;
    if (a->resource != b->resource)
        return a->resource < b->resource ? -1 : 1;
    return (a->amount > b->amount) - (a->amount < b->amount);
}

static size_t read_points(pmx_table *table, struct strings *names, struct point *points)
{
    int kernel = find_column(table, "kernel"), resource = find_column(table, "resource");
    int amount = find_column(table, "amount"), occupancy = find_column(table, "occupancy");
    int current = find_column(table, "current");
    size_t count = 0;
    for (uint32_t row = 0, rows = table_rows(table); row < rows; row++) {
        points[count] = (struct point){
            strings_intern(names, text_at(table, row, kernel)),
            strings_intern(names, text_at(table, row, resource)), number_at(table, row, amount),
            number_at(table, row, occupancy), number_at(table, row, current) == 1};
        count += isfinite(points[count].amount) && isfinite(points[count].occupancy);
    }
    qsort(points, count, sizeof *points, by_curve_and_amount);
    return count;
}

static void draw_kernel_heading(struct figure *figure, const struct job *job, const char *name)
{
    draw_heading(figure, name);
    pmx_table *table = find_table(job->result, "occupancy");
    if (!table)
        return;
    int kernel = find_column(table, "kernel");
    for (uint32_t row = 0, rows = table_rows(table); row < rows; row++) {
        if (!same(text_at(table, row, kernel), name))
            continue;
        AUTO_FREE char *text = xasprintf("Occupancy: %.4g%%. Limited by: %s.",
                                         number_at(table, row, find_column(table, "occupancy")),
                                         text_at(table, row, find_column(table, "limited_by")));
        draw_paragraph(figure, "", text);
        return;
    }
}

static void draw_current(struct figure *figure, const struct axis *x, const struct axis *y,
                         const struct point *point)
{
    double left = axis_place(x, point->amount), top = axis_place(y, point->occupancy);
    bool leftwards = left > (x->from + x->to) / 2;
    buf_printf(&figure->body,
               "<path d=\"M%.1f %.1fV%.1f\" stroke=\"" CURRENT_COLOUR "\" stroke-dasharray=\"3\"/>"
               "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"5\" fill=\"" CURRENT_COLOUR "\"/>\n",
               left, y->from, y->to, left, top);
    AUTO_BUF struct buf label = {0};
    buf_puts(&label, "uses ");
    buf_amount(&label, point->amount, x->unit);
    draw_text(figure, left, y->to - 9, 120,
              leftwards ? "text-anchor=\"end\" font-weight=\"bold\"" : "font-weight=\"bold\"",
              label.data);
}

static int plots_across(const struct figure *figure)
{
    return figure->narrow ? 1 : PLOTS_ACROSS;
}

static void draw_curve(struct figure *figure, const struct point *first, const struct point *end,
                       const char *resource, int place)
{
    double width = (figure_width(figure) - MARGIN) / (double)plots_across(figure),
           left = MARGIN + place * width;
    struct axis x = {0,
                     end[-1].amount,
                     left + AXIS_ROOM - 8,
                     left + width - 24,
                     .whole = true,
                     .title = resource,
                     .unit = strstr(resource, "memory") ? "bytes" : NULL};
    struct axis y = {
        0, 100, figure->y + 22 + PLOT_HEIGHT, figure->y + 22, .title = "occupancy", "percent"};
    x.high = fmax(x.high, 1);
    draw_axes(figure, &x, &y);
    buf_printf(&figure->body, "<path fill=\"none\" stroke=\"%s\" stroke-width=\"2\" d=\"",
               series_colour(0));
    /* A step function: each point holds for the amounts down to the one before. */
    buf_printf(&figure->body, "M%.1f %.1f", x.from, axis_place(&y, first->occupancy));
    for (const struct point *point = first; point < end; point++)
        buf_printf(&figure->body, "V%.1fH%.1f", axis_place(&y, point->occupancy),
                   axis_place(&x, point->amount));
    buf_puts(&figure->body, "\"/>\n");
    for (const struct point *point = first; point < end; point++)
        if (point->current)
            draw_current(figure, &x, &y, point);
}

bool draw_occupancy(struct figure *figure, const struct job *job)
{
    pmx_table *table = find_table(job->result, "occupancy_curves");
    if (!table)
        return false;
    struct strings names = {0};
    AUTO_FREE struct point *points = xcalloc((size_t)table_rows(table) + 1, sizeof *points);
    const struct point *end = points + read_points(table, &names, points);
    size_t kernels = 0;
    int place = 0;
    for (const struct point *first = points, *next = points; first < end; first = next) {
        while (next < end && next->kernel == first->kernel && next->resource == first->resource)
            next++;
        bool starts = first == points || first->kernel != first[-1].kernel;
        kernels += starts;
        if (kernels > MAX_KERNELS)
            continue;
        if (starts)
            draw_kernel_heading(figure, job, strings_at(&names, first->kernel));
        draw_curve(figure, first, next, strings_at(&names, first->resource), place++);
        if (place == plots_across(figure) || next == end || next->kernel != first->kernel) {
            figure->y += 22 + PLOT_HEIGHT + AXIS_DROP;
            place = 0;
        }
    }
    if (kernels > MAX_KERNELS) {
        AUTO_FREE char *text = xasprintf("The first %d of %zu kernels.", MAX_KERNELS, kernels);
        draw_paragraph(figure, "", text);
    }
    strings_free(&names);
    return kernels;
}
