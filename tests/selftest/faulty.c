/* A stranger's backend, with the fault that the variable FAULT names. It measures nothing: it
 * reports the shape that the self-test's program is known to have. */
#include <profmux/value.h>

#include <stdlib.h>
#include <string.h>

static int has(const char *fault)
{
    return getenv("FAULT") && !strcmp(getenv("FAULT"), fault);
}

static void add(pmx_result *result, const char *function, double seconds)
{
    struct pmx_metric metric = {.size = sizeof metric, .name = "cpu_time", .unit = "seconds"};
    struct pmx_frame frame = {.size = sizeof frame, .function = function};
    struct pmx_sample sample = {.size = sizeof sample, .count = 100};
    metric.name = has("gpu") ? "gpu_time" : metric.name;
    frame.function = has("unnamed") ? "[unknown]" : function;
    sample.metric = pmx->add_metric(result, &metric);
    struct pmx_frame caller = {.size = sizeof caller,
                               .function = has("stacks") ? "selftest_other" : "selftest_run"};
    if (!has("total")) {
        uint32_t above = pmx->add_stack(result, 0, pmx->add_frame(result, &caller));
        sample.stack = pmx->add_stack(result, above, pmx->add_frame(result, &frame));
    }
    sample.value = has("units") ? seconds * 1000 : seconds;
    pmx->add_sample(result, &sample);
}

/* As a careless backend would: by its own launch, through a shell, in a session of its own. */
static int launch_carelessly(const pmx_value *params)
{
    const char *argv[64] = {"/bin/sh", "-c", "setsid $0 $@ >/dev/null 2>&1 & wait"};
    int count = 3;
    PMX_EACH (word, pmx_get(params, "command"))
        argv[count++] = pmx->value_text(word);
    pmx_process *tool = pmx->tool_start(argv, NULL);
    return tool ? pmx->process_finish(tool, NULL) : pmx->status();
}

static int collect(const pmx_value *params, pmx_result *result)
{
    if (has("refusal"))
        return pmx->fail(PMX_BACKEND_FAILED, "Load the driver.", "The driver is missing");
    if (!has("empty")) {
        add(result, "selftest_heavy", has("shares") ? 0.3 : 0.6);
        add(result, "selftest_medium", has("shares") ? 0.6 : 0.3);
        add(result, "selftest_light", 0.1);
    }
    if (has("idle"))
        return PMX_OK;
    if (has("shell"))
        return launch_carelessly(params);
    pmx_process *program = pmx->program_start(result, NULL);
    return program ? pmx->process_finish(program, NULL) : pmx->status();
}

static const struct pmx_plugin plugin = {PMX_PLUGIN_HEAD, .kind = PMX_BACKEND, .name = "faulty",
                                         .version = "1", .collect = collect};
PMX_PLUGIN(plugin)
