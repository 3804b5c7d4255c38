/* Which function of a profile a user means. */
#include "plugins/common/view/view.h"
#include <profmux/sdk/notes.h>
#include <profmux/sdk/selection.h>
#include <profmux/sdk/values.h>

#include <math.h>

#define MATCHES_TO_NAME 8

struct match {
    uint32_t row;
    double cost;
};

/* The functions whose names fit best, costliest first. */
struct matches {
    struct match *items;
    size_t count;
    enum name_match quality;
    bool some_without_cost;
};

static int costliest_first(const void *left, const void *right)
{
    const struct match *a = left, *b = right;
    if (a->cost != b->cost)
        return a->cost > b->cost ? -1 : 1;
    return a->row < b->row ? -1 : 1;
}

static bool is_in_module(const struct pmx_frame *frame, const char *module)
{
    return !module || same(frame->module, module) || same(base_name(frame->module), module);
}

static struct matches find_matches(const struct view *view, const char *wanted, const char *module)
{
    uint32_t rows = rollup_rows(view->rollup);
    struct matches found = {xcalloc(rows, sizeof *found.items), .quality = PART_OF_NAME};
    AUTO_FREE double *through = view_sums_through(view);
    AUTO_FREE bool *has_value = xcalloc((size_t)rows + 1, sizeof *has_value);
    AUTO_FREE uint32_t *ranking = rollup_ranking(view->rollup, view->metric, false);
    for (const uint32_t *row = ranking; *row; row++)
        has_value[*row] = true;
    for (uint32_t row = 1; row <= rows; row++) {
        struct pmx_frame frame = rollup_frame(view->rollup, row);
        enum name_match quality = match_function(frame.function, wanted);
        if (quality < found.quality || !is_in_module(&frame, module))
            continue;
        /* A name that fits better wins even without a cost, or `parse` would turn into
         * `parse_header` in a part of the run where only that one ran. */
        if (quality > found.quality)
            found = (struct matches){found.items, .quality = quality};
        if (has_value[row] || through[row] != 0)
            found.items[found.count++] = (struct match){row, fabs(through[row])};
        else
            found.some_without_cost = true;
    }
    qsort(found.items, found.count, sizeof *found.items, costliest_first);
    return found;
}

static char *list_matches(const struct view *view, const struct matches *matches)
{
    struct buf names = {0};
    for (size_t i = 0; i < matches->count && i < MATCHES_TO_NAME; i++) {
        struct pmx_frame frame = rollup_frame(view->rollup, matches->items[i].row);
        buf_printf(&names, "%s'%.200s' (%s)", i ? "; " : "", frame.function,
                   base_name(frame.module));
    }
    return buf_take(&names);
}

static void refuse_unknown(const struct view *view, const char *wanted, const char *module)
{
    struct nearest nearest = {.word = wanted};
    for (uint32_t row = 1; row <= rollup_rows(view->rollup); row++) {
        struct pmx_frame frame = rollup_frame(view->rollup, row);
        if (is_in_module(&frame, module))
            nearest_offer(&nearest, frame.function);
    }
    AUTO_BUF struct buf hint = {0};
    if (nearest.best)
        buf_printf(&hint, "Did you mean '%s'? ", nearest.best);
    buf_puts(&hint, "`report_hotspots` lists the functions.");
    pmx->fail(PMX_NOT_FOUND, hint.data, "the result has no function '%s'%s%s", wanted,
              module ? " in " : "", module ? module : "");
}

uint32_t view_find_function(const struct view *view, const pmx_value *params, pmx_value *reply)
{
    const char *wanted = pmx_text(params, "function", "");
    const char *module = pmx_text(params, "module", NULL);
    struct matches matches = find_matches(view, wanted, module);
    AUTO_FREE struct match *best = matches.items;
    AUTO_FREE char *names = list_matches(view, &matches);
    if (!matches.count && matches.some_without_cost) {
        bool selected = pmx_get(pmx->result_info(view->result), "selection");
        pmx->fail(PMX_NOT_FOUND, "`report_hotspots` lists the functions that have some.",
                  "'%s' has no %s%s", wanted, view->about.name,
                  selected ? " in what is selected" : "");
        return 0;
    }
    if (!matches.count) {
        refuse_unknown(view, wanted, module);
        return 0;
    }
    if (matches.count > 1 && matches.quality < WHOLE_NAME) {
        AUTO_FREE char *hint = xasprintf("Give one whole name: %s.", names);
        pmx->fail(PMX_INVALID_ARGUMENT, hint, "'%s' fits %zu functions", wanted, matches.count);
        return 0;
    }
    pmx_put_text(reply, "function", rollup_frame(view->rollup, best->row).function);
    pmx_put_text(reply, "module", base_name(rollup_frame(view->rollup, best->row).module));
    add_report_notes(reply, view->result);
    if (matches.count > 1)
        add_line(reply, "notes", "This is the hottest of that name; `module` picks another: %s.",
                 names);
    return best->row;
}
