/* The ranking of functions, or of whatever else a profile is grouped by. */
#include "plugins/common/view/view.h"
#include "plugins/reports/reports.h"
#include <profmux/sdk/intern.h>
#include <profmux/sdk/notes.h>
#include <profmux/sdk/selection.h>
#include <profmux/sdk/values.h>

#include <math.h>
#include <string.h>

static enum grouping grouping_named(const char *name)
{
    static const char *const names[] = {
        [BY_MODULE] = "module", [BY_LINE] = "line",       [BY_FILE] = "file", [BY_WAIT] = "wait",
        [BY_THREAD] = "thread", [BY_PROCESS] = "process", [BY_RANK] = "rank"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (same(names[i], name))
            return (enum grouping)i;
    return BY_FUNCTION;
}

/* Fails where all that the grouping could give is one row for what is unknown. */
static int check_grouping(pmx_result *result, enum grouping grouping)
{
    bool has_tasks = !pmx->result_count(result, PMX_SAMPLES);
    bool has_waits = find_metric(result, "wait_time");
    struct pmx_labels who = {.size = sizeof who};
    for (uint32_t id = 1; pmx->get_labels(result, id, &who); id++) {
        has_tasks |= who.pid || who.tid || *who.process || *who.thread;
        has_waits |= *who.wait != '\0';
    }
    if ((grouping == BY_THREAD || grouping == BY_PROCESS) && !has_tasks)
        return pmx->fail(PMX_INVALID_ARGUMENT,
                         "Its summary shows any table of them that the tool gave.",
                         "this profile does not tell threads and processes apart");
    if (grouping == BY_WAIT && !has_waits)
        return pmx->fail(PMX_INVALID_ARGUMENT, "Collect with `config=wall`.",
                         "this profile does not tell what was waited in");
    return PMX_OK;
}

static bool is_wanted(const struct view *view, uint32_t row, bool only_users, const char *filter)
{
    if (!only_users && !filter)
        return true;
    struct pmx_frame frame = rollup_frame(view->rollup, row);
    if (only_users && !is_users_code(&frame))
        return false;
    AUTO_FREE char *name = view_row_name(view, row);
    const char *detail = "";
    if (view->grouping == BY_LINE || view->grouping == BY_FILE)
        detail = frame.file;
    else if (view->grouping == BY_PROCESS)
        detail = rollup_labels(view->rollup, row).command;
    return !filter || strcasestr(name, filter) || strcasestr(base_name(frame.module), filter) ||
           strcasestr(detail, filter);
}

static void put_spread(pmx_value *row, const double *by_rank, const struct records *ranks)
{
    double least = INFINITY, sum = 0;
    uint32_t slowest = 0;
    for (uint32_t i = 0; i < ranks->count; i++) {
        least = fmin(least, by_rank[i]);
        sum += by_rank[i];
        slowest = by_rank[i] > by_rank[slowest] ? i : slowest;
    }
    pmx_value *spread = pmx_map(row, "ranks");
    pmx_put_number(spread, "min", least);
    pmx_put_number(spread, "mean", sum / ranks->count);
    pmx_put_number(spread, "max", by_rank[slowest]);
    pmx_put_number(spread, "slowest", *(const double *)records_at(ranks, slowest + 1));
}

/* For a group: how each shown row's own value is spread over the ranks. */
static void put_spreads(const struct view *view, const uint32_t *shown, size_t count,
                        pmx_value *rows)
{
    struct records ranks = RECORDS(double, sizeof(double));
    PMX_EACH (rank, pmx_get(pmx->result_info(view->result), "ranks"))
        records_intern(&ranks, &(double){pmx->value_number(rank)});
    if (!ranks.count)
        return;
    AUTO_FREE double *values = xcalloc(count * ranks.count, sizeof *values);
    AUTO_FREE uint32_t *place = xcalloc((size_t)rollup_rows(view->rollup) + 1, sizeof *place);
    for (size_t i = 0; i < count; i++)
        place[shown[i]] = (uint32_t)i + 1;
    struct pmx_sample sample = {.size = sizeof sample};
    for (uint32_t id = 1; pmx->get_sample(view->result, id, &sample); id++) {
        uint32_t at =
            sample.metric == view->metric ? place[rollup_row_of_sample(view->rollup, &sample)] : 0;
        struct pmx_labels labels = {.size = sizeof labels};
        if (!at || !pmx->get_labels(view->result, sample.labels, &labels))
            continue;
        uint32_t rank = records_find(&ranks, &(double){labels.rank});
        if (rank)
            values[(size_t)(at - 1) * ranks.count + rank - 1] += sample.value;
    }
    const double *by_rank = values;
    PMX_EACH (row, rows) {
        put_spread(row, by_rank, &ranks);
        by_rank += ranks.count;
    }
    records_free(&ranks);
}

static void note_imbalance(const struct view *view, uint32_t slowest, pmx_value *reply)
{
    size_t ranks = pmx_count(pmx_get(pmx->result_info(view->result), "ranks"));
    AUTO_FREE char *name = view_row_name(view, slowest);
    if (ranks > 1 && view->total > 0)
        add_line(reply, "notes", "The most is in %s: %.2f times the mean of %zu ranks.", name,
                 rollup_value(view->rollup, slowest, view->metric) * (double)ranks / view->total,
                 ranks);
}

static int put_hotspots(pmx_result *result, const pmx_value *params, pmx_value *reply)
{
    AUTO_VIEW struct view view;
    enum grouping grouping = grouping_named(pmx_text(params, "group_by", NULL));
    if (view_open(&view, result, grouping, params, reply) || check_grouping(result, grouping))
        return pmx->status();
    value_pick(reply, params, KEYS("group_by"));
    pmx_value *rows = pmx_list(reply, "rows");
    put_accounting(reply, result);
    add_report_notes(reply, result);
    bool inclusive = same(pmx_text(params, "sort", NULL), "inclusive");
    if (inclusive && rollup_rows(view.rollup) &&
        isnan(rollup_inclusive(view.rollup, 1, view.metric))) {
        add_line(reply, "notes",
                 "Sorted by own values: inclusive ones need stacks (collect with `call_graph`) "
                 "and a metric that adds up.");
        inclusive = false;
    }

    AUTO_FREE uint32_t *ranking = rollup_ranking(view.rollup, view.metric, inclusive);
    bool only_users = pmx_flag(params, "ignore_system_modules") && !groups_by_labels(grouping);
    const char *filter = pmx_text(params, "filter", NULL);
    double offset = pmx_number(params, "offset", 0), limit = pmx_number(params, "top_n", 0);
    AUTO_FREE uint32_t *shown = xcalloc(rollup_rows(view.rollup), sizeof *shown);
    size_t matching = 0, count = 0;
    for (const uint32_t *row = ranking; *row; row++) {
        if (is_wanted(&view, *row, only_users, filter) && (double)matching++ >= offset &&
            (double)count < limit) {
            shown[count++] = *row;
            view_put_row(&view, *row, rows);
        }
    }
    pmx_put_number(reply, "row_count_total", (double)matching);
    pmx_put_flag(reply, "truncated", offset + (double)count < (double)matching);
    if (view.about.aggregate == PMX_SUM && grouping != BY_WAIT)
        view_put_waits(&view, shown, rows);
    for (size_t i = 0; i < count && (grouping == BY_LINE || grouping == BY_FILE); i++)
        note_missing_lines(result, rollup_frame(view.rollup, shown[i]).module, reply);
    bool all_ranks = view.about.aggregate == PMX_SUM && !pmx_get(params, "rank");
    if (all_ranks && !groups_by_labels(grouping))
        put_spreads(&view, shown, count, rows);
    if (all_ranks && grouping == BY_RANK && *ranking)
        note_imbalance(&view, *ranking, reply);
    if (*ranking && !matching)
        add_line(reply, "notes", "No row is left after `filter` and `ignore_system_modules`.");
    return PMX_OK;
}

int report_hotspots(const pmx_value *params, pmx_value *reply)
{
    AUTO_RESULT pmx_result *result = open_selected(params);
    return result ? put_hotspots(result, params, reply) : pmx->status();
}
