#include "plugins/measure/advice.h"

#include "plugins/common/view/view.h"
#include <profmux/sdk/selection.h>
#include <profmux/sdk/sources.h>
#include <profmux/sdk/values.h>

#include <string.h>

#define MOST_OWN_ROWS 5
#define LEAST_OWN_PERCENT 2
#define NOTABLE_LIBRARY_PERCENT 25
/* With more than this charged to no line of the user's, the lines that are known would mislead. */
#define MOST_UNCHARGED_PERCENT 50
#define LONGEST_NAME_IN_NOTE 100

static double percent_in_libraries(const struct view *view)
{
    double sum = 0;
    for (uint32_t row = 1; row <= rollup_rows(view->rollup); row++) {
        double value = rollup_value(view->rollup, row, view->metric);
        struct pmx_frame frame = rollup_frame(view->rollup, row);
        if (value != 0 && !is_own_code(&frame))
            sum += value;
    }
    return view_percent(view, sum);
}

/* Such as kernel time that the user may not sample: stacks would not show its callers. */
static double percent_without_samples(const struct view *view)
{
    /* An import may count no samples. Nor does a run that was spent in a hidden kernel. */
    bool counts_samples = rollup_samples(view->rollup, 0, view->metric);
    double sum = 0;
    for (uint32_t row = 1; row <= rollup_rows(view->rollup); row++) {
        bool in_kernel = same(rollup_frame(view->rollup, row).function, "[kernel]");
        if ((counts_samples || in_kernel) && !rollup_samples(view->rollup, row, view->metric))
            sum += rollup_value(view->rollup, row, view->metric);
    }
    return view_percent(view, sum);
}

/* Fills `rows` with the user's costliest, and ends it with 0. */
static void choose_own_rows(const struct view *view, uint32_t rows[MOST_OWN_ROWS + 1])
{
    AUTO_FREE uint32_t *ranking = rollup_ranking(view->rollup, view->metric, false);
    size_t count = 0;
    for (const uint32_t *row = ranking; *row && count < MOST_OWN_ROWS; row++) {
        if (view_percent(view, rollup_value(view->rollup, *row, view->metric)) < LEAST_OWN_PERCENT)
            break;
        struct pmx_frame frame = rollup_frame(view->rollup, *row);
        if (is_own_code(&frame) && (frame.line || view->grouping != BY_LINE))
            rows[count++] = *row;
    }
    rows[count] = 0;
}

static void put_own_functions(const struct view *view, const uint32_t *rows, pmx_value *reply)
{
    for (const uint32_t *row = rows; *row; row++)
        view_put_row(view, *row, pmx_list(reply, "own_functions"));
    view_put_waits(view, rows, pmx_get(reply, "own_functions"));
}

static void put_own_lines(const struct view *view, pmx_value *reply)
{
    /* Remarks on missing source files are dropped here: `report_source` gives them. */
    AUTO_VALUE pmx_value *remarks = pmx_new_map();
    AUTO_SOURCES struct sources *sources = sources_open(view->result, NULL, remarks);
    uint32_t rows[MOST_OWN_ROWS + 1];
    choose_own_rows(view, rows);
    for (const uint32_t *row = rows; *row; row++) {
        struct pmx_frame frame = rollup_frame(view->rollup, *row);
        double value = rollup_value(view->rollup, *row, view->metric);
        AUTO_FREE char *text = sources_line(sources, frame.file, frame.line);
        pmx_value *line = pmx_map(pmx_list(reply, "own_lines"), NULL);
        pmx_put_text(line, "file", frame.file);
        pmx_put_number(line, "line", frame.line);
        pmx_put_text(line, "function", frame.function);
        pmx_put_text(line, "text", text ? trim(text) : NULL);
        pmx_put_number(line, "value", value);
        pmx_put_number(line, "percent", view_percent(view, value));
    }
    view_put_waits(view, rows, pmx_get(reply, "own_lines"));
    PMX_EACH (warning, pmx_get(remarks, "warnings"))
        add_line(reply, "warnings", "%s", pmx->value_text(warning));
}

static void note_next_call(const char *operation, const char *function, const char *purpose,
                           pmx_value *reply)
{
    const char *cut = strlen(function) > LONGEST_NAME_IN_NOTE ? "..." : "";
    add_line(reply, "notes", "Next: `%s` for %.*s%s %s.", operation, LONGEST_NAME_IN_NOTE, function,
             cut, purpose);
}

static void advise(const struct view *view, uint32_t top_own_row, double uncharged_percent,
                   pmx_value *reply)
{
    bool stacks = has_stacks(view->result), knows_calls = find_table(view->result, "calls");
    const pmx_value *top = pmx->value_next(pmx_get(reply, "rows"), NULL);
    const pmx_value *line = pmx->value_next(pmx_get(reply, "own_lines"), NULL);
    if (top_own_row && !line && uncharged_percent <= MOST_UNCHARGED_PERCENT) {
        struct pmx_frame frame = rollup_frame(view->rollup, top_own_row);
        note_missing_lines(view->result, frame.module, reply);
    }
    double traceable_percent = uncharged_percent - percent_without_samples(view);
    if (!stacks && !knows_calls && traceable_percent >= NOTABLE_LIBRARY_PERCENT)
        add_line(reply, "notes",
                 "Next: `profile` with `call_graph=true` shows which calls lead to the "
                 "%.0f%% outside your own code.",
                 traceable_percent);
    else if (line)
        note_next_call("report_source", pmx_text(line, "function", ""),
                       "shows all of its lines; after a change, `ab` measures the gain", reply);
    else if (stacks && top_own_row)
        note_next_call("report_callers", rollup_frame(view->rollup, top_own_row).function,
                       "shows who calls it, and what it calls", reply);
    else if ((stacks || knows_calls) && top)
        note_next_call("report_callers", pmx_text(top, "function", ""), "shows who calls it",
                       reply);
}

static bool wants_advice(pmx_result *result, const pmx_value *params)
{
    return same(pmx_text(pmx->result_info(result), "mode", NULL), "real") &&
           same(pmx_text(params, "group_by", NULL), "function") &&
           !pmx_number(params, "offset", 0) && !pmx_get(params, "filter");
}

void put_advice(pmx_result *result, const pmx_value *params, pmx_value *reply)
{
    AUTO_VALUE pmx_value *heading = pmx_new_map();
    AUTO_VIEW struct view as_sampled = {0};
    if (!wants_advice(result, params) || select_samples(result, params) ||
        view_open(&as_sampled, result, BY_LINE, params, heading) ||
        as_sampled.about.aggregate != PMX_SUM || !(as_sampled.total > 0))
        return;
    double library_percent = percent_in_libraries(&as_sampled);

    AUTO_VALUE pmx_value *own_code = pmx_new_map();
    pmx_put_flag(own_code, "own_code", true);
    AUTO_VIEW struct view functions = {0};
    AUTO_VIEW struct view lines = {0};
    if (select_samples(result, own_code) ||
        view_open(&functions, result, BY_FUNCTION, params, heading) ||
        view_open(&lines, result, BY_LINE, params, heading))
        return;
    double uncharged_percent = percent_in_libraries(&lines);
    uint32_t own_rows[MOST_OWN_ROWS + 1];
    choose_own_rows(&functions, own_rows);
    if (has_stacks(result) || uncharged_percent <= MOST_UNCHARGED_PERCENT) {
        if (library_percent >= NOTABLE_LIBRARY_PERCENT)
            put_own_functions(&functions, own_rows, reply);
        put_own_lines(&lines, reply);
    }
    advise(&functions, *own_rows, uncharged_percent, reply);
}
