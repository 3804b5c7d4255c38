/* One offline page. What must be seen is plain HTML; the scripts in page/ draw the rest from the
 * JSON that page_data/ writes. */
#include "plugins/export/escape.h"
#include "plugins/export/facts.h"
#include "plugins/export/figure.h"
#include "plugins/export/page_data/data.h"

#define MAX_TABLE_ROWS 10000
#define LONGEST_TITLE 300

static const char style[] = {
#include "plugins/export/page/page.css.inc"
};
static const char script[] = {
#include "plugins/export/page/all.js.inc"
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

static void add_header(struct job *job)
{
    struct buf *out = &job->out;
    const char *kind = is_history(job) ? "history" : "profile";
    buf_printf(out, "<header><div><p class=\"kind\">profmux %s</p><h1>",
               job->comparison ? "comparison" : kind);
    buf_xml(out, result_title(job->info), LONGEST_TITLE);
    buf_puts(out, "</h1></div>\n<input id=\"search\" type=\"search\" spellcheck=\"false\" "
                  "autocomplete=\"off\" aria-label=\"Search\" aria-describedby=\"found\" "
                  "placeholder=\"Search: text or /regex/\">\n"
                  "<button id=\"theme\">Light / dark</button>\n"
                  "<p id=\"found\" role=\"status\"></p></header>\n");
}

static void add_caveats(struct job *job)
{
    AUTO_WORDS struct words caveats = {0};
    list_caveats(job, &caveats);
    for (size_t i = 0; i < caveats.count; i++)
        add_element(&job->out, "<p class=\"banner warning\" role=\"alert\">", caveats.items[i],
                    "</p>\n");
}

static void add_verdict(struct job *job)
{
    const pmx_value *verdict = pmx_get(job->comparison, "verdict");
    const char *tone = pmx_flag(verdict, "passed") ? "passed" : "failed";
    if (pmx_flag(verdict, "passed") && same(pmx_text(verdict, "outcome", NULL), "inconclusive"))
        tone = "warning";
    AUTO_FREE char *headline = verdict_headline(job);
    buf_printf(&job->out, "<p id=\"verdict\" class=\"banner %s\"><strong>%s</strong>", tone,
               headline);
    add_element(&job->out, " ", pmx_text(verdict, "reason", ""), "</p>\n");
}

/* The notes say how far to trust the numbers, so they come before the graphs. */
static void add_answer(struct job *job)
{
    struct buf *out = &job->out;
    buf_puts(out, "<section id=\"answer\" aria-label=\"Summary\">\n");
    if (job->comparison)
        add_pairs(job, "sides", list_facts);
    add_pairs(job, "figures", list_figures);
    AUTO_WORDS struct words notes = {0};
    list_notes(job, &notes);
    buf_puts(out, "<ul id=\"notes\" aria-label=\"Notes\">");
    for (size_t i = 0; i < notes.count; i++)
        add_element(out, "<li>", notes.items[i], "</li>\n");
    buf_puts(out, "</ul></section>\n");
}

typedef bool draw_function(struct figure *figure, const struct job *job);

static void add_figure(struct job *job, const char *title, const char *class, struct figure *figure)
{
    buf_printf(&job->out, "<div class=\"%s\">", class);
    buf_figure(&job->out, figure, title, false);
    buf_puts(&job->out, "</div>\n");
}

/* A chart that can be narrow is drawn twice, and the style sheet shows the one that fits. Any other
 * scrolls sideways. False if the result has no data for it. */
static bool add_chart(struct job *job, const char *title, draw_function *draw, bool can_be_narrow)
{
    struct figure wide = {0}, narrow = {.narrow = true};
    bool drawn = !job->comparison && draw(&wide, job);
    if (drawn) {
        buf_printf(&job->out, "<section class=\"chart\"><div class=\"bar\"><h2>%s</h2></div>\n",
                   title);
        add_figure(job, title, can_be_narrow ? "for-wide" : "sideways", &wide);
        if (can_be_narrow && draw(&narrow, job))
            add_figure(job, title, "for-narrow", &narrow);
        buf_puts(&job->out, "</section>\n");
    }
    buf_free(&wide.body);
    buf_free(&narrow.body);
    return drawn;
}

static int add_profile(struct job *job)
{
    if (!job->metric_id || (job->comparison && job->metric.aggregate != PMX_SUM))
        return PMX_OK;
    AUTO_PAGE_MODEL struct page_model model = {0};
    page_model_build(job, &model);
    add_profile_data(job, &model);
    return add_code_data(job, &model);
}

static void add_details(struct job *job)
{
    buf_puts(&job->out, "<section><div class=\"bar\"><h2>Details</h2></div>\n");
    add_pairs(job, "facts", list_facts);
    buf_puts(&job->out, "</section>\n");
}

int write_html(struct job *job)
{
    struct buf *out = &job->out;
    add_head(job);
    buf_puts(out, "<body>\n");
    add_header(job);
    buf_puts(out, "<main>\n");
    add_caveats(job);
    if (job->comparison)
        add_verdict(job);
    add_answer(job);
    buf_puts(out, "<noscript><p class=\"banner warning\">The flame graph and the tables need "
                  "JavaScript.</p></noscript>\n");
    if (add_chart(job, "Timechart", draw_timechart, true))
        add_timechart_data(job);
    add_chart(job, "Roofline", draw_roofline, false);
    add_chart(job, "History", draw_history, false);
    if (add_profile(job))
        return pmx->status();
    /* The page makes a result's table of functions itself, for the part that is chosen. */
    each_sheet(job, job->comparison ? SIZE_MAX : 0, MAX_TABLE_ROWS, add_sheet_data);
    add_chart(job, "What limits occupancy", draw_occupancy, true);
    if (!job->comparison)
        add_details(job);
    buf_printf(out, "</main>\n<footer>Written by profmux %s</footer>\n", pmx->version);
    buf_printf(out, "<script>\n\"use strict\";\n%s</script></body></html>\n", script);
    return PMX_OK;
}
