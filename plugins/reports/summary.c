/* The overview of any result. */
#include "plugins/common/view/view.h"
#include "plugins/reports/reports.h"
#include <profmux/sdk/notes.h>
#include <profmux/sdk/tables.h>
#include <profmux/sdk/values.h>

#include <math.h>

#define TOP_ROWS 5
#define TABLE_ROWS 25

static void put_profile(pmx_result *result, pmx_value *reply)
{
    pmx_value *metrics = pmx_map(reply, "metrics"), *top = pmx_list(reply, "top_hotspots");
    AUTO_VALUE pmx_value *heading = pmx_new_map();
    AUTO_VIEW struct view view;
    if (view_open(&view, result, BY_FUNCTION, NULL, heading))
        return; /* a timechart, say */
    value_pick(reply, heading, KEYS("unit"));
    struct pmx_metric metric = {.size = sizeof metric};
    for (uint32_t id = 1; pmx->get_metric(result, id, &metric); id++)
        if (!is_inclusive_metric(&metric) && !isnan(rollup_value(view.rollup, 0, id)))
            pmx_put_number(metrics, metric.name, rollup_value(view.rollup, 0, id));
    AUTO_FREE uint32_t *ranking = rollup_ranking(view.rollup, view.metric, false);
    for (size_t i = 0; i < TOP_ROWS && ranking[i]; i++)
        view_put_row(&view, ranking[i], top);
    view_put_waits(&view, ranking, top);
}

static void put_tables(pmx_result *result, pmx_value *reply)
{
    pmx_value *tables = pmx_map(reply, "tables");
    pmx_table *table;
    for (uint32_t id = 1; (table = pmx->get_table(result, id)); id++) {
        const char *name = pmx_text(pmx->table_info(table), "name", "");
        if (is_table_of_program(name))
            continue;
        /* The first rows of these tell nothing: they are for export to draw. */
        bool drawn =
            same(name, "timechart") || same(name, "trace") || same(name, "occupancy_curves");
        pmx_value *shown = pmx_map(tables, name);
        value_pick(shown, pmx->table_info(table), KEYS("columns"));
        put_table_rows(table, drawn ? 0 : TABLE_ROWS, PMX_LIST, pmx_list(shown, "rows"));
        pmx_put_number(shown, "row_count", table_rows(table));
    }
}

int report_summary(const pmx_value *params, pmx_value *reply)
{
    AUTO_RESULT pmx_result *result = open_selected(params);
    if (!result)
        return pmx->status();
    const pmx_value *facts = pmx->result_info(result);
    for (const char *const *key = KEYS("result_id", "analysis", "mode", "backend", "target"); *key;
         key++)
        pmx_put_text(reply, *key, pmx_text(facts, *key, NULL));
    for (const char *const *key = KEYS("elapsed_sec", "cpu_time_sec"); *key; key++)
        pmx_put_number(reply, *key, pmx_number(facts, *key, NAN));
    put_profile(result, reply);
    pmx_value *metrics = pmx_map(reply, "metrics"), *platform = pmx_map(reply, "platform_info");
    /* Clients that were written for profiler-mcp look for the run's length here. */
    if (!isnan(pmx_number(facts, "elapsed_sec", NAN)))
        pmx_put_copy(metrics, "duration_sec", pmx_get(facts, "elapsed_sec"));
    value_pick(metrics, facts, KEYS("user_time_sec", "system_time_sec", "max_rss_bytes"));
    if (pmx->value_type(pmx_get(facts, "metrics")) == PMX_MAP)
        put_all(metrics, pmx_get(facts, "metrics"));
    value_pick(platform, facts,
               pmx_get(facts, "imported_from") ? KEYS("cpu_model") : KEYS("host", "cpu_model"));
    if (pmx->value_type(pmx_get(facts, "platform_info")) == PMX_MAP)
        put_all(platform, pmx_get(facts, "platform_info"));
    put_tables(result, reply);
    put_timechart(reply, result);
    put_roofline(reply, result);
    put_accounting(reply, result);
    add_report_notes(reply, result);
    return PMX_OK;
}
