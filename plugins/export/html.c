/* One offline page. What must be seen is plain HTML; the scripts in page/ draw the flame graph and
 * the tables from the JSON that page/data.js describes. */
#include "plugins/export/brief.h"
#include "plugins/export/calltree.h"
#include "plugins/export/escape.h"
#include "plugins/export/facts.h"
#include "plugins/export/figure.h"
#include "plugins/export/sheet.h"

#include <math.h>
#include <string.h>

#define MAX_TABLE_ROWS 10000
#define LONGEST_TITLE 300
#define WHOLE_NAME_BYTES 48 /* what a table has room for */

static const char style[] = {
#include "plugins/export/page/page.css.inc"
};
static const char data_script[] = {
#include "plugins/export/page/data.js.inc"
};
static const char flame_script[] = {
#include "plugins/export/page/flame.js.inc"
};
static const char paint_script[] = {
#include "plugins/export/page/paint.js.inc"
};
static const char table_script[] = {
#include "plugins/export/page/table.js.inc"
};
static const char page_script[] = {
#include "plugins/export/page/page.js.inc"
};

static void add_element(struct buf *out, const char *open, const char *text, const char *close)
{
    buf_puts(out, open);
    buf_xml(out, text, WHOLE);
    buf_puts(out, close);
}

static void add_pairs(struct job *job, const char *id,
                      void (*list)(const struct job *, struct words *))
{
    AUTO_WORDS struct words pairs = {0};
    list(job, &pairs);
    buf_printf(&job->out, "<dl id=\"%s\">", id);
    for (size_t i = 0; i < pairs.count; i += 2) {
        add_element(&job->out, "<div><dt>", pairs.items[i], "</dt>");
        add_element(&job->out, "<dd>", pairs.items[i + 1], "</dd></div>");
    }
    buf_puts(&job->out, "</dl>\n");
}

static void add_head(struct job *job)
{
    struct buf *out = &job->out;
    buf_puts(out, "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
                  "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                  "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
                  "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n<title>");
    buf_puts(out, is_synthetic(job) ? "SYNTHETIC: " : "");
    buf_xml(out, result_title(job->info), LONGEST_TITLE);
    buf_printf(out, " · profmux</title>\n<style>\n%s</style></head>\n", style);
}

static void add_summary(struct job *job)
{
    struct buf *out = &job->out;
    const char *kind = is_history(job) ? "history" : "profile";
    buf_printf(out, "<header><div><p class=\"kind\">profmux %s</p><h1>",
               job->comparison ? "comparison" : kind);
    buf_xml(out, result_title(job->info), LONGEST_TITLE);
    buf_puts(out, "</h1></div>\n<input id=\"search\" type=\"search\" spellcheck=\"false\" "
                  "aria-label=\"Search\" placeholder=\"Search: text or /regex/\">\n"
                  "<button id=\"theme\">Light / dark</button></header>\n<main>\n");
    AUTO_WORDS struct words caveats = {0};
    list_caveats(job, &caveats);
    for (size_t i = 0; i < caveats.count; i++)
        add_element(out, "<p class=\"banner warning\" role=\"alert\">", caveats.items[i], "</p>\n");
    if (job->comparison) {
        const pmx_value *verdict = pmx_get(job->comparison, "verdict");
        const char *tone = pmx_flag(verdict, "passed") ? "passed" : "failed";
        if (pmx_flag(verdict, "passed") && same(pmx_text(verdict, "outcome", NULL), "inconclusive"))
            tone = "warning";
        AUTO_FREE char *headline = verdict_headline(job);
        buf_printf(out, "<p id=\"verdict\" class=\"banner %s\"><strong>%s</strong>", tone,
                   headline);
        add_element(out, " ", pmx_text(verdict, "reason", ""), "</p>\n");
    }
    add_pairs(job, "figures", list_figures);
}

/* They say how far to trust the numbers, so they come before them. */
static void add_notes(struct job *job)
{
    AUTO_WORDS struct words notes = {0};
    list_notes(job, &notes);
    if (!notes.count)
        return;
    buf_puts(&job->out, "<section><ul id=\"notes\" aria-label=\"Notes\">");
    for (size_t i = 0; i < notes.count; i++)
        add_element(&job->out, "<li>", notes.items[i], "</li>\n");
    buf_puts(&job->out, "</ul></section>\n");
}

static void add_chart(struct job *job, const char *title,
                      bool (*draw)(struct figure *, const struct job *))
{
    struct figure figure = {0};
    if (draw(&figure, job)) {
        buf_printf(&job->out, "<section class=\"chart\"><div class=\"bar\"><h2>%s</h2></div>\n",
                   title);
        buf_figure(&job->out, &figure, title, false);
        buf_puts(&job->out, "</section>\n");
    }
    buf_free(&figure.body);
}

static void add_details(struct job *job)
{
    struct buf *out = &job->out;
    buf_puts(out, "<section><div class=\"bar\"><h2>Details</h2></div>\n");
    add_pairs(job, "facts", list_facts);
    buf_printf(out, "</section></main>\n<footer>Written by profmux %s</footer>\n", pmx->version);
}

/* Ten digits are more than the page shows, and much shorter than a double's noise. */
static void add_number(struct buf *out, double number)
{
    if (isfinite(number))
        buf_printf(out, "%.10g", number);
    else /* JSON has no infinity, but a browser reads this number as one */
        buf_puts(out, number > 0 ? "1e999" : "null");
}

static void add_member(struct buf *out, const char *before, const char *text)
{
    buf_puts(out, before);
    buf_json_text(out, text);
}

static void add_brief_names(struct job *job, const struct sheet *sheet, size_t column)
{
    const char *separator = "";
    for (size_t row = 0; row < sheet->height && spill(job); row++) {
        const char *name = sheet_row(sheet, row)[column].text;
        AUTO_FREE char *brief = strlen(name) > WHOLE_NAME_BYTES ? brief_name(name) : NULL;
        if (brief && !same(brief, name)) {
            buf_printf(&job->out, "%s\"%zu\":", separator, row);
            buf_json_text(&job->out, brief);
            separator = ",";
        }
    }
}

static void add_sheet(struct job *job, const struct sheet *sheet)
{
    static const char *const kinds[] = {
        [PROSE] = "prose",   [NAME] = "name",   [FUNCTION] = "name", [NUMERAL] = "numeral",
        [AMOUNT] = "amount", [SHARE] = "share", [CHANGE] = "change"};
    struct buf *out = &job->out;
    buf_puts(out, "<script type=\"application/json\" class=\"sheet\">");
    add_member(out, "{\"name\":", sheet->name);
    add_member(out, ",\"title\":", sheet->title);
    buf_printf(out, ",\"fullHeight\":%zu,\"columns\":[", sheet->full_height);
    for (size_t i = 0; i < sheet->width; i++) {
        const struct column *column = &sheet->columns[i];
        add_member(out, i ? ",\n{\"name\":" : "\n{\"name\":", column->name);
        add_member(out, ",\"title\":", column->title);
        add_member(out, ",\"unit\":", column->unit);
        buf_printf(out, ",\"kind\":\"%s\",\"cells\":[", kinds[column->kind]);
        for (size_t row = 0; row < sheet->height && spill(job); row++) {
            buf_puts(out, row ? "," : "");
            if (is_text(column))
                buf_json_text(out, sheet_row(sheet, row)[i].text);
            else
                add_number(out, sheet_row(sheet, row)[i].number);
        }
        buf_puts(out, "],\"brief\":{");
        if (column->kind == FUNCTION)
            add_brief_names(job, sheet, i);
        buf_puts(out, "}}");
    }
    buf_puts(out, "]}</script>\n");
}

static void add_tree(struct job *job)
{
    struct buf *out = &job->out;
    AUTO_CALLTREE struct calltree tree = {0};
    calltree_build(job, &tree);
    buf_puts(out, "<script type=\"application/json\" id=\"tree\">");
    add_member(out, "{\"metric\":", job->metric.name);
    add_member(out, ",\"unit\":", job->metric.unit);
    buf_printf(out, ",\"sides\":%d,\"threshold\":", job->baseline ? 2 : 1);
    add_number(out, pmx_number(pmx_get(job->comparison, "verdict"), "threshold_pct", 0));
    buf_puts(out, ",\"functions\":[");
    for (uint32_t id = 0; id < tree.function_count && spill(job); id++) {
        const struct function *function = &tree.functions[id];
        add_member(out, id ? ",[" : "[", function->name);
        add_member(out, ",", function->module);
        buf_printf(out, ",%u", function->hue);
        AUTO_FREE char *brief = brief_name(function->name);
        if (!same(brief, function->name))
            add_member(out, ",", brief);
        buf_putc(out, ']');
    }
    buf_puts(out, "],\n\"calls\":[");
    for (uint32_t id = 0; id < tree.call_count && spill(job); id++) {
        const struct call *call = &tree.calls[id];
        buf_printf(out, id ? ",%u,%u," : "%u,%u,", call->depth, call->function);
        add_number(out, call->self[CANDIDATE]);
        if (job->baseline) {
            buf_putc(out, ',');
            add_number(out, call->self[BASELINE]);
        }
    }
    buf_puts(out, "],\n\"changes\":[");
    for (uint32_t id = 0; id < tree.call_count && job->baseline && spill(job); id++) {
        buf_puts(out, id ? "," : "");
        add_number(out, tree.calls[id].sure_change);
    }
    buf_puts(out, "]}</script>\n");
}

int write_html(struct job *job)
{
    struct buf *out = &job->out;
    add_head(job);
    buf_puts(out, "<body>\n");
    add_summary(job);
    add_notes(job);
    buf_puts(out, "<noscript><p class=\"banner warning\">The flame graph and the tables need "
                  "JavaScript.</p></noscript>\n");
    if (!job->comparison) {
        add_chart(job, "Timechart", draw_timechart);
        add_chart(job, "Roofline", draw_roofline);
        add_chart(job, "History", draw_history);
    }
    if (job->metric_id && job->metric.aggregate == PMX_SUM)
        add_tree(job);
    each_sheet(job, SIZE_MAX, MAX_TABLE_ROWS, add_sheet);
    if (!job->comparison)
        add_chart(job, "What limits occupancy", draw_occupancy);
    add_details(job);
    buf_printf(out, "<script>\n\"use strict\";\n%s%s%s%s%s</script></body></html>\n", data_script,
               paint_script, flame_script, table_script, page_script);
    return PMX_OK;
}
