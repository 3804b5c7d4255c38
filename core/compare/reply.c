#include "core/compare/reply.h"

#include "core/compare/verdict.h"
#include "core/notes.h"
#include "support/values.h"

#include <math.h>

static void put_interval(pmx_value *map, const char *low, const char *high,
                         struct interval interval)
{
    if (isnan(interval.low))
        return;
    pmx_put_number(map, low, 100 * interval.low);
    pmx_put_number(map, high, 100 * interval.high);
}

void put_finding(pmx_value *row, const struct finding *finding)
{
    pmx_put_number(row, "baseline_value", finding->value[BASELINE]);
    pmx_put_number(row, "candidate_value", finding->value[CANDIDATE]);
    pmx_put_number(row, "delta", finding->value[CANDIDATE] - finding->value[BASELINE]);
    pmx_put_number(row, "delta_pct", 100 * relative_change(finding->value));
    put_interval(row, "ci_low_pct", "ci_high_pct", finding->interval);
    pmx_put_text(row, "classification", change_name(finding->change));
}

static void put_rows(const struct comparison *comparison, pmx_value *reply, double offset,
                     double limit)
{
    const struct judgement *judgement = comparison->judgement;
    uint32_t count = judgement->function_count;
    uint32_t end = (uint32_t)fmin(offset + limit, count);
    pmx_value *rows = pmx->value_put(reply, "rows", pmx_new_list());
    for (uint32_t i = (uint32_t)fmin(offset, count); i < end; i++) {
        const struct finding *finding = &judgement->functions[i];
        pmx_value *row = pmx_map(rows, NULL);
        pmx_put_text(row, "function", matching_name(comparison->matching, finding->function));
        pmx_put_text(row, "module", matching_module(comparison->matching, finding->function));
        put_finding(row, finding);
    }
    pmx_put_number(reply, "row_count_total", count);
    pmx_put_flag(reply, "truncated", end < count);
}

static void put_totals(const struct comparison *comparison, pmx_value *reply)
{
    const struct finding *total = &comparison->judgement->total;
    pmx_put_text(reply, "metric", comparison->metric.name);
    pmx_put_text(reply, "unit", comparison->metric.unit);
    pmx_put_number(reply, "total_baseline", total->value[BASELINE]);
    pmx_put_number(reply, "total_candidate", total->value[CANDIDATE]);
    pmx_put_number(reply, "total_delta_pct", 100 * relative_change(total->value));
    put_interval(reply, "total_ci_low_pct", "total_ci_high_pct", total->interval);
    if (comparison->evidence.by_shares)
        pmx_put_number(reply, "candidate_scale", evidence_scale(&comparison->evidence));
}

static void note_method(const struct comparison *comparison, pmx_value *reply)
{
    const struct evidence *evidence = &comparison->evidence;
    uint32_t runs[SIDES] = {evidence->side[BASELINE].runs, evidence->side[CANDIDATE].runs};
    switch (comparison->judgement->method) {
    case PLAIN_RULE:
        if (comparison->synthetic)
            add_line(reply, "notes", "Mock results are judged by the plain threshold rule.");
        else if (!comparison->rules.plain)
            add_line(reply, "notes",
                     "There are no sample counts, so the plain threshold rule was used. "
                     "One run cannot show run-to-run noise.");
        break;
    case SAMPLING_ERROR:
        add_line(reply, "notes",
                 "A function counts only beyond its sampling error. One run cannot show "
                 "run-to-run noise: for that, use ab, or collect with repeat.");
        break;
    case REPEATED_RUNS:
        add_line(reply, "notes",
                 "Judged by sampling error and the run-to-run noise of %u and %u runs. A change "
                 "in the machine between the two results looks like one in the program; ab "
                 "avoids that.",
                 runs[BASELINE], runs[CANDIDATE]);
        break;
    case PAIRED_RUNS:
        add_line(reply, "notes", "Judged by the run-to-run noise of %u interleaved pairs of runs.",
                 runs[BASELINE]);
        break;
    }
    if (evidence->adds_up && (runs[BASELINE] > 1 || runs[CANDIDATE] > 1))
        add_line(reply, "notes", "Values are averages for one run.");

    double plain = relative_change(
        (double[]){evidence_value(evidence, BASELINE, 0), evidence_value(evidence, CANDIDATE, 0)});
    double shown = relative_change(comparison->judgement->total.value);
    if (isfinite(plain) && fabs(plain - shown) > fmax(comparison->rules.threshold, 0.01))
        add_line(reply, "notes",
                 "Outlying runs were set aside. With them the total changes by %+.1f%%: either "
                 "the machine was disturbed, or a program is slow only now and then.",
                 100 * plain);
}

static void note_differences(const struct comparison *comparison, pmx_value *reply)
{
    static const char *const compared[][2] = {
        {"backend", "backends"}, {"analysis", "configs"}, {"rank_count", "numbers of ranks"}};
    const pmx_value *facts[SIDES] = {pmx->result_info(comparison->result[BASELINE]),
                                     pmx->result_info(comparison->result[CANDIDATE])};
    for (size_t i = 0; i < COUNT_OF(compared); i++) {
        const pmx_value *a = pmx_get(facts[BASELINE], compared[i][0]);
        const pmx_value *b = pmx_get(facts[CANDIDATE], compared[i][0]);
        if (pmx->value_type(a) == PMX_NULL || pmx->value_type(b) == PMX_NULL)
            continue;
        AUTO_BUF struct buf before = {0};
        AUTO_BUF struct buf after = {0};
        buf_json(&before, a);
        buf_json(&after, b);
        if (!same(before.data, after.data))
            add_line(reply, "notes",
                     "The %s differ (%s and %s), which alone can change the numbers.",
                     compared[i][1], before.data, after.data);
    }
    if (!comparison->other_cpu)
        return;
    add_line(reply, "notes", "The CPU models differ (%s and %s). %s",
             pmx_text(facts[BASELINE], "cpu_model", ""),
             pmx_text(facts[CANDIDATE], "cpu_model", ""),
             comparison->evidence.by_shares
                 ? "The totals were not judged, only shares: the candidate's rows are scaled to "
                   "the baseline's total. A share also grows when other functions get faster."
                 : "The plain threshold rule does not allow for that.");
}

static int write_report(const struct comparison *comparison, pmx_value *reply)
{
    put_rows(comparison, reply, 0, INFINITY);
    struct pmx_document document = {.size = sizeof document,
                                    .format = pmx_text(comparison->params, "format", NULL),
                                    .params = comparison->params,
                                    .result = comparison->result[CANDIDATE],
                                    .baseline = comparison->result[BASELINE],
                                    .comparison = reply};
    AUTO_VALUE pmx_value *written = pmx_new_map();
    int status = pmx->render(&document, written);
    pmx_put_copy(reply, "path", pmx_get(written, "path"));
    pmx_put_copy(reply, "bytes", pmx_get(written, "bytes"));
    return status;
}

int reply_with_comparison(const struct comparison *comparison, pmx_value *reply)
{
    const pmx_value *params = comparison->params;
    put_totals(comparison, reply);
    pmx_value *verdict = pmx_map(reply, "verdict");
    put_verdict(comparison, verdict);
    pmx_list(reply, "notes");
    for (enum side side = BASELINE; side < SIDES; side++) {
        AUTO_FREE char *prefix = xasprintf("%s: ", side_names[side]);
        add_result_notes(reply, comparison->result[side], prefix);
    }
    note_differences(comparison, reply);
    note_method(comparison, reply);

    if (pmx_get(params, "format") || pmx_get(params, "output")) {
        int status = write_report(comparison, reply);
        if (status)
            return status;
    }
    put_rows(comparison, reply, pmx_number(params, "offset", 0),
             pmx_number(params, "top_n", INFINITY));

    if (pmx_flag(verdict, "passed") || !pmx_flag(params, "fail_on_regression"))
        return PMX_OK;
    return pmx->fail(PMX_REGRESSION,
                     pmx_get(verdict, "function")
                         ? "report_source shows the costly lines of that function."
                         : "Without fail_on_regression, the reply has every row and note.",
                     "%s", pmx_text(verdict, "reason", ""));
}
