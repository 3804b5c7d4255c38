
#include "plugins/reports/view.h"
#include <profmux/sdk/notes.h>
#include <profmux/sdk/selection.h>
#include <profmux/sdk/values.h>

#include <math.h>
#include <string.h>

#define MATCHES_TO_NAME 8

pmx_result *open_selected(const pmx_value *params)
{
    pmx_result *result = pmx->result_open(pmx_text(params, "result_id", ""));
    if (!result || !select_samples(result, params))
        return result;
    pmx->result_close(result);
    return NULL;
}

int view_open(struct view *view, pmx_result *result, enum grouping grouping,
              const pmx_value *params, pmx_value *reply)
{
    *view = (struct view){result, grouping, .about.size = sizeof view->about};
    view->metric = choose_metric(result, pmx_text(params, "metric", NULL));
    if (!pmx->get_metric(result, view->metric, &view->about))
        return pmx->status();
    view->rollup = rollup_new(
        result, grouping,
        grouping >= BY_THREAD && pmx_flag(params, "ignore_system_modules") ? is_users_code : NULL);
    view->total = rollup_value(view->rollup, 0, view->metric);
    value_pick(reply, pmx->result_info(result), KEYS("result_id"));
    pmx_put_text(reply, "metric", view->about.name);
    pmx_put_text(reply, "unit", view->about.unit);
    pmx_put_number(reply, "total_value", view->total);
    return PMX_OK;
}

void view_close(struct view *view)
{
    rollup_free(view->rollup);
}

double view_percent(const struct view *view, double value)
{
    if (view->about.aggregate != PMX_SUM)
        return NAN;
    return round((view->total != 0 ? 100 * value / view->total : 0 * value) * 1e4) / 1e4;
}

/* A result of one rank has its number as a fact. */
static double rank_of(const struct view *view, uint32_t row)
{
    return pmx_number(pmx->result_info(view->result), "rank",
                      rollup_labels(view->rollup, row).rank);
}

static char *name_with_id(const struct view *view, uint32_t row, const char *name, uint32_t id)
{
    struct buf text = {0};
    if (pmx_get(pmx->result_info(view->result), "ranks"))
        buf_printf(&text, "rank %.0f: ", rank_of(view, row));
    if (*name && id)
        buf_printf(&text, "%s (%u)", name, id);
    else if (id)
        buf_printf(&text, "%u", id);
    else
        buf_puts(&text, *name ? name : "[unknown]");
    return buf_take(&text);
}

char *view_row_name(const struct view *view, uint32_t row)
{
    struct pmx_frame frame = rollup_frame(view->rollup, row);
    struct pmx_labels labels = rollup_labels(view->rollup, row);
    switch (view->grouping) {
    case BY_MODULE:
        return xstrdup(*frame.module ? base_name(frame.module) : "[unknown]");
    case BY_THREAD:
        return name_with_id(view, row, labels.thread, labels.tid);
    case BY_PROCESS:
        return name_with_id(view, row, labels.process, labels.pid);
    case BY_RANK:
        return xasprintf("rank %.0f", rank_of(view, row));
    default:
        return xstrdup(frame.function);
    }
}

static void put_place(const struct view *view, uint32_t row, const char *name, pmx_value *map)
{
    struct pmx_frame frame = rollup_frame(view->rollup, row);
    if (base_name(frame.module) != frame.module)
        pmx_put_text(map, "module_path", frame.module);
    if (*frame.file && view->grouping != BY_MODULE)
        pmx_put_text(map, "file", frame.file);
    if (view->grouping == BY_LINE || (frame.line && view->grouping == BY_FUNCTION))
        pmx_put_number(map, "line", frame.line ? frame.line : NAN);
    if (view->grouping == BY_THREAD || view->grouping == BY_PROCESS)
        pmx_put_text(map, view->grouping == BY_THREAD ? "thread" : "process", name);
    if (view->grouping == BY_RANK)
        pmx_put_number(map, "rank", rank_of(view, row));
}

pmx_value *view_put_row(const struct view *view, uint32_t row, pmx_value *rows)
{
    pmx_value *map = pmx_map(rows, NULL);
    AUTO_FREE char *name = view_row_name(view, row);
    double value = rollup_value(view->rollup, row, view->metric);
    double inclusive = view_percent(view, rollup_inclusive(view->rollup, row, view->metric));
    uint64_t samples = rollup_samples(view->rollup, row, view->metric);
    pmx_put_text(map, "function", name);
    pmx_put_text(map, "module", base_name(rollup_frame(view->rollup, row).module));
    pmx_put_text(map, "metric", view->about.name);
    pmx_put_number(map, "value", value);
    pmx_put_number(map, "percent", view_percent(view, value));
    if (!isnan(inclusive) && view->grouping < BY_THREAD)
        pmx_put_number(map, "inclusive_percent", inclusive);
    if (samples)
        pmx_put_number(map, "samples", (double)samples);
    put_place(view, row, name, map);
    pmx_value *extra = pmx_map(map, "extra");
    struct pmx_metric other = {.size = sizeof other};
    for (uint32_t id = 1; pmx->get_metric(view->result, id, &other); id++) {
        if (id != view->metric && !is_inclusive_metric(&other) &&
            rollup_knows(view->rollup, row, id))
            pmx_put_number(extra, other.name, rollup_value(view->rollup, row, id));
    }
    return map;
}

uint32_t view_find_function(const struct view *view, const pmx_value *params, pmx_value *reply)
{
    const char *wanted = pmx_text(params, "function", ""),
               *module = pmx_text(params, "module", NULL);
    struct nearest nearest = {.word = wanted};
    AUTO_BUF struct buf matches = {0};
    AUTO_FREE uint32_t *ranking =
        rollup_ranking(view->rollup, view->metric, has_stacks(view->result));
    uint32_t best = 0, count = 0;
    enum name_match best_quality = PART_OF_NAME;
    for (const uint32_t *row = ranking; *row; row++) {
        struct pmx_frame frame = rollup_frame(view->rollup, *row);
        if (module && !same(frame.module, module) && !same(base_name(frame.module), module))
            continue;
        enum name_match quality = match_function(frame.function, wanted);
        if (!best)
            nearest_offer(&nearest, frame.function);
        if (quality > best_quality || (quality && !best)) {
            best = *row, best_quality = quality, count = 0;
            buf_clear(&matches);
        }
        if (quality == best_quality && ++count <= MATCHES_TO_NAME)
            buf_printf(&matches, "%s'%.200s' (%s)", count > 1 ? "; " : "", frame.function,
                       base_name(frame.module));
    }
    if (!best) {
        AUTO_FREE char *guess =
            nearest.best ? xasprintf("Did you mean '%s'? ", nearest.best) : xstrdup("");
        AUTO_FREE char *hint = xasprintf("%s`report_hotspots` lists the functions.", guess);
        pmx->fail(PMX_NOT_FOUND, hint, "the result has no function '%s'%s%s", wanted,
                  module ? " in " : "", module ? module : "");
        return 0;
    }
    if (count > 1 && best_quality < WHOLE_NAME) {
        AUTO_FREE char *hint = xasprintf("Give one whole name: %s.", matches.data);
        pmx->fail(PMX_INVALID_ARGUMENT, hint, "'%s' fits %u functions", wanted, count);
        return 0;
    }
    pmx_put_text(reply, "function", rollup_frame(view->rollup, best).function);
    pmx_put_text(reply, "module", base_name(rollup_frame(view->rollup, best).module));
    add_report_notes(reply, view->result);
    if (count > 1)
        add_line(reply, "notes", "This is the hottest of that name; `module` picks another: %s.",
                 matches.data);
    return best;
}
