#include "plugins/export/facts.h"

#include "plugins/common/amount.h"

#include <profmux/sdk/notes.h>
#include <profmux/sdk/selection.h>

#include <math.h>
#include <string.h>

static bool is_mock(const pmx_value *info)
{
    return same(pmx_text(info, "mode", NULL), "mock");
}

static const pmx_value *baseline_info(const struct job *job)
{
    return job->baseline ? pmx->result_info(job->baseline) : NULL;
}

bool is_synthetic(const struct job *job)
{
    return is_mock(job->info) || is_mock(baseline_info(job));
}

bool is_history(const struct job *job)
{
    return same(pmx_text(job->info, "analysis", NULL), "history");
}

void name_attached_program(pmx_result *result)
{
    pmx_value *info = pmx->result_info(result);
    const char *target = pmx_text(info, "target", "");
    if (!starts_with(target, "pid "))
        return;
    unsigned long pid = strtoul(target + strlen("pid "), NULL, 10);
    struct pmx_labels who = {.size = sizeof who};
    for (uint32_t id = 1; pmx->get_labels(result, id, &who); id++) {
        const char *name = *who.command ? who.command : who.process;
        if (who.pid == pid && *name) {
            put_printf(info, "target", "%s (%s)", name, target);
            return;
        }
    }
}

const char *result_title(const pmx_value *info)
{
    return pmx_text(info, "target", pmx_text(info, "label", pmx_text(info, "result_id", "result")));
}

char *verdict_headline(const struct job *job)
{
    const pmx_value *verdict = pmx_get(job->comparison, "verdict");
    return xasprintf("%s: %s", pmx_flag(verdict, "passed") ? "Passed" : "Failed",
                     pmx_text(verdict, "outcome", ""));
}

static void add_warnings(struct words *lines, const char *prefix, const pmx_value *info)
{
    PMX_EACH (warning, pmx_get(info, "warnings"))
        if (pmx->value_text(warning))
            words_printf(lines, "%s%s", prefix, pmx->value_text(warning));
}

void list_caveats(const struct job *job, struct words *lines)
{
    if (is_synthetic(job))
        words_add(lines, SYNTHETIC_NOTICE);
    PMX_EACH (line, pmx_get(job->info, "simulated"))
        if (pmx->value_text(line))
            words_add(lines, pmx->value_text(line));
    add_warnings(lines, "", job->comparison);
    add_warnings(lines, "Baseline: ", baseline_info(job));
    add_warnings(lines, job->baseline ? "Candidate: " : "", job->info);
}

char *selection_notice(const struct job *job)
{
    if (!pmx_get(job->info, "selection"))
        return NULL;
    struct buf notice = {0};
    buf_puts(&notice, "Selected by ");
    buf_selection(&notice, pmx_get(job->info, "selection"), "");
    return buf_take(&notice);
}

/* A reply's notes repeat the caveats, which are left out. */
void list_notes(const struct job *job, struct words *lines)
{
    AUTO_VALUE pmx_value *report = pmx_new_map();
    if (!job->comparison) {
        put_accounting(report, job->result);
        add_report_notes(report, job->result);
    }
    if (pmx_get(report, "accounting"))
        words_add(lines, pmx_text(report, "accounting", ""));
    AUTO_WORDS struct words caveats = {0};
    list_caveats(job, &caveats);
    PMX_EACH (note, pmx_get(job->comparison ? job->comparison : report, "notes")) {
        const char *text = pmx->value_text(note);
        for (size_t i = 0; text && i < caveats.count; i++)
            text = strcasecmp(text, caveats.items[i]) ? text : NULL;
        if (text)
            words_add(lines, text);
    }
}

char *title_with_caveats(const struct job *job, const char *title)
{
    AUTO_WORDS struct words caveats = {0};
    struct buf line = {0};
    list_caveats(job, &caveats);
    words_add(&caveats, title);
    AUTO_FREE char *selection = selection_notice(job);
    if (selection)
        words_add(&caveats, selection);
    for (size_t i = 0; i < caveats.count; i++)
        buf_join(&line, " | ", caveats.items[i]);
    return buf_take(&line);
}

static void add_text(struct words *pairs, const char *name, const char *text)
{
    if (text && *text) {
        words_add(pairs, name);
        words_add(pairs, text);
    }
}

static void add_amount(struct words *pairs, const char *name, double amount, const char *unit)
{
    AUTO_BUF struct buf text = {0};
    buf_amount(&text, amount, unit);
    add_text(pairs, name, text.data);
}

static void list_comparison_figures(const pmx_value *comparison, struct words *pairs)
{
    const char *metric = pmx_text(comparison, "metric", ""),
               *unit = pmx_text(comparison, "unit", "");
    AUTO_FREE char *before = xasprintf("Baseline %s", metric);
    AUTO_FREE char *after = xasprintf("Candidate %s", metric);
    add_amount(pairs, before, pmx_number(comparison, "total_baseline", NAN), unit);
    add_amount(pairs, after, pmx_number(comparison, "total_candidate", NAN), unit);
    double change = pmx_number(comparison, "total_delta_pct", NAN);
    if (!isnan(change)) {
        words_add(pairs, "Change");
        words_printf(pairs, "%+.1f%%", change);
    }
    if (pmx_get(comparison, "total_ci_low_pct")) {
        words_add(pairs, "Confidence interval");
        AUTO_BUF struct buf range = {0};
        buf_change(&range, pmx_number(comparison, "total_ci_low_pct", -100));
        buf_puts(&range, " to ");
        buf_change(&range, pmx_number(comparison, "total_ci_high_pct", INFINITY));
        words_add(pairs, range.data);
    }
    add_amount(pairs, "Threshold", pmx_number(pmx_get(comparison, "verdict"), "threshold_pct", NAN),
               "percent");
    add_amount(pairs, "Pairs of runs", pmx_number(comparison, "pairs", NAN), NULL);
}

/* The total of a metric that adds up, and how many samples stand behind it. */
static void list_totals(const struct job *job, struct words *pairs)
{
    double total = 0, count = 0;
    struct pmx_sample sample = {.size = sizeof sample};
    for (uint32_t id = 1; pmx->get_sample(job->result, id, &sample); id++) {
        if (sample.metric == job->metric_id) {
            total += sample.value;
            count += (double)sample.count;
        }
    }
    if (!same(job->metric.name, "cpu_time") || !pmx_get(job->info, "cpu_time_sec"))
        add_amount(pairs, job->metric.name, total, job->metric.unit);
    if (count > 0 && !same(job->metric.name, "samples"))
        add_amount(pairs, "Samples", count, NULL);
}

void list_figures(const struct job *job, struct words *pairs)
{
    if (job->comparison) {
        list_comparison_figures(job->comparison, pairs);
        return;
    }
    add_amount(pairs, "Elapsed", pmx_number(job->info, "elapsed_sec", NAN), "seconds");
    add_amount(pairs, "CPU time", pmx_number(job->info, "cpu_time_sec", NAN), "seconds");
    if (job->metric_id && job->metric.aggregate == PMX_SUM)
        list_totals(job, pairs);
    add_amount(pairs, "Peak memory", pmx_number(job->info, "max_rss_bytes", NAN), "bytes");
    size_t runs = pmx_count(pmx_get(job->info, "runs"));
    if (runs > 1)
        add_amount(pairs, "Runs, added up", (double)runs, NULL);
    size_t ranks = pmx_count(pmx_get(job->info, "ranks"));
    if (ranks)
        add_amount(pairs, "Ranks, added up", (double)ranks, NULL);
}

static void add_member(struct words *pairs, const char *name, const pmx_value *member)
{
    if (pmx->value_type(member) == PMX_NUMBER)
        add_amount(pairs, name, pmx->value_number(member), NULL);
    else
        add_text(pairs, name, pmx->value_text(member));
}

static void add_side(struct words *pairs, const char *name, const pmx_value *info)
{
    static const char *const keys[] = {"label", "result_id", "backend", "cpu_model"};
    AUTO_BUF struct buf text = {0};
    buf_puts(&text, pmx_text(info, "target", ""));
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (*pmx_text(info, keys[i], ""))
            buf_join(&text, " · ", pmx_text(info, keys[i], ""));
    add_text(pairs, name, text.data);
}

void list_facts(const struct job *job, struct words *pairs)
{
    static const char *const named[][3] = {
        {"Target", "target"},
        {"Result", "result_id"},
        {"Label", "label"},
        {"Created", "created_at", "Imported"},
        {"Backend", "backend"},
        {"Mode", "mode"},
        {"Analysis", "analysis"},
        {"Host", "host", "Imported on"},
        {"CPU", "cpu_model"},
        {"Group", "group"},
        {"Exit code", "app_exit_code"},
        {"Signal", "app_signal"},
    };
    if (job->comparison) {
        add_side(pairs, "Baseline", baseline_info(job));
        add_side(pairs, "Candidate", job->info);
        add_member(pairs, "Method", pmx_get(pmx_get(job->comparison, "verdict"), "method"));
        return;
    }
    /* An import's time and host are not those of the measurement. */
    bool imported = pmx_get(job->info, "imported_from");
    for (size_t i = 0; i < COUNT_OF(named); i++) {
        const char *name = imported && named[i][2] ? named[i][2] : named[i][0];
        add_member(pairs, name, pmx_get(job->info, named[i][1]));
    }
    static const char *const maps[] = {"metrics", "platform_info"};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        PMX_EACH (member, pmx_get(job->info, maps[i]))
            if (pmx->value_key(member))
                add_member(pairs, pmx->value_key(member), member);
}
