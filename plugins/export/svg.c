/* One picture of a result: its chart if it has one, else a flame graph. */
#include "plugins/common/amount.h"
#include "plugins/export/brief.h"
#include "plugins/export/calltree.h"
#include "plugins/export/escape.h"
#include "plugins/export/facts.h"
#include "plugins/export/figure.h"
#include <profmux/sdk/notes.h>

#include <math.h>
#include <string.h>

#define ROW_HEIGHT 17
#define MIN_ROWS 5
#define MAX_ROWS 200
#define NARROWEST_BOX 0.4
#define LONGEST_TIP 400
#define LONGEST_LABELLED 8000 /* of a name: the rest has no say in its label */

/* As hsl(hue, 80%, 72%), which not every viewer reads. */
static void add_colour(struct buf *out, uint32_t hue)
{
    static const int phases[] = {0, 8, 4};
    buf_putc(out, '#');
    for (size_t i = 0; i < COUNT_OF(phases); i++) {
        double turn = fmod(phases[i] + hue / 30.0, 12);
        double level = 0.72 - 0.224 * fmax(-1, fmin(fmin(turn - 3, 9 - turn), 1));
        buf_printf(out, "%02x", (unsigned)lround(level * 255));
    }
}

/* The whole name, else its brief form, else that without its scope. */
static void draw_name(struct figure *figure, double x, double y, double room, const char *name)
{
    size_t fitting = (size_t)(room / GLYPH_WIDTH) - 1;
    AUTO_FREE char *start = xstrndup(name, LONGEST_LABELLED);
    AUTO_FREE char *brief = brief_name(start);
    const char *label = strlen(start) > fitting ? brief : start;
    const char *end = label + strlen(label);
    for (const char *scope; (size_t)(end - label) > fitting && (scope = strstr(label, "::"));)
        label = scope + strlen("::");
    draw_text(figure, x, y, room, "", label);
}

static void draw_call(struct figure *figure, const struct job *job, const struct calltree *tree,
                      const struct call *call, double x, double y, double width)
{
    struct buf *out = &figure->body;
    const struct function *function = &tree->functions[call->function];
    AUTO_BUF struct buf tip = {0};
    buf_line(&tip, function->name, LONGEST_TIP);
    buf_puts(&tip, *function->module ? " in " : "");
    buf_line(&tip, function->module, LONGEST_TIP);
    buf_puts(&tip, ": ");
    buf_amount(&tip, call->total[CANDIDATE], job->metric.unit);
    buf_printf(&tip, " (%.2f%%)", 100 * call->total[CANDIDATE] / tree->calls[0].total[CANDIDATE]);
    buf_puts(out, "<g><title>");
    buf_xml(out, tip.data, WHOLE);
    buf_printf(out, "</title><rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%d\" fill=\"", x,
               y, width > 2 ? width - 0.6 : width, ROW_HEIGHT - 1);
    if (call->depth)
        add_colour(out, function->hue);
    else
        buf_puts(out, "#d5d9e2");
    buf_puts(out, "\"/>");
    if (width > 4 * GLYPH_WIDTH)
        draw_name(figure, x + 3, y + 12, width - 4, function->name);
    buf_puts(out, "</g>\n");
}

static void draw_flame_graph(struct figure *figure, const struct job *job)
{
    AUTO_CALLTREE struct calltree tree = {0};
    calltree_build(job, &tree);
    double total = tree.calls[0].total[CANDIDATE];
    if (!(total > 0)) {
        draw_paragraph(figure, "", "The profile is empty: nothing was sampled.");
        return;
    }
    struct axis x = {0,
                     total,
                     MARGIN + AXIS_ROOM,
                     FIGURE_WIDTH - MARGIN,
                     .title = job->metric.name,
                     job->metric.unit};
    double scale = (x.to - x.from) / total;
    uint32_t depth = 0;
    for (uint32_t id = 0; id < tree.call_count; id++)
        if (tree.calls[id].total[CANDIDATE] * scale >= NARROWEST_BOX &&
            tree.calls[id].depth > depth)
            depth = tree.calls[id].depth;
    if (depth >= MAX_ROWS) {
        AUTO_FREE char *text =
            xasprintf("Stacks are up to %u deep, and cut at %d. The html format shows them whole.",
                      depth, MAX_ROWS - 1);
        draw_paragraph(figure, "", text);
    }
    double rows = fmin(fmax(depth + 1, MIN_ROWS), MAX_ROWS), top = figure->y + 14;
    struct axis y = {-0.5, rows - 0.5,    top + rows * ROW_HEIGHT,
                     top,  .whole = true, .title = "stack depth"};
    draw_axes(figure, &x, &y);

    double starts[MAX_ROWS + 1] = {x.from}; /* of the next call at each depth */
    for (uint32_t id = 0; id < tree.call_count;) {
        const struct call *call = &tree.calls[id];
        double width = call->total[CANDIDATE] * scale;
        bool shown = call->depth < MAX_ROWS && width >= NARROWEST_BOX;
        if (shown) {
            draw_call(figure, job, &tree, call, starts[call->depth],
                      y.from - (call->depth + 1) * ROW_HEIGHT, width);
            starts[call->depth + 1] = starts[call->depth];
        }
        starts[call->depth] += width;
        id += shown ? 1 : call->size;
    }
    figure->y = y.from + AXIS_DROP;
}

static void draw_title(struct figure *figure, const struct job *job)
{
    draw_heading(figure, result_title(job->info));
    AUTO_WORDS struct words pairs = {0}, caveats = {0};
    AUTO_BUF struct buf line = {0};
    list_figures(job, &pairs);
    for (size_t i = 0; i < pairs.count; i += 2)
        buf_printf(&line, "%s%s: %s", i ? " · " : "", pairs.items[i], pairs.items[i + 1]);
    draw_paragraph(figure, "opacity=\".72\"", buf_text(&line));
    AUTO_VALUE pmx_value *report = pmx_new_map();
    put_accounting(report, job->result);
    if (pmx_get(report, "accounting"))
        draw_paragraph(figure, "opacity=\".72\"", pmx_text(report, "accounting", ""));
    AUTO_FREE char *selection = selection_notice(job);
    if (selection)
        draw_paragraph(figure, "font-weight=\"bold\"", selection);
    list_caveats(job, &caveats);
    for (size_t i = 0; i < caveats.count; i++)
        draw_paragraph(figure, "fill=\"#b3261e\" font-weight=\"bold\"", caveats.items[i]);
}

int write_svg(struct job *job)
{
    struct figure figure = {0};
    int status = PMX_OK;
    draw_title(&figure, job);
    bool charted = !pmx_get(job->params, "metric") &&
                   (draw_timechart(&figure, job) || draw_roofline(&figure, job) ||
                    draw_occupancy(&figure, job) || draw_history(&figure, job));
    if (!charted && !(status = need_sum_metric(job)))
        draw_flame_graph(&figure, job);
    buf_puts(&job->out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    buf_figure(&job->out, &figure, result_title(job->info), true);
    buf_free(&figure.body);
    return status;
}
