#include "plugins/compare/operations.h"

#include "plugins/compare/reply.h"
#include <profmux/sdk/selection.h>
#include <profmux/sdk/values.h>

int compare_results(pmx_result *baseline, pmx_result *candidate, const pmx_value *params,
                    pmx_value *reply)
{
    AUTO_FREE char *baseline_failure = failure_of(pmx->result_info(baseline));
    AUTO_FREE char *candidate_failure = failure_of(pmx->result_info(candidate));
    struct comparison comparison = {.params = params,
                                    .result = {baseline, candidate},
                                    .failure = {baseline_failure, candidate_failure}};
    int status = comparison_read(&comparison);
    if (!status) {
        comparison_judge(&comparison, 1, same(pmx_text(params, "method", ""), "threshold"));
        status = reply_with_comparison(&comparison, reply);
    }
    comparison_free(&comparison);
    return status;
}

static pmx_result *open_side(const pmx_value *params, const char *key, pmx_value *reply)
{
    const char *name = pmx_text(params, key, "");
    pmx_result *result = pmx->result_open(name);
    if (result)
        pmx_put_text(reply, key, pmx_text(pmx->result_info(result), "result_id", name));
    return result;
}

int op_compare(const pmx_value *params, pmx_value *reply)
{
    AUTO_RESULT pmx_result *baseline = open_side(params, "baseline_id", reply);
    AUTO_RESULT pmx_result *candidate = baseline ? open_side(params, "candidate_id", reply) : NULL;
    if (!candidate)
        return pmx->status();
    if (select_samples(baseline, params))
        return fail_for_side(BASELINE);
    if (select_samples(candidate, params))
        return fail_for_side(CANDIDATE);
    return compare_results(baseline, candidate, params, reply);
}
