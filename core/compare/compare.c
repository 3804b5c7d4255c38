#include "core/compare/compare.h"

#include "core/compare/reply.h"
#include "support/values.h"

int op_compare(const pmx_value *params, pmx_value *reply)
{
    const char *baseline_name = pmx_text(params, "baseline_id", "");
    const char *candidate_name = pmx_text(params, "candidate_id", "");
    AUTO_RESULT pmx_result *baseline = pmx->result_open(baseline_name);
    AUTO_RESULT pmx_result *candidate = baseline ? pmx->result_open(candidate_name) : NULL;
    if (!candidate)
        return pmx->status();

    const pmx_value *before = pmx->result_info(baseline), *after = pmx->result_info(candidate);
    pmx_put_text(reply, "baseline_id", pmx_text(before, "result_id", baseline_name));
    pmx_put_text(reply, "candidate_id", pmx_text(after, "result_id", candidate_name));
    AUTO_FREE char *baseline_failure = failure_of(before);
    AUTO_FREE char *candidate_failure = failure_of(after);
    struct comparison comparison = {.params = params,
                                    .result = {baseline, candidate},
                                    .flaw = {baseline_failure, candidate_failure}};
    int status = comparison_read(&comparison);
    if (!status) {
        comparison_judge(&comparison, 1, same(pmx_text(params, "method", ""), "threshold"));
        status = reply_with_comparison(&comparison, reply);
    }
    comparison_free(&comparison);
    return status;
}
