/* Results as a whole: storing, summarising, listing, exporting and deleting them. */
#include "frontends/cli/view.h"

static void add_backend(struct buf *buf, const pmx_value *result)
{
    const char *mode = pmx_text(result, "mode", "real");
    buf_puts(buf, pmx_text(result, "backend", ""));
    if (!same(mode, "real"))
        buf_printf(buf, " (%s)", mode);
}

static void print_facts(const pmx_value *reply)
{
    AUTO_BUF struct buf backend = {0};
    add_backend(&backend, reply);
    struct table table = {0};
    table_pair(&table, "result", pmx_text(reply, "result_id", NULL));
    table_pair(&table, "target", pmx_text(reply, "target", NULL));
    table_pair(&table, "backend", backend.data);
    table_pair(&table, "analysis", pmx_text(reply, "analysis", NULL));
    table_pair(&table, "elapsed", amount_at(reply, "elapsed_sec", "seconds").text);
    table_pair(&table, "CPU time", amount_at(reply, "cpu_time_sec", "seconds").text);
    table_pair(&table, "folder", pmx_text(reply, "result_dir", NULL));
    table_print(&table);
    print_accounting(reply);
}

static void print_counters(const pmx_value *reply)
{
    static const char *const figures[][2] = {
        {"min", "Min"}, {"mean", "Mean"}, {"max", "Max"}, {"last", "Last"}};
    AUTO_FREE char *title =
        xasprintf("%s samples over %s, one every %s", amount_at(reply, "samples", "count").text,
                  amount_at(reply, "duration_sec", "seconds").text,
                  amount_at(reply, "interval_ms", "ms").text);
    print_title(title);
    struct table table = {0};
    table_column(&table, "Counter", CUT);
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        table_column(&table, figures[i][1], RIGHT);
    PMX_EACH (counter, pmx_get(reply, "counters")) {
        table_cell(&table, BOLD, pmx->value_key(counter));
        for (size_t i = 0; i < COUNT_OF(figures); i++)
            table_cell(&table, PLAIN,
                       amount_at(counter, figures[i][0], pmx_text(counter, "unit", NULL)).text);
    }
    table_print(&table);
}

static void print_ceilings(const pmx_value *ceilings)
{
    print_title("Roofs");
    struct table table = {.indent = 2};
    table_column(&table, NULL, CUT);
    table_column(&table, NULL, RIGHT);
    PMX_EACH (ceiling, ceilings) {
        table_cell(&table, BOLD, pmx_text(ceiling, "name", NULL));
        table_cell(&table, PLAIN,
                   amount_at(ceiling, "value", pmx_text(ceiling, "unit", NULL)).text);
    }
    table_print(&table);
}

static void print_points(const pmx_value *points)
{
    stream_gap(&out);
    struct table table = {0};
    table_column(&table, "Point", CUT_INSIDE);
    table_column(&table, "FLOP/byte", RIGHT);
    table_column(&table, "GFLOP/s", RIGHT);
    table_column(&table, "Limited by", 0);
    table_column(&table, "Of its roof", RIGHT);
    table_column(&table, "FLOP", RIGHT | OPTIONAL);
    table_column(&table, "Memory", RIGHT | OPTIONAL);
    PMX_EACH (point, points) {
        AUTO_BUF struct buf limit = {0};
        buf_puts(&limit, pmx_text(point, "limited_by", ""));
        if (same(limit.data, "memory") && pmx_text(point, "level", NULL))
            buf_printf(&limit, " (%s)", pmx_text(point, "level", ""));
        table_cell(&table, BOLD, pmx_text(point, "name", pmx_text(point, "function", NULL)));
        table_cell(&table, PLAIN, amount_at(point, "intensity", NULL).text);
        table_cell(&table, PLAIN, amount_at(point, "performance", NULL).text);
        table_cell(&table, PLAIN, limit.data);
        table_cell(&table, PLAIN, amount_at(point, "percent_of_roof", "percent").text);
        table_cell(&table, PLAIN, amount_at(point, "flops", "count").text);
        table_cell(&table, PLAIN, amount_at(point, "memory_bytes", "bytes").text);
    }
    table_print(&table);
}

static void print_report_path(const pmx_value *reply)
{
    if (!pmx_text(reply, "path", NULL))
        return;
    stream_gap(&out);
    print_line(PLAIN, "Wrote %s", pmx_text(reply, "path", ""));
}

void view_stored(const pmx_value *params, const pmx_value *reply)
{
    (void)params;
    print_facts(reply);
    if (pmx_count(pmx_get(reply, "counters")))
        print_counters(reply);
    if (pmx_count(pmx_get(reply, "ceilings")))
        print_ceilings(pmx_get(reply, "ceilings"));
    if (pmx_count(pmx_get(reply, "points")))
        print_points(pmx_get(reply, "points"));
    print_report_path(reply);
}

void view_profile(const pmx_value *params, const pmx_value *reply)
{
    AUTO_BUF struct buf backend = {0};
    add_backend(&backend, reply);
    struct amount elapsed = amount_at(reply, "elapsed_sec", "seconds");
    print_line(BOLD, "%s", pmx_text(reply, "target", ""));
    print_line(PLAIN, "%s%sbackend %s", elapsed.text, *elapsed.text ? " elapsed, " : "",
               buf_text(&backend));
    if (pmx_text(reply, "metric", NULL))
        view_hotspots(params, reply);
    else
        print_line(PLAIN, "%s", pmx_text(reply, "result_id", ""));
    print_report_path(reply);
}

static void print_stored_table(const pmx_value *stored)
{
    const pmx_value *rows = pmx_get(stored, "rows");
    AUTO_VALUE pmx_value *units = pmx_new_map();
    AUTO_VALUE pmx_value *records = pmx_new_list();
    PMX_EACH (column, pmx_get(stored, "columns"))
        pmx_put_copy(units, pmx_text(column, "name", ""), pmx_get(column, "unit"));
    PMX_EACH (row, rows) {
        pmx_value *record = pmx_map(records, NULL);
        const pmx_value *cell = NULL;
        PMX_EACH (column, pmx_get(stored, "columns")) {
            cell = pmx->value_next(row, cell);
            pmx_put_copy(record, pmx_text(column, "name", ""), cell);
        }
    }
    double total = pmx_number(stored, "row_count", 0);
    AUTO_BUF struct buf title = {0};
    buf_puts(&title, pmx->value_key(stored));
    if (!pmx_count(rows))
        buf_printf(&title, " (%.0f rows; `profmux export` writes them)", total);
    else if ((double)pmx_count(rows) < total)
        buf_printf(&title, " (%zu of %.0f rows)", pmx_count(rows), total);
    print_title(title.data);
    print_records(records, units, 2);
}

void view_summary(const pmx_value *params, const pmx_value *reply)
{
    (void)params;
    print_facts(reply);
    if (pmx_count(pmx_get(reply, "top_hotspots"))) {
        stream_gap(&out);
        print_hotspot_rows(pmx_get(reply, "top_hotspots"), pmx_text(reply, "unit", NULL),
                           "function");
    }
    print_section("Metrics", pmx_get(reply, "metrics"));
    print_section("Platform", pmx_get(reply, "platform_info"));
    PMX_EACH (stored, pmx_get(reply, "tables"))
        print_stored_table(stored);
}

/* Whether a column would say the same in every row. */
static bool uniform(const pmx_value *results, const char *key)
{
    const char *first = pmx_text(pmx->value_next(results, NULL), key, "");
    PMX_EACH (result, results)
        if (!same(first, pmx_text(result, key, "")))
            return false;
    return true;
}

void add_tags(struct table *table, const pmx_value *result)
{
    AUTO_BUF struct buf tags = {0};
    add_inline(&tags, pmx_get(result, "tags"));
    table_cell(table, CYAN, tags.data);
}

void view_list(const pmx_value *params, const pmx_value *reply)
{
    const pmx_value *results = pmx_get(reply, "results");
    if (!pmx->value_next(results, NULL)) {
        print_line(PLAIN, pmx_get(params, "label")
                              ? "No result has that label."
                              : "No results yet. `profmux profile -- PROGRAM` makes one.");
        return;
    }
    bool one_host = uniform(results, "host");
    struct table table = {0};
    table_column(&table, "Result", 0);
    table_column(&table, "Label", CUT);
    table_column(&table, "Tags", CUT);
    table_column(&table, "Group", CUT);
    table_column(&table, "Rank", RIGHT);
    table_column(&table, "Target", CUT);
    table_column(&table, "Backend", 0);
    table_column(&table, "Created", OPTIONAL);
    table_column(&table, "Analysis", CUT | OPTIONAL);
    table_column(&table, "Host", CUT | OPTIONAL);
    PMX_EACH (result, results) {
        AUTO_BUF struct buf backend = {0};
        add_backend(&backend, result);
        table_cell(&table, BOLD, pmx_text(result, "result_id", NULL));
        table_cell(&table, CYAN, pmx_text(result, "label", NULL));
        add_tags(&table, result);
        table_cell(&table, CYAN, pmx_text(result, "group", NULL));
        table_cell(&table, PLAIN, amount_at(result, "rank", NULL).text);
        table_cell(&table, PLAIN, pmx_text(result, "target", NULL));
        table_cell(&table, PLAIN, backend.data);
        table_cell(&table, DIM, pmx_text(result, "created_at", NULL));
        table_cell(&table, DIM, pmx_text(result, "analysis", NULL));
        table_cell(&table, DIM, one_host ? NULL : pmx_text(result, "host", NULL));
    }
    table_print(&table);
}

void view_raw(const pmx_value *params, const pmx_value *reply)
{
    (void)params;
    put_block(&out, pmx_text(reply, "text", ""));
}

void view_export(const pmx_value *params, const pmx_value *reply)
{
    (void)params;
    put(&out, PLAIN, "Wrote %s (%s)", pmx_text(reply, "path", ""),
        amount_at(reply, "bytes", "bytes").text);
    put_newline(&out);
}

void view_delete(const pmx_value *params, const pmx_value *reply)
{
    (void)params;
    PMX_EACH (id, pmx_get(reply, "deleted"))
        if (pmx->value_text(id))
            print_line(PLAIN, "Deleted %s", pmx->value_text(id));
    if (!pmx_count(pmx_get(reply, "deleted")))
        print_line(PLAIN, "Nothing was deleted.");
}
