/* A mock backend that fills a store quickly. `profmux generate COUNT FUNCTIONS` stores COUNT ranks
 * of one job in the group "ranks-COUNT", each with so many functions. */
#include <profmux/value.h>

#include <stdio.h>
#include <stdlib.h>

static int collect(const pmx_value *params, pmx_result *result)
{
    struct pmx_metric metric = {.size = sizeof metric, .name = "cpu_time", .unit = "seconds"};
    struct pmx_frame frame = {.size = sizeof frame, .function = "main", .module = "/opt/app"};
    struct pmx_sample sample = {.size = sizeof sample, .metric = pmx->add_metric(result, &metric)};
    uint32_t root = pmx->add_stack(result, 0, pmx->add_frame(result, &frame));
    char name[32];
    for (int i = 0; i < pmx_number(params, "frequency_hz", 0); i++) {
        snprintf(name, sizeof name, "function_%d", i);
        frame.function = name;
        sample.stack = pmx->add_stack(result, root, pmx->add_frame(result, &frame));
        sample.count = 1 + (uint64_t)random() % 100;
        sample.value = (double)sample.count / 1000;
        pmx->add_sample(result, &sample);
    }
    return PMX_OK;
}

static int generate(const char *operation, const pmx_value *params, pmx_value *reply)
{
    (void)operation;
    int count = (int)pmx_number(params, "count", 0), status = PMX_OK;
    char text[32];
    pmx_value *request = pmx_new_map();
    pmx_put_text(request, "backend", "generate");
    pmx_put_text(pmx_list(request, "command"), NULL, "./app");
    pmx_put_copy(request, "frequency_hz", pmx_get(params, "functions"));
    snprintf(text, sizeof text, "ranks-%d", count);
    pmx_put_text(request, "group", text);
    setenv("PMI_SIZE", text + sizeof "ranks", 1);
    for (int rank = 0; rank < count && !status; rank++) {
        snprintf(text, sizeof text, "%d", rank);
        setenv("PMI_RANK", text, 1);
        status = pmx->call("collect", request, reply);
    }
    pmx->value_free(request);
    return status;
}

static const struct pmx_plugin plugin = {
    PMX_PLUGIN_HEAD,
    .kind = PMX_BACKEND,
    .name = "generate",
    .manifest = "{\"mode\": \"mock\", \"operations\": [{\"name\": \"generate\", \"params\": ["
                "{\"name\": \"count\", \"type\": \"integer\", \"positional\": true},"
                "{\"name\": \"functions\", \"type\": \"integer\", \"positional\": true}]}]}",
    .collect = collect,
    .operate = generate,
};

PMX_PLUGIN(plugin)
