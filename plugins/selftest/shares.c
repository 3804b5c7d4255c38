/* Compares a profile with the times that the program measured itself. */
#include "plugins/selftest/checks.h"

#include <profmux/sdk/values.h>

#include <math.h>
#include <string.h>

#define SHARE_TOLERANCE 8.0 /* percentage points */
#define TIME_TOLERANCE 0.3

static const char *const names[] = KNOWN_NAMES;

static double total_time(const struct trial *trial)
{
    double total = 0;
    for (int i = 0; i < KNOWN_FUNCTIONS; i++)
        total += trial->times[i];
    return total;
}

/* Tools add to a name: "selftest_heavy()", "selftest_heavy (in known-shape)". */
static double share_of(const pmx_value *rows, const char *name)
{
    double percent = 0;
    PMX_EACH (row, rows)
        if (starts_with(pmx_text(row, "function", ""), name))
            percent += pmx_number(row, "percent", 0);
    return percent;
}

/* False for a backend that only accounts for the program as a whole, or under made-up names such
 * as "[user]". Samples that it could not name do not excuse it. */
static bool claims_functions(const pmx_value *rows)
{
    PMX_EACH (row, rows) {
        const char *name = pmx_text(row, "function", "");
        if (strstr(name, KNOWN_PROGRAM) ? pmx_number(row, "samples", 0) > 1
                                        : *name != '[' || strcasestr(name, "unknown"))
            return true;
    }
    return false;
}

static void judge_rows(struct selftest *test, const struct trial *trial, const pmx_value *rows)
{
    AUTO_BUF struct buf detail = {0};
    test->names_functions = true;
    bool close = true;
    for (int i = 0; i < KNOWN_FUNCTIONS; i++) {
        double found = share_of(rows, names[i]), truth = 100 * trial->times[i] / total_time(trial);
        close = close && found > 0 && fabs(found - truth) <= SHARE_TOLERANCE;
        buf_printf(&detail, "%s%s %.1f%% (true: %.1f%%)", i ? ", " : "", names[i], found, truth);
    }
    const pmx_value *top = pmx->value_next(rows, NULL);
    if (!close)
        buf_printf(&detail, "; %g points of error are allowed. The top row is %s", SHARE_TOLERANCE,
                   pmx_text(top, "function", "missing"));
    judge(test, "shares", close ? PASSED : FAILED, "%s.", detail.data);
}

static void judge_time(struct selftest *test, const struct trial *trial, const pmx_value *report)
{
    double found = pmx_number(report, "total_value", 0), truth = total_time(trial);
    if (!same(pmx_text(report, "metric", NULL), "cpu_time"))
        judge(test, "cpu_time", SKIPPED, "the backend's first metric is not cpu_time.");
    else
        judge(test, "cpu_time", fabs(found / truth - 1) <= TIME_TOLERANCE ? PASSED : FAILED,
              "%.3g s (true: %.3g s).", found, truth);
}

static bool has_metrics(const char *result_id)
{
    AUTO_RESULT pmx_result *result = pmx->result_open(result_id);
    struct pmx_metric metric = {.size = sizeof metric};
    return !result || pmx->get_metric(result, 1, &metric);
}

void check_shares(struct selftest *test, const struct trial *trial)
{
    const char *id = pmx_text(trial->reply, "result_id", "");
    AUTO_VALUE pmx_value *params = pmx_new_map(), *report = pmx_new_map();
    pmx_put_text(params, "result_id", id);
    pmx_put_number(params, "top_n", 100);
    if (has_metrics(id) && pmx->call("report_hotspots", params, report)) {
        AUTO_FREE char *failure = last_failure();
        judge(test, "shares", FAILED, "%s", failure);
        return;
    }
    const char *excuse =
        test->wrapper ? "the backend measures only programs of one language." : NULL;
    if (same(pmx_text(trial->reply, "mode", NULL), "mock"))
        excuse = "a mock's numbers are synthetic.";
    if (excuse) {
        judge(test, "shares", SKIPPED, "%s", excuse);
        judge(test, "cpu_time", SKIPPED, "%s", excuse);
        return;
    }
    const pmx_value *rows = pmx_get(report, "rows");
    if (same(pmx_text(report, "metric", NULL), "gpu_time"))
        judge(test, "shares", SKIPPED, "the backend measures a GPU, and the program uses none.");
    else if (same(pmx_text(report, "unit", NULL), "bytes"))
        judge(test, "shares", SKIPPED, "the backend measures memory, not time.");
    else if (!claims_functions(rows))
        judge(test, "shares", SKIPPED, "the backend reports no functions for this CPU program.");
    else
        judge_rows(test, trial, rows);
    judge_time(test, trial, report);
}
