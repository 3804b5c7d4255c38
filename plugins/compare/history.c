#include "plugins/compare/history.h"

#include "plugins/compare/comparison.h"
#include <profmux/sdk/rollup.h>
#include <profmux/sdk/selection.h>
#include <profmux/sdk/values.h>

#include <math.h>

#define LEAST_KEPT_SHARE 0.001 /* so a point has at most 1,000 functions */

struct reading {
    struct history *history;
    const pmx_value *params;
    pmx_value *reply;
    size_t left_out;
    char *first_left_out; /* the newest such result, and why */
};

static char *stable_name(const struct rollup *rollup, uint32_t row)
{
    struct buf name = {0};
    buf_stable_name(&name, rollup_frame(rollup, row).function);
    return buf_take(&name);
}

/* The best match, and among equals the largest. */
static void choose_function(struct reading *reading, const struct rollup *rollup,
                            const uint32_t *ranking)
{
    struct history *history = reading->history;
    const char *wanted = pmx_text(reading->params, "function", "");
    enum name_match best = NO_MATCH;
    for (const uint32_t *row = ranking; *row; row++) {
        AUTO_FREE char *name = stable_name(rollup, *row);
        enum name_match match = match_function(rollup_frame(rollup, *row).function, wanted);
        if (match > best) {
            best = match;
            free(history->function);
            history->function = xstrdup(name);
        } else if (match && match == best && !same(name, history->function) &&
                   !pmx_count(pmx_get(reading->reply, "notes"))) {
            add_line(reading->reply, "notes", "Other functions match '%s' too, such as %s.", wanted,
                     name);
        }
    }
}

static void read_point(struct reading *reading, pmx_result *result, uint32_t metric, bool adds_up,
                       struct point *point)
{
    struct history *history = reading->history;
    AUTO_ROLLUP struct rollup *rollup = rollup_new(result, BY_FUNCTION, NULL);
    AUTO_FREE uint32_t *ranking = rollup_ranking(rollup, metric, false);
    double runs =
        (double)count_runs(result) * pmx_number(pmx->result_info(result), "summed_runs", 1);
    double per_run = adds_up ? 1 / runs : 1, total = rollup_value(rollup, 0, metric) * per_run;
    uint64_t samples = rollup_samples(rollup, 0, metric);
    if (adds_up && samples)
        history->resolution = fmax(history->resolution, fabs(total) / (double)samples);

    bool of_function = pmx_get(reading->params, "function");
    if (of_function && !history->function)
        choose_function(reading, rollup, ranking);
    point->value = total;
    if (of_function)
        point->value = adds_up ? 0 : NAN;
    size_t capacity = 0;
    for (const uint32_t *row = ranking; *row; row++) {
        double value = rollup_value(rollup, *row, metric) * per_run;
        if (!of_function && (!adds_up || value < LEAST_KEPT_SHARE * total))
            break;
        AUTO_FREE char *name = stable_name(rollup, *row);
        if (!of_function) {
            GROW(point->functions, capacity, point->function_count + 1);
            point->functions[point->function_count++] =
                (struct function_value){strings_intern(&history->functions, name), value};
        } else if (same(name, history->function)) {
            point->value = adds_up ? point->value + value : value;
        }
    }
}

/* The newest result that has the metric decides what the others must be like. Gives why this one
 * cannot be a point, or NULL. Yours to free. */
static char *add_point(struct reading *reading, pmx_result *result, const pmx_value *entry)
{
    struct history *history = reading->history;
    const pmx_value *facts = pmx->result_info(result);
    char *failure = failure_of(facts);
    if (failure)
        return failure;
    const char *name =
        history->metric ? history->metric : pmx_text(reading->params, "metric", NULL);
    uint32_t id = name ? find_metric(result, name) : 1;
    struct pmx_metric metric = {.size = sizeof metric};
    if (!id || !pmx->get_metric(result, id, &metric))
        return xasprintf("has no %s", name ? name : "profile");
    bool synthetic = same(pmx_text(facts, "mode", NULL), "mock");
    if (!history->metric) {
        history->metric = xstrdup(metric.name);
        history->unit = xstrdup(metric.unit);
        history->synthetic = synthetic;
    }
    if (synthetic != history->synthetic || !same(metric.unit, history->unit))
        return xstrdup("was not measured as the newest was");

    struct point point = {0};
    read_point(reading, result, id, metric.aggregate == PMX_SUM, &point);
    PMX_EACH (line, pmx_get(facts, "simulated"))
        if (pmx->value_text(line))
            add_line(reading->reply, "notes", "%s", pmx->value_text(line));
    if (!isfinite(point.value)) {
        free(point.functions);
        return xasprintf("has no value of %s", metric.name);
    }
    point.entry = pmx->value_copy(entry);
    value_pick(point.entry, facts, KEYS("cpu_model", "sampler", "rank_count", NAMING_FACT));
    history->points[history->count++] = point;
    return NULL;
}

static int read_entry(struct reading *reading, const pmx_value *entry)
{
    if (pmx_flag(entry, "rank")) {
        add_line(reading->reply, "notes", "Of a parallel job, only rank 0 is followed.");
        return PMX_OK;
    }
    const char *id = pmx_text(entry, "result_id", "");
    AUTO_RESULT pmx_result *result = pmx->result_open(id);
    AUTO_FREE char *problem =
        result ? add_point(reading, result, entry) : xstrdup("cannot be read");
    if (problem && !reading->left_out++)
        reading->first_left_out = xasprintf("%s %s", id, problem);
    if (pmx->cancelled())
        return pmx->fail(PMX_CANCELLED, "Lower `limit`.", "history was cancelled");
    return PMX_OK;
}

static int check_found(const struct reading *reading)
{
    const char *label = pmx_text(reading->params, "label", "");
    if (!reading->history->count && !reading->left_out)
        return pmx->fail(
            PMX_NOT_FOUND,
            "`list_results` shows the labels; `ab` adds -baseline and -candidate to its own.",
            "no result has the label '%s'", label);
    if (pmx_get(reading->params, "function") && !reading->history->function &&
        reading->history->metric)
        return pmx->fail(PMX_NOT_FOUND, "`report_hotspots` lists a result's functions.",
                         "no result of '%s' has a function like '%s'", label,
                         pmx_text(reading->params, "function", ""));
    if (!reading->history->count)
        return pmx->fail(PMX_INVALID_ARGUMENT,
                         "`report_summary` shows a result's metrics, and how it ended.",
                         "no result of '%s' can be followed: %s", label, reading->first_left_out);
    return PMX_OK;
}

int history_read(struct history *history, const pmx_value *params, pmx_value *reply)
{
    AUTO_VALUE pmx_value *query = pmx_new_map();
    AUTO_VALUE pmx_value *listed = pmx_new_map();
    value_pick(query, params, KEYS("label", "limit"));
    int status = pmx->call("list_results", query, listed);
    size_t count = pmx_count(pmx_get(listed, "results")), filled = 0;
    AUTO_FREE const pmx_value **entries = xcalloc(count, sizeof *entries);
    PMX_EACH (entry, pmx_get(listed, "results"))
        entries[filled++] = entry;
    history->points = xcalloc(count, sizeof *history->points);
    struct reading reading = {.history = history, .params = params, .reply = reply};
    while (filled && !status)
        status = read_entry(&reading, entries[--filled]);
    for (size_t i = 0; i < history->count / 2; i++) {
        struct point newer = history->points[i];
        history->points[i] = history->points[history->count - 1 - i];
        history->points[history->count - 1 - i] = newer;
    }

    if (!status)
        status = check_found(&reading);
    if (reading.left_out)
        add_line(reply, "notes", "Results left out: %zu. The newest: %s.", reading.left_out,
                 reading.first_left_out);
    PMX_EACH (note, pmx_get(listed, "notes"))
        add_line(reply, "notes", "%s", pmx->value_text(note));
    free(reading.first_left_out);
    return status;
}

void history_free(struct history *history)
{
    for (size_t i = 0; i < history->count; i++) {
        pmx->value_free(history->points[i].entry);
        free(history->points[i].functions);
    }
    free(history->points);
    free(history->metric);
    free(history->unit);
    free(history->function);
    strings_free(&history->functions);
}
