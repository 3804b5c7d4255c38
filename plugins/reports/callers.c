#include "plugins/reports/reports.h"
#include "plugins/reports/view.h"
#include <profmux/sdk/intern.h>
#include <profmux/sdk/values.h>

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

/* A row's value here is what passed through the calls between it and the function. */
static void put_neighbours(const struct view *view, uint32_t function, bool callers,
                           pmx_value *reply)
{
    uint32_t stacks = pmx->result_count(view->result, PMX_STACKS), rows = rollup_rows(view->rollup);
    AUTO_FREE uint32_t *keys = xcalloc((size_t)stacks + 1, sizeof *keys);
    for (uint32_t id = 1; id <= stacks; id++) {
        uint32_t caller = row_of_stack(view, parent_of(view, id)), callee = row_of_stack(view, id);
        if ((callers ? callee : caller) == function)
            keys[id] = callers ? caller : callee;
    }
    AUTO_FREE double *sums = sum_through(view->result, view->metric, keys, rows);
    const char *name = callers ? "callers" : "callees";
    pmx_value *list = pmx_list(reply, name);
    double sum;
    for (uint32_t count = 0, row; (row = take_largest(sums, rows, &sum)); count++) {
        if (count == MOST_NEIGHBOURS) {
            add_line(reply, "notes", "Only the largest %d %s are shown.", MOST_NEIGHBOURS, name);
            break;
        }
        pmx_value *map = view_put_row(view, row, list);
        pmx_put_number(map, "value", sum);
        pmx_put_number(map, "percent", view_percent(view, sum));
        pmx->value_put(map, "samples", NULL);
        pmx->value_put(map, "extra", pmx_new_map());
    }
}

/* A chain of functions. Stacks that differ only in lines have one path. */
struct path {
    uint32_t parent, row;
};

static void put_path(const struct view *view, const struct records *paths, uint32_t id,
                     pmx_value *functions)
{
    uint32_t rows[LONGEST_PATH], depth = 0;
    for (; id && depth < LONGEST_PATH; id = ((const struct path *)records_at(paths, id))->parent)
        rows[depth++] = ((const struct path *)records_at(paths, id))->row;
    if (id)
        pmx_put_text(functions, NULL, "[...]");
    while (depth--)
        pmx_put_text(functions, NULL, rollup_frame(view->rollup, rows[depth]).function);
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
        put_path(view, &paths, path, pmx_list(map, "functions"));
        pmx_put_number(map, "value", sum);
        pmx_put_number(map, "percent", view_percent(view, sum));
    }
    records_free(&paths);
}

int report_callers(const pmx_value *params, pmx_value *reply)
{
    AUTO_RESULT pmx_result *result = open_selected(params);
    AUTO_VIEW struct view view = {0};
    if (!result || view_open(&view, result, BY_FUNCTION, params, reply))
        return pmx->status();
    if (!has_stacks(result))
        return pmx->fail(
            PMX_INVALID_ARGUMENT,
            "Collect with call_graph (-g), on a backend that gives stacks, such as native.",
            "the result has no call stacks");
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
    put_neighbours(&view, function, true, reply);
    put_neighbours(&view, function, false, reply);
    put_paths(&view, function, pmx_list(reply, "paths"));
    return PMX_OK;
}
