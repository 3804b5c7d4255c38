/* The replies of `compare` and `ab`. */
#include "frontends/cli/view.h"

#define USUAL_ROWS 20

static enum style style_of(const char *judgement)
{
    return same(judgement, "regression")     ? RED
           : same(judgement, "improvement")  ? GREEN
           : same(judgement, "inconclusive") ? YELLOW
                                             : PLAIN;
}

static void add_change_columns(struct table *table)
{
    table_column(table, "Baseline", RIGHT);
    table_column(table, "Candidate", RIGHT);
    table_column(table, "Change", RIGHT);
}

static void add_change(struct table *table, const pmx_value *row, const char *unit)
{
    table_cell(table, PLAIN, amount_at(row, "baseline_value", unit).text);
    table_cell(table, PLAIN, amount_at(row, "candidate_value", unit).text);
    table_cell(table, style_of(pmx_text(row, "classification", NULL)),
               change_at(row, "delta_pct").text);
}

static void add_interval(struct table *table, struct amount low, struct amount high)
{
    AUTO_FREE char *text =
        xasprintf("%s..%s", *low.text ? low.text : "-inf", *high.text ? high.text : "+inf");
    table_cell(table, DIM, *low.text || *high.text ? text : NULL);
}

/* Of a long list, every row that was judged to differ, and the others that hold 1% or more. */
static bool worth_a_line(const pmx_value *reply, const pmx_value *row, size_t shown)
{
    if (style_of(pmx_text(row, "classification", NULL)) != PLAIN)
        return true;
    return shown < USUAL_ROWS &&
           (pmx_number(row, "baseline_value", 0) * 100 >= pmx_number(reply, "total_baseline", 0) ||
            pmx_number(row, "candidate_value", 0) * 100 >= pmx_number(reply, "total_candidate", 0));
}

static void print_functions(const pmx_value *params, const pmx_value *reply)
{
    size_t count = pmx_count(pmx_get(reply, "rows")), shown = 0;
    bool all = count <= USUAL_ROWS || pmx_get(params, "top_n");
    struct table table = {0};
    table_column(&table, "Function", CUT_INSIDE);
    add_change_columns(&table);
    table_column(&table, "Judged", 0);
    table_column(&table, "Interval", RIGHT | OPTIONAL);
    table_column(&table, "Module", CUT | OPTIONAL);
    PMX_EACH (row, pmx_get(reply, "rows")) {
        if (!all && !worth_a_line(reply, row, shown))
            continue;
        shown++;
        const char *judgement = pmx_text(row, "classification", NULL);
        table_cell(&table, BOLD, pmx_text(row, "function", NULL));
        add_change(&table, row, pmx_text(reply, "unit", NULL));
        table_cell(&table, same(judgement, "unchanged") ? DIM : style_of(judgement), judgement);
        add_interval(&table, change_at(row, "ci_low_pct"), change_at(row, "ci_high_pct"));
        table_cell(&table, DIM, pmx_text(row, "module", NULL));
    }
    table_print(&table);
    if (shown < count)
        print_line(DIM, "%zu lesser rows are left out; --top-n %zu shows all.", count - shown,
                   count);
    else
        print_row_range(params, reply);
}

static void print_totals(const pmx_value *reply)
{
    const char *unit = pmx_text(reply, "unit", NULL);
    AUTO_FREE char *total = xasprintf("%s, all functions", pmx_text(reply, "metric", "total"));
    struct table table = {0};
    table_column(&table, NULL, CUT);
    add_change_columns(&table);
    table_column(&table, "Interval", RIGHT | OPTIONAL);
    table_cell(&table, BOLD, total);
    table_cell(&table, PLAIN, amount_at(reply, "total_baseline", unit).text);
    table_cell(&table, PLAIN, amount_at(reply, "total_candidate", unit).text);
    table_cell(&table, PLAIN, change_at(reply, "total_delta_pct").text);
    add_interval(&table, change_at(reply, "total_ci_low_pct"),
                 change_at(reply, "total_ci_high_pct"));
    PMX_EACH (resource, pmx_get(reply, "resources")) {
        table_cell(&table, BOLD, pmx_text(resource, "name", NULL));
        add_change(&table, resource, pmx_text(resource, "unit", NULL));
        add_interval(&table, change_at(resource, "ci_low_pct"), change_at(resource, "ci_high_pct"));
    }
    table_print(&table);
}

static void print_verdict(const pmx_value *verdict)
{
    const char *outcome = pmx_text(verdict, "outcome", "verdict");
    bool passed = pmx_flag(verdict, "passed");
    AUTO_FREE char *label = xasprintf("%s (%s)", passed ? "PASS" : "FAIL", outcome);
    enum style style = same(outcome, "inconclusive") ? YELLOW : GREEN;
    put_labelled(&out, passed ? style : RED, label, pmx_text(verdict, "reason", ""));
}

void view_comparison(const pmx_value *params, const pmx_value *reply)
{
    struct table table = {0};
    table_pair(&table, "baseline", pmx_text(reply, "baseline_id", NULL));
    table_pair(&table, "candidate", pmx_text(reply, "candidate_id", NULL));
    table_pair(&table, "pairs", amount_at(reply, "pairs", "count").text);
    table_pair(&table, "report", pmx_text(reply, "path", NULL));
    table_print(&table);
    stream_gap(&out);
    print_functions(params, reply);
    stream_gap(&out);
    print_totals(reply);
    stream_gap(&out);
    print_verdict(pmx_get(reply, "verdict"));
}
