/* Who calls a function, and what it calls. */
#include "plugins/common/view/view.h"
#include "plugins/reports/reports.h"
#include <profmux/sdk/intern.h>
#include <profmux/sdk/selection.h>
#include <profmux/sdk/values.h>

#include <math.h>

#define MOST_NEIGHBOURS 30
#define MOST_PATHS 10
#define LONGEST_PATH 64

static uint32_t parent_of(const struct view *view, uint32_t id)
{
    uint32_t parent = 0, frame;
    pmx->get_stack(view->result, id, &parent, &frame);
    return parent;
}

static uint32_t row_of_stack(const struct view *view, uint32_t id)
{
    uint32_t parent, frame = 0;
    pmx->get_stack(view->result, id, &parent, &frame);
    return rollup_row_of_frame(view->rollup, frame);
}

/* The key with the largest sum, which it then forgets; or 0. */
static uint32_t take_largest(double *sums, uint32_t keys, double *sum)
{
    uint32_t best = 0;
    *sum = 0;
    for (uint32_t key = 1; key <= keys; key++)
        if (sums[key] > *sum)
            *sum = sums[best = key];
    sums[best] = 0;
    return best;
}

/* The callers or the callees of a function: by row, what passed through the calls between the two,
 * and how many those were. `calls` is NULL where they were not counted. */
struct neighbours {
    double *sums, *calls;
};

static struct neighbours neighbours_in_stacks(const struct view *view, uint32_t function,
                                              bool callers)
{
    uint32_t stacks = pmx->result_count(view->result, PMX_STACKS);
    AUTO_FREE uint32_t *keys = xcalloc((size_t)stacks + 1, sizeof *keys);
    for (uint32_t id = 1; id <= stacks; id++) {
        uint32_t caller = row_of_stack(view, parent_of(view, id)), callee = row_of_stack(view, id);
        if (callers && callee == function)
            keys[id] = caller;
        else if (!callers && caller == function)
            keys[id] = callee;
    }
    return (struct neighbours){
        .sums = sum_through(view->result, view->metric, keys, rollup_rows(view->rollup))};
}

/* The columns of the table "calls" that name one end of a call. */
struct call_end {
    int function, module;
};

static struct call_end find_call_end(pmx_table *table, bool caller)
{
    if (caller)
        return (struct call_end){find_column(table, "caller"), find_column(table, "caller_module")};
    return (struct call_end){find_column(table, "callee"), find_column(table, "callee_module")};
}

static bool is_call_end(const struct view *view, uint32_t function, const pmx_table *table,
                        uint32_t call, struct call_end end)
{
    struct pmx_frame frame = rollup_frame(view->rollup, function);
    const char *module = pmx->cell_text(table, call, (uint32_t)end.module);
    return same(frame.function, pmx->cell_text(table, call, (uint32_t)end.function)) &&
           same(frame.module, module ? module : "");
}

static struct neighbours neighbours_in_table(const struct view *view, uint32_t function,
                                             bool callers, pmx_table *table)
{
    uint32_t rows = rollup_rows(view->rollup), calls = table_rows(table);
    struct neighbours found = {xcalloc((size_t)rows + 1, sizeof *found.sums),
                               xcalloc((size_t)rows + 1, sizeof *found.calls)};
    struct call_end near = find_call_end(table, !callers), far = find_call_end(table, callers);
    uint32_t value_column = (uint32_t)find_column(table, view->about.name);
    uint32_t count_column = (uint32_t)find_column(table, "calls");
    /* The table is that of the first run, and the profile is a sum over all of them. */
    double runs = fmax((double)pmx_count(pmx_get(pmx->result_info(view->result), "runs")), 1);
    for (uint32_t call = 0; call < calls; call++) {
        if (!is_call_end(view, function, table, call, near))
            continue;
        uint32_t row = rows;
        while (row && !is_call_end(view, row, table, call, far))
            row--;
        found.sums[row] += runs * fmax(pmx->cell_number(table, call, value_column), 0);
        found.calls[row] += runs * fmax(pmx->cell_number(table, call, count_column), 0);
    }
    return found;
}

/* From the stacks, or else from `table`. */
static void put_neighbours(const struct view *view, uint32_t function, bool callers,
                           pmx_table *table, pmx_value *reply)
{
    struct neighbours found = table ? neighbours_in_table(view, function, callers, table)
                                    : neighbours_in_stacks(view, function, callers);
    uint32_t rows = rollup_rows(view->rollup);
    const char *name = callers ? "callers" : "callees";
    pmx_value *list = pmx_list(reply, name);
    for (uint32_t count = 0;; count++) {
        double sum, calls = 0;
        uint32_t row = take_largest(found.sums, rows, &sum);
        if (row && table) {
            calls = found.calls[row];
            found.calls[row] = 0;
        } else if (table) { /* a call without a cost of its own, as under recursion */
            row = take_largest(found.calls, rows, &calls);
        }
        if (row && count == MOST_NEIGHBOURS)
            add_line(reply, "notes", "Only the largest %d %s are shown.", MOST_NEIGHBOURS, name);
        if (!row || count == MOST_NEIGHBOURS)
            break;
        pmx_value *map = view_put_row(view, row, list);
        pmx_put_number(map, "value", sum);
        pmx_put_number(map, "percent", view_percent(view, sum));
        pmx->value_put(map, "samples", NULL);
        pmx->value_put(map, "extra", pmx_new_map());
        if (table)
            pmx_put_number(map, "calls", calls);
    }
    free(found.sums);
    free(found.calls);
}

/* A chain of functions. Stacks that differ only in lines have one path. */
struct path {
    uint32_t parent, row;
};

/* Of a very deep path: its innermost frames, and above those the innermost of the user's own. */
static void put_path(const struct view *view, const struct records *paths, uint32_t id,
                     pmx_value *map)
{
    enum { GAP = 0 };
    uint32_t rows[2 * LONGEST_PATH + 2], depth = 0;
    while (id) {
        const struct path *path = records_at(paths, id);
        struct pmx_frame frame = rollup_frame(view->rollup, path->row);
        if (depth < LONGEST_PATH || (depth < 2 * LONGEST_PATH && is_own_code(&frame)))
            rows[depth++] = path->row;
        else if (rows[depth - 1] != GAP)
            rows[depth++] = GAP;
        id = path->parent;
    }
    pmx_value *functions = pmx_list(map, "functions"), *own = pmx_list(map, "own_frames");
    for (uint32_t position = 0; position < depth; position++) {
        uint32_t row = rows[depth - 1 - position];
        struct pmx_frame frame = rollup_frame(view->rollup, row);
        pmx_put_text(functions, NULL, row == GAP ? "[...]" : frame.function);
        if (row != GAP && is_own_code(&frame))
            pmx_put_number(own, NULL, position);
    }
}

/* The ways from the root to the function's outermost call. */
static void put_paths(const struct view *view, uint32_t function, pmx_value *list)
{
    uint32_t stacks = pmx->result_count(view->result, PMX_STACKS);
    struct records paths = RECORDS(struct path, sizeof(struct path));
    AUTO_FREE uint32_t *path_of = xcalloc((size_t)stacks + 1, sizeof *path_of);
    AUTO_FREE uint32_t *keys = xcalloc((size_t)stacks + 1, sizeof *keys);
    for (uint32_t id = 1; id <= stacks; id++) {
        uint32_t parent = parent_of(view, id), row = row_of_stack(view, id);
        if (keys[parent]) {
            keys[id] = keys[parent];
            continue;
        }
        path_of[id] = records_intern(&paths, &(struct path){path_of[parent], row});
        keys[id] = row == function ? path_of[id] : 0;
    }
    AUTO_FREE double *sums = sum_through(view->result, view->metric, keys, paths.count);
    double sum;
    for (uint32_t count = 0, path;
         count < MOST_PATHS && (path = take_largest(sums, paths.count, &sum)); count++) {
        pmx_value *map = pmx_map(list, NULL);
        put_path(view, &paths, path, map);
        pmx_put_number(map, "value", sum);
        pmx_put_number(map, "percent", view_percent(view, sum));
    }
    records_free(&paths);
}

static int check_table_of_calls(const struct view *view, pmx_table *table)
{
    const pmx_value *facts = pmx->result_info(view->result);
    if (!table || find_column(table, "caller") < 0 || find_column(table, view->about.name) < 0)
        return pmx->fail(
            PMX_INVALID_ARGUMENT,
            "Collect with `call_graph`, on a backend that gives stacks, such as native.",
            "the result has no call stacks");
    if (pmx_get(facts, "selection"))
        return pmx->fail(PMX_INVALID_ARGUMENT, "Leave the selection out.",
                         "this result counts calls only over the whole run");
    return PMX_OK;
}

int report_callers(const pmx_value *params, pmx_value *reply)
{
    AUTO_RESULT pmx_result *result = open_selected(params);
    AUTO_VIEW struct view view = {0};
    if (!result || view_open(&view, result, BY_FUNCTION, params, reply))
        return pmx->status();
    bool stacks = has_stacks(result);
    pmx_table *table = stacks ? NULL : find_table(result, "calls");
    if (!stacks && check_table_of_calls(&view, table))
        return pmx->status();
    if (view.about.aggregate != PMX_SUM)
        return pmx->fail(PMX_INVALID_ARGUMENT, "Choose a metric such as a time or a count.",
                         "%s does not add up along calls", view.about.name);
    uint32_t function = view_find_function(&view, params, reply);
    if (!function)
        return pmx->status();
    pmx_put_number(reply, "percent",
                   view_percent(&view, rollup_value(view.rollup, function, view.metric)));
    pmx_put_number(reply, "inclusive_percent",
                   view_percent(&view, rollup_inclusive(view.rollup, function, view.metric)));
    put_neighbours(&view, function, true, table, reply);
    put_neighbours(&view, function, false, table, reply);
    pmx_value *paths = pmx_list(reply, "paths");
    if (stacks)
        put_paths(&view, function, paths);
    return PMX_OK;
}
