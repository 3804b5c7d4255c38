/* A label over its results: the values, where they changed, and which function did it. */
#include "plugins/compare/operations.h"

#include "plugins/compare/change_points.h"
#include "plugins/compare/difference.h"
#include "plugins/compare/history.h"
#include <profmux/sdk/values.h>

#include <math.h>

/* A function is blamed if its part of a change is so much more than its share, or nearly all. */
#define PART_BEYOND_SHARE 0.15
#define NEARLY_ALL 0.9

static const char *id_of(const struct history *history, size_t point)
{
    return pmx_text(history->points[point].entry, "result_id", "");
}

/* Adds to `means` each function's mean over those points, and gives that of their values. */
static double add_means(const struct history *history, const struct trend *trend, size_t from,
                        size_t to, double *means)
{
    double kept = 0, total = 0;
    for (size_t i = from; i < to; i++)
        kept += !trend->outlying[i];
    for (size_t i = from; i < to; i++) {
        const struct point *point = &history->points[i];
        double weight = trend->outlying[i] ? 0 : 1 / kept;
        total += weight * point->value;
        for (size_t each = 0; each < point->function_count; each++)
            means[point->functions[each].function] += weight * point->functions[each].value;
    }
    return total;
}

/* NULL where all functions changed alike, as they do on another machine. */
static const char *function_behind(const struct history *history, const struct trend *trend,
                                   const struct change_point *change)
{
    size_t count = (size_t)history->functions.count + 1;
    size_t of_ramp = (change->first_new - change->last_old) / 3;
    AUTO_FREE double *before = xcalloc(count, sizeof *before);
    AUTO_FREE double *after = xcalloc(count, sizeof *after);
    double total = add_means(history, trend, change->from, change->last_old + 1 + of_ramp, before);
    double delta =
        add_means(history, trend, change->first_new - of_ramp, change->to, after) - total;
    uint32_t culprit = 0;
    double largest_part = 0;
    for (uint32_t function = 1; function < count; function++) {
        double part = (after[function] - before[function]) / delta;
        double share = total > 0 ? before[function] / total : 0;
        if (part > largest_part && part >= fmin(share + PART_BEYOND_SHARE, NEARLY_ALL)) {
            culprit = function;
            largest_part = part;
        }
    }
    return culprit ? strings_at(&history->functions, culprit) : NULL;
}

static void note_other_measuring(const struct history *history, const struct change_point *change,
                                 pmx_value *reply)
{
    static const char *const facts[][2] = {{"cpu_model", "CPU model"},
                                           {"backend", "backend"},
                                           {"analysis", "config"},
                                           {"sampler", "sampler"},
                                           {"rank_count", "number of ranks"},
                                           {NAMING_FACT, "way that profmux names functions"}};
    for (size_t i = 0; i < COUNT_OF(facts); i++) {
        AUTO_BUF struct buf before = {0};
        AUTO_BUF struct buf after = {0};
        buf_json(&before, pmx_get(history->points[change->last_old].entry, facts[i][0]));
        buf_json(&after, pmx_get(history->points[change->first_new].entry, facts[i][0]));
        if (!same(buf_text(&before), buf_text(&after))) {
            add_line(reply, "notes",
                     "By %s the %s changed too, which alone can change the numbers.",
                     id_of(history, change->first_new), facts[i][1]);
            return;
        }
    }
}

static void put_changes(const struct history *history, const struct trend *trend, pmx_value *reply)
{
    pmx_value *changes = pmx_list(reply, "changes");
    for (size_t i = 0; i < trend->change_count; i++) {
        const struct change_point *change = &trend->changes[i];
        double level[SIDES] = {trend->levels[change->last_old], trend->levels[change->first_new]};
        pmx_value *row = pmx_map(changes, NULL);
        pmx_put_text(row, "result_id", id_of(history, change->first_new));
        pmx_put_text(row, "baseline_id", id_of(history, change->last_old));
        pmx_put_text(row, "kind", is_drift(change) ? "drift" : "step");
        pmx_put_number(row, "delta_pct", 100 * relative_change(level));
        pmx_put_text(row, "function",
                     history->function ? history->function
                                       : function_behind(history, trend, change));
        note_other_measuring(history, change, reply);
    }
}

static void note_limits(const struct history *history, const struct trend *trend, pmx_value *reply)
{
    size_t newest = history->count - 1;
    if (history->synthetic)
        add_line(reply, "notes", "These results are synthetic (mock): nothing was measured.");
    if (history->count < 2 * (size_t)POINTS_OF_A_LEVEL)
        add_line(reply, "notes",
                 "It takes %d results to tell a change from noise. `compare` judges any two.",
                 2 * POINTS_OF_A_LEVEL);
    else if (trend->outlying[newest])
        add_line(
            reply, "notes",
            "The newest result stands out, by %+.1f%%. That counts as a change once %d "
            "results in a row show it; `ab` can tell now.",
            100 * relative_change((double[]){trend->levels[newest], history->points[newest].value}),
            POINTS_OF_A_LEVEL);
}

/* ---- The report ----------------------------------------------------------------------------- */

static void set_text(pmx_table *table, uint32_t row, const char *name, const char *text)
{
    pmx->set_cell(table, row, pmx->add_column(table, name, PMX_STRING, NULL), 0, text);
}

static void set_number(pmx_table *table, uint32_t row, const char *name, const char *unit,
                       double number)
{
    pmx->set_cell(table, row, pmx->add_column(table, name, PMX_NUMBER, unit), number, NULL);
}

static void set_tags(pmx_table *table, uint32_t row, const pmx_value *point)
{
    const pmx_value *tags = pmx_get(point, "tags");
    AUTO_BUF struct buf text = {0};
    PMX_EACH (tag, tags)
        buf_printf(&text, "%s%s=%s", text.length ? " " : "", pmx->value_key(tag),
                   pmx_text(tags, pmx->value_key(tag), ""));
    set_text(table, row, "tags", buf_text(&text));
}

/* Newest first, as a report shows only the first rows. */
static void add_tables(pmx_result *result, const struct history *history, const struct trend *trend,
                       const pmx_value *reply)
{
    pmx_table *points = pmx->add_table(result, "history");
    pmx_table *changes = pmx->add_table(result, "changes");
    for (uint32_t row = 0; row < history->count; row++) {
        size_t i = history->count - 1 - row;
        const struct point *point = &history->points[i];
        set_text(points, row, "result_id", id_of(history, i));
        set_text(points, row, "created_at", pmx_text(point->entry, "created_at", ""));
        set_tags(points, row, point->entry);
        set_number(points, row, "value", history->unit, point->value);
        set_number(points, row, "level", history->unit, trend->levels[i]);

        const pmx_value *change =
            list_find(pmx_get(reply, "changes"), "result_id", id_of(history, i));
        if (!change)
            continue;
        uint32_t next = table_rows(changes);
        for (const char *const *key = KEYS("kind", "function", "baseline_id", "result_id"); *key;
             key++)
            set_text(changes, next, *key, pmx_text(change, *key, ""));
        set_tags(changes, next, point->entry);
        set_number(changes, next, "delta_pct", "percent", pmx_number(change, "delta_pct", NAN));
    }
}

/* Formats write results, so the history becomes the tables of a result that is never stored. */
static int write_report(const struct history *history, const struct trend *trend,
                        const pmx_value *params, pmx_value *reply)
{
    AUTO_RESULT pmx_result *result = pmx->result_new(NULL);
    if (!result)
        return pmx->status();
    pmx_value *facts = pmx->result_info(result);
    const char *label = pmx_text(params, "label", "");
    put_printf(facts, "result_id", "history-%s", label);
    put_printf(facts, "target", "%s: %s of %s", label, history->metric,
               history->function ? history->function : "all functions");
    pmx_put_text(facts, "analysis", "history");
    if (history->synthetic)
        pmx_put_text(facts, "mode", "mock");
    value_pick(facts, reply, KEYS("notes"));
    add_tables(result, history, trend, reply);

    AUTO_VALUE pmx_value *where = pmx_new_map();
    AUTO_VALUE pmx_value *written = pmx_new_map();
    value_pick(where, params, KEYS("output"));
    struct pmx_document document = {.size = sizeof document,
                                    .format = pmx_text(params, "format", NULL),
                                    .params = where,
                                    .result = result};
    int status = pmx->render(&document, written);
    value_pick(reply, written, KEYS("path", "bytes"));
    return status;
}

static int answer(const struct history *history, const pmx_value *params, pmx_value *reply)
{
    pmx_put_text(reply, "metric", history->metric);
    pmx_put_text(reply, "unit", history->unit);
    if (history->function)
        pmx_put_text(reply, "function", history->function);
    AUTO_FREE double *values = xcalloc(history->count, sizeof *values);
    for (size_t i = 0; i < history->count; i++)
        values[i] = history->points[i].value;
    struct trend trend = find_trend(values, history->count, history->resolution);
    put_changes(history, &trend, reply);
    for (size_t i = 0; i < history->count; i++) {
        pmx_value *row = pmx_map(pmx_list(reply, "points"), NULL);
        value_pick(row, history->points[i].entry, KEYS("result_id", "created_at", "tags"));
        pmx_map(row, "tags");
        pmx_put_number(row, "value", values[i]);
    }
    note_limits(history, &trend, reply);
    bool wants_report = pmx_get(params, "format") || pmx_get(params, "output");
    int status = wants_report ? write_report(history, &trend, params, reply) : PMX_OK;
    trend_free(&trend);
    return status;
}

int op_history(const pmx_value *params, pmx_value *reply)
{
    struct history history = {0};
    pmx_list(reply, "notes");
    int status = history_read(&history, params, reply);
    if (!status)
        status = answer(&history, params, reply);
    history_free(&history);
    return status;
}
