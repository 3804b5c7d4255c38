/* A backend for testing the core. Macros spoil its table, and its options make it misbehave. */
#include <profmux/value.h>

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifndef NAME
#define NAME "probe"
#endif
#ifndef MAJOR
#define MAJOR PMX_ABI_MAJOR
#endif
#ifndef MINOR
#define MINOR PMX_ABI_MINOR
#endif
#ifndef SIZE
#define SIZE sizeof(struct pmx_plugin)
#endif
#ifndef MANIFEST
#define MANIFEST                                                                                   \
    "{\"settings\": [{\"name\": \"depth\", \"type\": \"integer\", \"default\": 3}],"               \
    " \"options\": [{\"name\": \"fault\"}, {\"name\": \"tool\"},"                                  \
    "   {\"name\": \"hot\", \"type\": \"number\", \"default\": 3}],"                               \
    " \"operations\": [{\"name\": \"probe_depth\", \"command\": \"depth\"}]}"
#endif

#ifdef ON_LOAD
__attribute__((constructor)) static void on_load(void)
{
    ON_LOAD;
}
#endif

static void add(pmx_result *result, const char *function, double seconds)
{
    struct pmx_metric metric = {.size = sizeof metric, .name = "cpu_time", .unit = "seconds"};
    struct pmx_frame frame = {.size = sizeof frame, .function = function, .module = "/opt/app"};
    struct pmx_sample sample = {.size = sizeof sample, .value = seconds};
    sample.metric = pmx->add_metric(result, &metric);
    sample.stack = pmx->add_stack(result, 0, pmx->add_frame(result, &frame));
    pmx->add_sample(result, &sample);
}

static pmx_process *start(const char *tool, pmx_result *result)
{
    if (!tool)
        return pmx->program_start(result, NULL);
    const char *const *stub = pmx->program_stub(result, NULL);
    return stub ? pmx->tool_start((const char *[]){tool, stub[0], stub[1], NULL}, NULL) : NULL;
}

static void misbehave(const char *fault, pmx_process *process, pmx_result *result)
{
    while (*fault && access("started", F_OK) && !pmx->process_wait(process, -1, -1))
        continue;
    if (!strcmp(fault, "crash"))
        raise(SIGILL);
    if (!strcmp(fault, "exit"))
        _exit(0);
    if (!strcmp(fault, "misuse"))
        pmx->add_stack(result, 77, 78);
    if (!strcmp(fault, "chatter"))
        puts("chatter");
    for (uint32_t line = 0; !strcmp(fault, "swell") && line < 50000000; line++)
        pmx->add_frame(result, &(struct pmx_frame){.size = sizeof(struct pmx_frame), .line = line});
    while (!strcmp(fault, "hang") || !strcmp(fault, "swell"))
        pause();
}

static int collect(const pmx_value *params, pmx_result *result)
{
    const pmx_value *options = pmx_get(params, "options");
    const char *fault = pmx_text(options, "fault", "");
    if (strcmp(fault, "blind")) {
        add(result, "hot", pmx_number(options, "hot", 0));
        add(result, "cold", 1);
    }
    pmx_put_number(pmx_map(pmx->result_info(result), "metrics"), "lost_samples", 2);
    if (!pmx_get(params, "command"))
        return PMX_OK;
    pmx_process *process = start(pmx_text(options, "tool", NULL), result);
    if (!process)
        return pmx->status();
    misbehave(fault, process, result);
    return strcmp(fault, "silent") ? pmx->process_finish(process, NULL) : PMX_IO;
}

/* Slowly, so that requests overlap. */
static int report_raw(const pmx_value *params, pmx_result *result, const char *path,
                      pmx_value *command)
{
    (void)result;
    const char *word = pmx->value_text(pmx->value_next(pmx_get(params, "extra_args"), NULL));
    FILE *file = word ? fopen(path, "we") : NULL;
    if (!file)
        return pmx->fail(PMX_UNAVAILABLE, "Give extra_args.", "there is nothing to report");
    pmx_put_text(command, NULL, word);
    usleep(50000);
    fputs(word, file);
    fclose(file);
    return PMX_OK;
}

static int operate(const char *operation, const pmx_value *params, pmx_value *reply)
{
    (void)operation;
    (void)params;
    pmx_put_copy(reply, "depth", pmx_get(pmx->settings(NAME), "depth"));
    return PMX_OK;
}

static const struct {
    struct pmx_plugin table;
    char future[64];
} probe = {{SIZE, MAJOR, MINOR, PMX_BACKEND, 0, NAME, "1", MANIFEST, .collect = collect,
            .report_raw = report_raw, .operate = operate},
           "what a later version may add"};

PMX_PLUGIN(probe.table)
