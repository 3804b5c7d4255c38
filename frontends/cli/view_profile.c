/* Where the time goes: hotspots and callers. */
#include "frontends/cli/view.h"

#include <ctype.h>

void add_share(struct table *table, const pmx_value *row, const char *unit)
{
    table_cell(table, PLAIN, amount_at(row, "percent", "percent").text);
    table_bar(table, pmx_number(row, "percent", NAN));
    table_cell(table, PLAIN, amount_at(row, "value", unit).text);
}

void add_share_columns(struct table *table, const char *metric)
{
    table_column(table, "Share", RIGHT);
    table_column(table, NULL, BAR);
    table_column(table, metric, RIGHT);
}

/* What the row is: the field that `group_by` names. */
static void add_row_name(struct table *table, const pmx_value *row, const char *group_by)
{
    AUTO_BUF struct buf name = {0};
    if (same(group_by, "line"))
        add_place(&name, row);
    else
        add_inline(&name, pmx_get(row, group_by));
    if (!name.length)
        buf_puts(&name, same(group_by, "line") ? "[unknown]" : pmx_text(row, "function", ""));
    table_cell(table, BOLD, name.data);
}

static void add_rank_cells(struct table *table, const pmx_value *ranks, const char *unit)
{
    table_cell(table, PLAIN, amount_at(ranks, "min", unit).text);
    table_cell(table, PLAIN, amount_at(ranks, "mean", unit).text);
    table_cell(table, PLAIN, amount_at(ranks, "max", unit).text);
    table_cell(table, PLAIN, amount_at(ranks, "slowest", NULL).text);
}

void print_hotspot_rows(const pmx_value *rows, const char *unit, const char *group_by)
{
    AUTO_VALUE pmx_value *extras = pmx_new_map();
    PMX_EACH (row, rows)
        put_all(extras, pmx_get(row, "extra"));
    bool by_line = same(group_by, "line");
    bool in_module = by_line || same(group_by, "function") || same(group_by, "file");
    AUTO_FREE char *title = xasprintf("%c%s", toupper((unsigned char)*group_by), group_by + 1);

    struct table table = {0};
    add_share_columns(&table, pmx_text(pmx->value_next(rows, NULL), "metric", "Value"));
    table_column(&table, "Incl.", RIGHT);
    table_column(&table, title, CUT_INSIDE);
    table_column(&table, "Function", CUT_INSIDE);
    table_column(&table, "Waits in", 0);
    table_column(&table, "File", CUT_INSIDE);
    table_column(&table, "Command", CUT_INSIDE);
    table_column(&table, "Calls", RIGHT);
    static const char *const over_ranks[] = {"Min", "Mean", "Max", "Slowest"};
    for (size_t i = 0; i < COUNT_OF(over_ranks); i++)
        table_column(&table, over_ranks[i], RIGHT);
    table_column(&table, "Module", CUT | OPTIONAL);
    PMX_EACH (extra, extras)
        table_column(&table, pmx->value_key(extra), RIGHT | OPTIONAL);

    PMX_EACH (row, rows) {
        add_share(&table, row, unit);
        table_cell(&table, PLAIN, amount_at(row, "inclusive_percent", "percent").text);
        add_row_name(&table, row, group_by);
        table_cell(&table, PLAIN, by_line ? pmx_text(row, "function", NULL) : NULL);
        table_cell(&table, YELLOW, same(group_by, "wait") ? NULL : pmx_text(row, "wait", NULL));
        table_cell(&table, BOLD, pmx_get(row, "command") ? pmx_text(row, "file", NULL) : NULL);
        table_cell(&table, PLAIN, pmx_text(row, "command", NULL));
        table_cell(&table, PLAIN, amount_at(row, "calls", "count").text);
        add_rank_cells(&table, pmx_get(row, "ranks"), unit);
        table_cell(&table, DIM, in_module ? pmx_text(row, "module", NULL) : NULL);
        PMX_EACH (extra, extras) {
            const char *name = pmx->value_key(extra), *implied = unit_of_name(name);
            table_cell(&table, PLAIN,
                       amount_at(pmx_get(row, "extra"), name, implied ? implied : "count").text);
        }
    }
    table_print(&table);
}

void print_accounting(const pmx_value *reply)
{
    if (pmx_text(reply, "accounting", NULL))
        print_line(PLAIN, "%s", pmx_text(reply, "accounting", ""));
}

void print_total(const pmx_value *reply)
{
    struct amount total = amount_at(reply, "total_value", pmx_text(reply, "unit", NULL));
    print_line(PLAIN, "%s: %s%s%s", pmx_text(reply, "result_id", ""), pmx_text(reply, "metric", ""),
               *total.text ? " " : "", total.text);
    print_accounting(reply);
    stream_gap(&out);
}

static void print_functions(const char *title, const pmx_value *rows, const char *unit)
{
    if (!pmx_count(rows))
        return;
    print_title(title);
    print_hotspot_rows(rows, unit, "function");
}

void view_hotspots(const pmx_value *params, const pmx_value *reply)
{
    const char *unit = pmx_text(reply, "unit", NULL);
    print_total(reply);
    print_hotspot_rows(pmx_get(reply, "rows"), unit, pmx_text(reply, "group_by", "function"));
    print_row_range(params, reply);
    print_functions("Your functions", pmx_get(reply, "own_functions"), unit);
    if (pmx_count(pmx_get(reply, "own_lines")))
        print_title("Your lines");
    print_hot_lines(pmx_get(reply, "own_lines"), reply);
}

void print_function(const pmx_value *reply)
{
    const char *module = pmx_text(reply, "module", "");
    print_line(BOLD, "%s%s%s", pmx_text(reply, "function", ""), *module ? " in " : "", module);
}

void view_callers(const pmx_value *params, const pmx_value *reply)
{
    (void)params;
    const char *unit = pmx_text(reply, "unit", NULL);
    print_function(reply);
    struct table table = {0};
    table_pair(&table, "self", amount_at(reply, "percent", "percent").text);
    table_pair(&table, "inclusive", amount_at(reply, "inclusive_percent", "percent").text);
    table_print(&table);
    print_functions("Called by", pmx_get(reply, "callers"), unit);
    print_functions("Calls", pmx_get(reply, "callees"), unit);
    if (!pmx_count(pmx_get(reply, "paths")))
        return;
    print_title("Heaviest paths");
    add_share_columns(&table, pmx_text(reply, "metric", "Value"));
    table_column(&table, "Outermost first", WRAP);
    PMX_EACH (path, pmx_get(reply, "paths")) {
        AUTO_BUF struct buf chain = {0};
        PMX_EACH (function, pmx_get(path, "functions"))
            if (pmx->value_text(function))
                buf_join(&chain, " > ", pmx->value_text(function));
        add_share(&table, path, unit);
        table_cell(&table, PLAIN, chain.data);
    }
    table_print(&table);
}
