/* An example backend. It measures how a program's CPU time divides between user code and the
 * kernel, by reading /proc while the program runs. SPDX-License-Identifier: MIT
 *
 *     cc -shared -fPIC $(pkg-config --cflags profmux-plugin) backend.c -o example-backend.so
 *     PROFMUX_PLUGIN_PATH=$PWD profmux --backend example-backend profile -- PROGRAM
 *
 * A backend only fills a profile. Storing it, hotspots, compare and export are the core's work. */
#include <profmux/value.h>

#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* The keys of [backend.example-backend] in profmux.ini. The core checks their values. */
static const char manifest[] =
    "{\"summary\": \"User and kernel time, from /proc\","
    " \"settings\": [{\"name\": \"interval_ms\", \"type\": \"integer\", \"default\": 10,"
    "                 \"minimum\": 1, \"help\": \"Time between readings.\"}]}";

/* Declining a request lets the core try the next configured backend. */
static int accepts(const char *operation, const pmx_value *params)
{
    (void)operation;
    if (!pmx_get(params, "command") || strcmp(pmx_text(params, "config", "tbp"), "tbp") != 0)
        return pmx->fail(PMX_UNAVAILABLE, "Name a program after --, or use another backend.",
                         "example-backend only measures the CPU time of a program it launches");
    return PMX_OK;
}

static int check(pmx_value *reply)
{
    pmx_put_text(pmx_list(reply, "available_analyses"), NULL, "tbp");
    return PMX_OK;
}

/* The clock ticks of a process and its finished children: in user code, and in the kernel. */
static void read_ticks(int pid, unsigned long ticks[2])
{
    char path[64], line[1024];
    unsigned long own[2], children[2];
    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    const char *fields = fgets(line, sizeof line, file) ? strrchr(line, ')') : NULL;
    if (fields && sscanf(fields, ") %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %lu %lu %lu %lu",
                         &own[0], &own[1], &children[0], &children[1]) == 4) {
        ticks[0] = own[0] + children[0];
        ticks[1] = own[1] + children[1];
    }
    fclose(file);
}

/* A sample is a stack of frames and a value. Here each stack has one frame. */
static void add_time(pmx_result *result, const char *function, unsigned long ticks)
{
    struct pmx_metric metric = {.size = sizeof metric, .name = "cpu_time", .unit = "seconds"};
    struct pmx_frame frame = {.size = sizeof frame, .function = function};
    struct pmx_sample sample = {.size = sizeof sample, .count = ticks};
    sample.metric = pmx->add_metric(result, &metric);
    sample.stack = pmx->add_stack(result, 0, pmx->add_frame(result, &frame));
    sample.value = (double)ticks / (double)sysconf(_SC_CLK_TCK);
    pmx->add_sample(result, &sample);
}

/* This runs in a worker of its own. The core sees to the program's environment, its time-out and
 * Ctrl-C, and records how it ended. */
static int collect(const pmx_value *params, pmx_result *result)
{
    double interval_sec = pmx_number(pmx->settings("example-backend"), "interval_ms", 10) / 1000;
    unsigned long ticks[2] = {0, 0};
    pmx_process *program = pmx->program_start(result, NULL);
    if (!program)
        return pmx->status(); /* the service has said why */
    while (!pmx->process_wait(program, -1, interval_sec))
        read_ticks(pmx->process_id(program), ticks);
    add_time(result, "[user]", ticks[0]);
    add_time(result, "[kernel]", ticks[1]);

    /* Never ignore a parameter in silence. */
    if (pmx_flag(params, "call_graph") || pmx_flag(params, "kernel_symbols") ||
        pmx_flag(params, "start_delay_sec") || pmx_flag(params, "frequency_hz") ||
        pmx_get(params, "extra_events"))
        pmx_put_text(pmx_list(pmx->result_info(result), "warnings"), NULL,
                     "example-backend does not sample, and ignored the options for sampling.");
    return pmx->process_finish(program, NULL);
}

static const struct pmx_plugin plugin = {
    PMX_PLUGIN_HEAD,    .kind = PMX_BACKEND,  .name = "example-backend", /* and so its file is
                                                                            example-backend.so */
    .version = "1.0",   .manifest = manifest, .accepts = accepts,        .check = check,
    .collect = collect,
};
PMX_PLUGIN(plugin)
