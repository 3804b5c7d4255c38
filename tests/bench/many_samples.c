/* A mock backend that makes a long run of many threads: `frequency_hz` thousands of samples, each
 * at a random time in ten minutes, on one of 100,000 stacks of 5,000 functions. */
#include <profmux/value.h>

#include <stdio.h>
#include <stdlib.h>

enum { FUNCTIONS = 5000, STACKS = 100000, THREADS = 64, RUN_SEC = 600 };

static uint32_t below(uint32_t limit)
{
    return (uint32_t)random() % limit;
}

static int collect(const pmx_value *params, pmx_result *result)
{
    char name[32];
    for (uint32_t i = 0; i < FUNCTIONS; i++) {
        snprintf(name, sizeof name, "function_%u", i);
        pmx->add_frame(result,
                       &(struct pmx_frame){sizeof(struct pmx_frame), .function = name,
                                           .module = i % 2 ? "/lib/libc.so.6" : "/opt/app"});
    }
    uint32_t stacks = pmx->add_stack(result, 0, 1);
    while (pmx->result_count(result, PMX_STACKS) < STACKS) {
        pmx->add_stack(result, 1 + below(stacks), 1 + below(FUNCTIONS));
        stacks = pmx->result_count(result, PMX_STACKS);
    }
    for (uint32_t tid = 1; tid <= THREADS; tid++)
        pmx->add_labels(result,
                        &(struct pmx_labels){sizeof(struct pmx_labels), .pid = 1, .tid = tid});
    struct pmx_metric metric = {.size = sizeof metric, .name = "cpu_time", .unit = "seconds"};
    struct pmx_sample sample = {sizeof sample, .metric = pmx->add_metric(result, &metric),
                                .value = 0.001, .count = 1};
    for (int left = 1000 * (int)pmx_number(params, "frequency_hz", 0); left > 0; left--) {
        sample.stack = 1 + below(stacks);
        sample.labels = 1 + below(THREADS);
        sample.from_sec = sample.to_sec = (1 + below(1000 * RUN_SEC)) / 1000.0;
        pmx->add_sample(result, &sample);
    }
    return PMX_OK;
}

static const struct pmx_plugin plugin = {PMX_PLUGIN_HEAD, .kind = PMX_BACKEND,
                                         .name = "many_samples", .manifest = "{\"mode\": \"mock\"}",
                                         .collect = collect};
PMX_PLUGIN(plugin)
