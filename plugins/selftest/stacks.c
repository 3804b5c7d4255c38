/* The checks of a backend that samples functions: their callers, and a static program. */
#include "plugins/selftest/checks.h"

#include <profmux/sdk/file.h>
#include <profmux/sdk/rollup.h>
#include <profmux/sdk/values.h>

#include <string.h>

#define LEAST_PERCENT 70.0 /* of what is all but 100 */

/* Gives false after a verdict. */
static bool has_result(struct selftest *test, const struct trial *trial, const char *name)
{
    if (!trial->reply)
        judge(test, name, trial->refused ? SKIPPED : FAILED, "%s", trial->failure);
    return trial->reply;
}

/* The share of the first metric in stacks that have a frame which `matches`. */
static double percent_through(pmx_result *result, bool (*matches)(const struct pmx_frame *frame))
{
    AUTO_FREE bool *passes =
        xcalloc((size_t)pmx->result_count(result, PMX_STACKS) + 1, sizeof *passes);
    struct pmx_frame frame = {.size = sizeof frame};
    for (uint32_t id = 1, parent, frame_id; pmx->get_stack(result, id, &parent, &frame_id); id++)
        passes[id] =
            passes[parent] || (pmx->get_frame(result, frame_id, &frame) && matches(&frame));
    double through = 0, total = 0;
    struct pmx_sample sample = {.size = sizeof sample};
    for (uint32_t id = 1; pmx->get_sample(result, id, &sample); id++) {
        total += sample.metric == 1 ? sample.value : 0;
        if (sample.metric == 1 && passes[sample.stack])
            through += sample.value;
    }
    return total > 0 ? 100 * through / total : 0;
}

static bool is_known_caller(const struct pmx_frame *frame)
{
    return starts_with(frame->function, KNOWN_CALLER);
}

static bool is_static_code(const struct pmx_frame *frame)
{
    return strstr(frame->module, KNOWN_STATIC) || starts_with(frame->function, "selftest_");
}

void check_stacks(struct selftest *test)
{
    AUTO_TRIAL struct trial trial = {0};
    trial_prepare(test, &trial, "0.3", "0");
    pmx_put_flag(trial.params, "call_graph", true);
    trial_run(test, &trial);
    if (!has_result(test, &trial, "stacks"))
        return;
    AUTO_RESULT pmx_result *result = pmx->result_open(pmx_text(trial.reply, "result_id", ""));
    if (!result || !has_stacks(result)) {
        judge(test, "stacks", SKIPPED, "the backend gave no call stacks.");
        return;
    }
    double percent = percent_through(result, is_known_caller);
    judge(test, "stacks", percent >= LEAST_PERCENT ? PASSED : FAILED,
          "%.1f%% of the time is under " KNOWN_CALLER ", which calls all the work.", percent);
}

void check_static(struct selftest *test)
{
    if (!KNOWN_STATIC_RUNS) {
        judge(test, "static", SKIPPED, "there is no static program for this kind of CPU.");
        return;
    }
    AUTO_TRIAL struct trial trial = {0};
    AUTO_FREE char *program = beside_plugin("selftest/" KNOWN_STATIC);
    trial_prepare(test, &trial, "0", "0");
    pmx->value_put(trial.params, "command", NULL);
    pmx_put_text(pmx_list(trial.params, "command"), NULL, program);
    if (test->has_hotspots) /* which works by a preloaded library where it can */
        pmx_put_text(trial.params, "config", "hotspots");
    trial_run(test, &trial);
    if (!has_result(test, &trial, "static"))
        return;
    AUTO_RESULT pmx_result *result = pmx->result_open(pmx_text(trial.reply, "result_id", ""));
    double percent = result ? percent_through(result, is_static_code) : 0;
    judge(test, "static", percent >= LEAST_PERCENT ? PASSED : FAILED,
          "%.1f%% of the time of a static program was found in it.", percent);
}
