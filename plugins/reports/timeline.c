/* How a run changes over time. */
#include "plugins/reports/phases.h"
#include "plugins/reports/reports.h"
#include <profmux/sdk/intern.h>
#include <profmux/sdk/notes.h>
#include <profmux/sdk/values.h>

#include <math.h>

#define NOTABLE_SHARE 0.01

/* What the result's slices of the view's metric cover. */
struct coverage {
    double slice_sec; /* 0 if there is none */
    double last_from_sec;
    double value;
};

struct function_in_period {
    struct period_and_row {
        uint32_t period, row;
    } key;
    double value;
};

struct period_total {
    double value, top_value;
    uint32_t top_row;
};

static struct coverage coverage_of(const struct view *view)
{
    struct coverage coverage = {0};
    struct pmx_sample slice = {.size = sizeof slice};
    for (uint32_t id = 1; pmx->get_slice(view->result, id, &slice); id++) {
        coverage.slice_sec = slice.to_sec - slice.from_sec;
        coverage.last_from_sec = fmax(coverage.last_from_sec, slice.from_sec);
        coverage.value += slice.metric == view->metric ? slice.value : 0;
    }
    return coverage;
}

/* The run's own end, where it is known, so that a wait at the end shows. Repeats overlap. */
static struct period period_of_run(const struct view *view, const struct coverage *coverage)
{
    const pmx_value *facts = pmx->result_info(view->result), *runs = pmx_get(facts, "runs");
    double elapsed = pmx_count(runs) > 1 ? 0 : pmx_number(facts, "elapsed_sec", 0);
    PMX_EACH (run, runs)
        elapsed = fmax(elapsed, pmx_number(run, "elapsed_sec", 0));
    double end =
        elapsed > coverage->last_from_sec ? elapsed : coverage->last_from_sec + coverage->slice_sec;
    const pmx_value *selection = pmx_get(facts, "selection");
    return (struct period){pmx_number(selection, "from_sec", 0),
                           fmin(pmx_number(selection, "to_sec", end), end)};
}

static size_t first_ending_after(const struct period *periods, size_t count, double sec)
{
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (periods[middle].to_sec <= sec)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* A slice is shared among the periods that it overlaps. Yours to free. */
static struct period_total *add_up(const struct view *view, const struct period *periods,
                                   size_t count)
{
    struct period_total *totals = xcalloc(count, sizeof *totals);
    struct records functions = RECORDS(struct function_in_period, sizeof(struct period_and_row));
    struct pmx_sample slice = {.size = sizeof slice};
    for (uint32_t id = 1; pmx->get_slice(view->result, id, &slice); id++) {
        if (slice.metric != view->metric)
            continue;
        uint32_t row = rollup_row_of_sample(view->rollup, &slice);
        double from = fmax(slice.from_sec, periods[0].from_sec);
        double to = fmin(slice.to_sec, periods[count - 1].to_sec);
        for (size_t i = first_ending_after(periods, count, from);
             i < count && periods[i].from_sec < to && from < to; i++) {
            double overlap = fmin(to, periods[i].to_sec) - fmax(from, periods[i].from_sec);
            double value = slice.value * overlap / (to - from);
            totals[i].value += value;
            struct period_and_row key = {(uint32_t)i, row};
            struct function_in_period *sum =
                records_at(&functions, records_intern(&functions, &key));
            sum->value += value;
            if (row && sum->value > totals[i].top_value) {
                totals[i].top_value = sum->value;
                totals[i].top_row = row;
            }
        }
    }
    records_free(&functions);
    return totals;
}

static void put_periods(const struct view *view, const struct period *periods, size_t count,
                        pmx_value *list)
{
    AUTO_FREE struct period_total *totals = add_up(view, periods, count);
    for (size_t i = 0; i < count; i++) {
        pmx_value *map = pmx_map(list, NULL);
        uint32_t top = totals[i].top_row;
        pmx_put_number(map, "from_sec", periods[i].from_sec);
        pmx_put_number(map, "to_sec", periods[i].to_sec);
        pmx_put_number(map, "value", totals[i].value);
        pmx_put_text(map, "top_function", top ? rollup_frame(view->rollup, top).function : NULL);
        if (top)
            pmx_put_number(map, "top_percent",
                           round(1e3 * totals[i].top_value / totals[i].value) / 10);
    }
}

static void put_slices(const struct view *view, struct period whole, size_t count, pmx_value *list)
{
    AUTO_FREE struct period *slices = xcalloc(count, sizeof *slices);
    double width = (whole.to_sec - whole.from_sec) / (double)count;
    for (size_t i = 0; i < count; i++)
        slices[i] = (struct period){whole.from_sec + (double)i * width,
                                    whole.from_sec + (double)(i + 1) * width};
    slices[count - 1].to_sec = whole.to_sec;
    put_periods(view, slices, count, list);
}

static int check_coverage(const struct view *view, const struct coverage *coverage)
{
    if (view->about.aggregate != PMX_SUM)
        return pmx->fail(PMX_INVALID_ARGUMENT, "Choose a `metric` such as a time or a count.",
                         "%s does not add up over time", view->about.name);
    if (coverage->slice_sec > 0)
        return PMX_OK;
    if (!pmx->result_count(view->result, PMX_SAMPLES))
        return pmx->fail(PMX_INVALID_ARGUMENT, "Run the program for longer, or with `config=wall`.",
                         "the result has no samples");
    return pmx->fail(PMX_INVALID_ARGUMENT,
                     "Collect it again with a backend that samples, such as native.",
                     "the result does not say when its samples were taken");
}

int report_timeline(const pmx_value *params, pmx_value *reply)
{
    AUTO_RESULT pmx_result *result = open_selected(params);
    AUTO_VIEW struct view view = {0};
    if (!result || view_open(&view, result, BY_FUNCTION, params, reply))
        return pmx->status();
    struct coverage coverage = coverage_of(&view);
    if (check_coverage(&view, &coverage))
        return pmx->status();
    struct period whole = period_of_run(&view, &coverage);
    if (!(whole.from_sec >= 0 && whole.from_sec < whole.to_sec))
        return pmx->fail(PMX_INVALID_ARGUMENT, "Leave `from_sec` and `to_sec` out.",
                         "the run has no time between %g and %g s", whole.from_sec, whole.to_sec);
    add_report_notes(reply, result);

    double slices = pmx_number(params, "slices", 1);
    put_slices(&view, whole, (size_t)slices, pmx_list(reply, "slices"));
    size_t count;
    AUTO_FREE struct period *phases = find_phases(&view, whole, coverage.slice_sec, &count);
    put_periods(&view, phases, count, pmx_list(reply, "phases"));

    if (slices * coverage.slice_sec > whole.to_sec - whole.from_sec)
        add_line(reply, "notes",
                 "The result keeps time in steps of %.3g s, so narrower slices show no more.",
                 coverage.slice_sec);
    if (view.total - coverage.value > NOTABLE_SHARE * view.total)
        add_line(reply, "notes", "%.0f%% of the total has no time, and is left out.",
                 view_percent(&view, view.total - coverage.value));
    if (pmx_count(pmx_get(pmx->result_info(result), "runs")) > 1)
        add_line(reply, "notes", "Each run's time counts from its own start.");
    return PMX_OK;
}
