/* The replies of `compare` and `ab`. */
#include "frontends/cli/view.h"

#include <math.h>

#define USUAL_ROWS 15
#define NOTABLE_PART 0.01

/* A row that the data cannot judge is classified as unchanged, whatever its numbers are. */
static const char *judgement_of(const pmx_value *row)
{
    const char *judgement = pmx_text(row, "classification", NULL);
    bool uncertain =
        pmx->value_type(pmx_get(row, "certain")) == PMX_BOOL && !pmx_flag(row, "certain");
    bool is_presence = same(judgement, "added") || same(judgement, "removed");
    return uncertain && !is_presence ? "unclear" : judgement;
}

static enum style style_of(const char *judgement)
{
    if (same(judgement, "regression"))
        return RED;
    if (same(judgement, "improvement"))
        return GREEN;
    return same(judgement, "inconclusive") ? YELLOW : PLAIN;
}

static void add_finding_columns(struct table *table)
{
    table_column(table, "Baseline", RIGHT);
    table_column(table, "Candidate", RIGHT);
    table_column(table, "Change", RIGHT);
    table_column(table, "Judged", 0);
    table_column(table, "Interval", RIGHT | OPTIONAL);
}

static void add_interval(struct table *table, struct amount low, struct amount high)
{
    AUTO_FREE char *text =
        xasprintf("%s..%s", *low.text ? low.text : "-inf", *high.text ? high.text : "+inf");
    table_cell(table, DIM, *low.text || *high.text ? text : NULL);
}

static void add_finding(struct table *table, const pmx_value *row, const char *unit)
{
    enum style style = style_of(judgement_of(row));
    table_cell(table, PLAIN, amount_at(row, "baseline_value", unit).text);
    table_cell(table, PLAIN, amount_at(row, "candidate_value", unit).text);
    table_cell(table, style, change_at(row, "delta_pct").text);
    table_cell(table, style == PLAIN ? DIM : style, judgement_of(row));
    add_interval(table, change_at(row, "ci_low_pct"), change_at(row, "ci_high_pct"));
}

static void add_function(struct table *table, const pmx_value *row, const pmx_value *reply)
{
    table_cell(table, BOLD, pmx_text(row, "function", NULL));
    add_finding(table, row, pmx_text(reply, "unit", NULL));
    table_cell(table, DIM, pmx_text(row, "module", NULL));
}

static bool is_among(const pmx_value *rows, const pmx_value *row)
{
    PMX_EACH (other, rows)
        if (same(pmx_text(other, "function", ""), pmx_text(row, "function", "")) &&
            same(pmx_text(other, "module", ""), pmx_text(row, "module", "")))
            return true;
    return false;
}

/* Every row that was judged to differ; then those that surely hold a notable part of the total, or
 * may have changed by one. */
static bool worth_a_line(const pmx_value *reply, const pmx_value *row, size_t shown)
{
    if (style_of(judgement_of(row)) != PLAIN)
        return true;
    double before = pmx_number(row, "baseline_value", 0),
           after = pmx_number(row, "candidate_value", 0);
    double total =
        fmax(pmx_number(reply, "total_baseline", 0), pmx_number(reply, "total_candidate", 0));
    double size = pmx_flag(row, "certain") ? fmax(before, after) : fabs(after - before);
    return shown < USUAL_ROWS && size >= NOTABLE_PART * total;
}

/* The largest changes lead the first page. A page that was asked for follows whole, in the order of
 * `rows`. */
static void print_functions(const pmx_value *params, const pmx_value *reply)
{
    bool later_page = pmx_flag(params, "offset"), paged = later_page || pmx_get(params, "top_n");
    const pmx_value *largest = later_page ? NULL : pmx_get(reply, "largest_changes");
    const pmx_value *rows = pmx_get(reply, "rows");
    size_t count = pmx_count(rows), shown = pmx_count(largest);
    struct table table = {0};
    table_column(&table, "Function", CUT_INSIDE);
    add_finding_columns(&table);
    table_column(&table, "Module", CUT | OPTIONAL);
    PMX_EACH (row, largest)
        add_function(&table, row, reply);
    PMX_EACH (row, rows) {
        bool wanted = paged || worth_a_line(reply, row, shown);
        if (wanted && !is_among(largest, row)) {
            add_function(&table, row, reply);
            shown++;
        }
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
    const char *unit = pmx_text(reply, "unit", NULL), *metric = pmx_text(reply, "metric", "total");
    struct table table = {0};
    table_column(&table, NULL, CUT);
    add_finding_columns(&table);
    PMX_EACH (resource, pmx_get(reply, "resources")) {
        table_cell(&table, BOLD, pmx_text(resource, "name", NULL));
        add_finding(&table, resource, pmx_text(resource, "unit", NULL));
    }
    /* One quantity gets one line. */
    if (!list_find(pmx_get(reply, "resources"), "name", metric)) {
        AUTO_FREE char *total = xasprintf("%s, all functions", metric);
        table_cell(&table, BOLD, total);
        table_cell(&table, PLAIN, amount_at(reply, "total_baseline", unit).text);
        table_cell(&table, PLAIN, amount_at(reply, "total_candidate", unit).text);
        table_cell(&table, PLAIN, change_at(reply, "total_delta_pct").text);
        table_cell(&table, PLAIN, NULL);
        add_interval(&table, change_at(reply, "total_ci_low_pct"),
                     change_at(reply, "total_ci_high_pct"));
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
    if (pmx->value_type(pmx_get(reply, "outputs_match")) == PMX_BOOL)
        table_pair(&table, "output", pmx_flag(reply, "outputs_match") ? "the same" : "differs");
    table_pair(&table, "report", pmx_text(reply, "path", NULL));
    table_print(&table);
    stream_gap(&out);
    print_functions(params, reply);
    stream_gap(&out);
    print_totals(reply);
    stream_gap(&out);
    print_verdict(pmx_get(reply, "verdict"));
}
