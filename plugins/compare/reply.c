#include "plugins/compare/reply.h"

#include "plugins/compare/caveats.h"
#include "plugins/compare/resources.h"
#include "plugins/compare/verdict.h"
#include <profmux/sdk/values.h>

#include <math.h>

#define LARGEST_CHANGES 5

static void put_interval(pmx_value *map, const char *low, const char *high,
                         struct interval interval)
{
    if (isnan(interval.low))
        return;
    pmx_put_number(map, low, 100 * interval.low);
    pmx_put_number(map, high, 100 * interval.high);
}

static void put_finding(pmx_value *row, const struct finding *finding)
{
    pmx_put_number(row, "baseline_value", finding->value[BASELINE]);
    pmx_put_number(row, "candidate_value", finding->value[CANDIDATE]);
    pmx_put_number(row, "delta", finding->value[CANDIDATE] - finding->value[BASELINE]);
    pmx_put_number(row, "delta_pct", 100 * relative_change(finding->value));
    put_interval(row, "ci_low_pct", "ci_high_pct", finding->interval);
    pmx_put_text(row, "classification", change_name(finding->change));
    pmx_put_flag(row, "certain", finding->certain);
}

static void add_row(const struct comparison *comparison, const struct finding *finding,
                    pmx_value *rows)
{
    pmx_value *row = pmx_map(rows, NULL);
    pmx_put_text(row, "function", matching_name(comparison->matching, finding->function));
    pmx_put_text(row, "module", matching_module(comparison->matching, finding->function));
    put_finding(row, finding);
}

/* Only changes that the data supports, so that noise never leads a reply. */
static void put_largest_changes(const struct comparison *comparison, pmx_value *reply)
{
    const struct judgement *judgement = comparison->judgement;
    const struct finding *largest[LARGEST_CHANGES + 1];
    size_t count = 0;
    for (uint32_t i = 0; i < judgement->function_count; i++) {
        const struct finding *finding = &judgement->functions[i];
        if (finding->change == UNCHANGED || !finding->certain)
            continue;
        double size = fabs(effect_on_total(comparison, finding));
        size_t place = count;
        for (; place && fabs(effect_on_total(comparison, largest[place - 1])) < size; place--)
            largest[place] = largest[place - 1];
        largest[place] = finding;
        count += count < LARGEST_CHANGES;
    }
    pmx_value *rows = pmx_list(reply, "largest_changes");
    for (size_t i = 0; i < count; i++)
        add_row(comparison, largest[i], rows);
}

/* `compare` lists them only where its gate has one. */
static void put_resources(const struct comparison *comparison, pmx_value *reply)
{
    if (!comparison->is_experiment && !(comparison->gate & (GATE_WALL_TIME | GATE_PEAK_MEMORY)))
        return;
    pmx_value *rows = pmx_list(reply, "resources");
    for (enum resource resource = WALL_TIME; resource <= PEAK_MEMORY; resource++) {
        if (!evidence_has_resource(&comparison->evidence, resource))
            continue;
        bool is_total = same(resource_name(resource), comparison->metric.name);
        struct finding finding =
            is_total ? comparison->judgement->total : comparison->judgement->resources[resource];
        if (finding.change == UNCHANGED && (finding.may_be_worse || finding.may_be_better))
            finding.change = INCONCLUSIVE;
        pmx_value *row = pmx_map(rows, NULL);
        pmx_put_text(row, "name", resource_name(resource));
        pmx_put_text(row, "unit", resource_unit(resource));
        put_finding(row, &finding);
    }
}

static void put_rows(const struct comparison *comparison, pmx_value *reply, double offset,
                     double limit)
{
    const struct judgement *judgement = comparison->judgement;
    uint32_t count = judgement->function_count;
    uint32_t end = (uint32_t)fmin(offset + limit, count);
    pmx_value *rows = pmx->value_put(reply, "rows", pmx_new_list());
    for (uint32_t i = (uint32_t)fmin(offset, count); i < end; i++)
        add_row(comparison, &judgement->functions[i], rows);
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
    put_resources(comparison, reply);
    put_largest_changes(comparison, reply);
    pmx_value *verdict = pmx_map(reply, "verdict");
    put_verdict(comparison, verdict);
    add_caveats(comparison, reply);

    if (pmx_get(params, "format") || pmx_get(params, "output")) {
        int status = write_report(comparison, reply);
        if (status)
            return status;
    }
    put_rows(comparison, reply, pmx_number(params, "offset", 0),
             pmx_number(params, "top_n", INFINITY));

    bool gated = pmx_flag(params, "fail_on_regression") || pmx_flag(params, "fail_on_inconclusive");
    if (pmx_flag(verdict, "passed") || !gated)
        return PMX_OK;
    return pmx->fail(PMX_REGRESSION,
                     pmx_get(verdict, "function")
                         ? "`report_source` shows the costly lines of that function."
                         : "Without the fail_on flags, the reply has every row and note.",
                     "%s", pmx_text(verdict, "reason", ""));
}
