/* What changes over time, as charts: the timeline of a run, and the history of a label. */
#include "frontends/cli/view.h"

#define MOST_DECIMALS 6

static double largest_value(const pmx_value *entries)
{
    double largest = 0;
    PMX_EACH (entry, entries)
        largest = fmax(largest, pmx_number(entry, "value", 0));
    return largest;
}

/* Bars start at zero, so that their lengths can be compared. */
static void add_bar(struct table *table, const pmx_value *entry, double largest, const char *unit)
{
    table_cell(table, PLAIN, amount_at(entry, "value", unit).text);
    table_bar(table, 100 * pmx_number(entry, "value", NAN) / largest);
}

/* Enough to tell the ends of a slice apart, and one more. */
static int decimals_for(const pmx_value *slice)
{
    double width = pmx_number(slice, "to_sec", 0) - pmx_number(slice, "from_sec", 0);
    return width > 0 ? (int)fmin(fmax(1 - floor(log10(width)), 0), MOST_DECIMALS) : 0;
}

static void add_time(struct table *table, const pmx_value *entry, const char *key, int decimals)
{
    AUTO_FREE char *text = xasprintf("%.*f s", decimals, pmx_number(entry, key, 0));
    table_cell(table, DIM, text);
}

static void print_phases(const pmx_value *phases, int decimals)
{
    if (pmx_count(phases) < 2)
        return;
    print_title("Phases");
    struct table table = {0};
    table_column(&table, "From", RIGHT);
    table_column(&table, "To", RIGHT);
    table_column(&table, "Top function", CUT_INSIDE);
    table_column(&table, "Its share", RIGHT);
    PMX_EACH (phase, phases) {
        add_time(&table, phase, "from_sec", decimals);
        add_time(&table, phase, "to_sec", decimals);
        table_cell(&table, BOLD, pmx_text(phase, "top_function", "(no samples)"));
        table_cell(&table, PLAIN, amount_at(phase, "top_percent", "percent").text);
    }
    table_print(&table);
    print_line(DIM, "--from-sec and --to-sec limit any report to one of them.");
}

void view_timeline(const pmx_value *params, const pmx_value *reply)
{
    (void)params;
    const pmx_value *slices = pmx_get(reply, "slices");
    double largest = largest_value(slices);
    int decimals = decimals_for(pmx->value_next(slices, NULL));
    print_total(reply);
    struct table table = {0};
    table_column(&table, "From", RIGHT);
    table_column(&table, pmx_text(reply, "metric", "Value"), RIGHT);
    table_column(&table, NULL, BAR);
    table_column(&table, "Top function", CUT_INSIDE);
    table_column(&table, "Its share", RIGHT | OPTIONAL);
    const char *before = NULL;
    PMX_EACH (slice, slices) {
        const char *function = pmx_text(slice, "top_function", NULL);
        add_time(&table, slice, "from_sec", decimals);
        add_bar(&table, slice, largest, pmx_text(reply, "unit", NULL));
        table_cell(&table, same(function, before) ? DIM : BOLD, function);
        table_cell(&table, PLAIN, amount_at(slice, "top_percent", "percent").text);
        before = function;
    }
    table_print(&table);
    print_phases(pmx_get(reply, "phases"), decimals);
}

static void add_change(struct table *table, const pmx_value *change)
{
    AUTO_BUF struct buf text = {0};
    buf_puts(&text, change_at(change, "delta_pct").text);
    if (same(pmx_text(change, "kind", NULL), "drift"))
        buf_puts(&text, " by drift");
    table_cell(table, YELLOW, text.data);
    table_cell(table, BOLD, pmx_text(change, "function", NULL));
}

#define RESULTS_TO_TELL 6 /* three at each of two levels */

void view_history(const pmx_value *params, const pmx_value *reply)
{
    const pmx_value *points = pmx_get(reply, "points"), *changes = pmx_get(reply, "changes");
    const char *metric = pmx_text(reply, "metric", "Value");
    double largest = largest_value(points);
    print_line(BOLD, "%s: %s of %s", pmx_text(params, "label", ""), metric,
               pmx_text(reply, "function", pmx_text(params, "function", "all functions")));
    stream_gap(&out);
    struct table table = {0};
    table_column(&table, "Result", 0);
    table_column(&table, "Tags", CUT);
    table_column(&table, metric, RIGHT);
    table_column(&table, NULL, BAR);
    table_column(&table, "Change", RIGHT);
    table_column(&table, "In", CUT_INSIDE);
    table_column(&table, "Created", OPTIONAL);
    PMX_EACH (point, points) {
        const char *id = pmx_text(point, "result_id", "");
        table_cell(&table, PLAIN, id);
        add_tags(&table, point);
        add_bar(&table, point, largest, pmx_text(reply, "unit", NULL));
        add_change(&table, list_find(changes, "result_id", id));
        table_cell(&table, DIM, pmx_text(point, "created_at", NULL));
    }
    table_print(&table);
    stream_gap(&out);
    PMX_EACH (change, changes) {
        const char *function = pmx_text(change, "function", NULL);
        print_line(BOLD, "A %s of %s from %s to %s, %s%s.", pmx_text(change, "kind", "change"),
                   change_at(change, "delta_pct").text, pmx_text(change, "baseline_id", ""),
                   pmx_text(change, "result_id", ""), function ? "in " : "",
                   function ? function : "with no one function behind it");
    }
    if (!pmx_count(changes))
        print_line(PLAIN, pmx_count(points) < RESULTS_TO_TELL
                              ? "Too few results to tell a change from noise."
                              : "No change stands out from the noise.");
    if (pmx_text(reply, "path", NULL))
        print_line(PLAIN, "Wrote %s", pmx_text(reply, "path", ""));
}
