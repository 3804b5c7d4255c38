/* collect, through `perf record`. */
#include "plugins/perf/perf.h"

#include <profmux/sdk/file.h>

#include <math.h>
#include <string.h>
#include <unistd.h>

#define DEFAULT_FREQUENCY_HZ 999

int check_request(const pmx_value *params)
{
    const char *config = pmx_text(params, "config", "tbp");
    if (!same(config, "tbp"))
        return pmx->fail(PMX_INVALID_ARGUMENT,
                         "Use tbp, and name further events in `extra_events`.",
                         "perf has no config '%s'", config);
    if (pmx_get(params, "pids") && pmx_get(params, "affinity"))
        return pmx->fail(PMX_INVALID_ARGUMENT, "Leave out `affinity`, or use `system_wide`.",
                         "perf cannot limit an attached process to some CPUs");
    /* Up to 6.5, perf compiles and loads an event with such a name as a BPF program. */
    PMX_EACH (item, pmx_get(params, "extra_events")) {
        const char *event = pmx->value_text(item);
        for (const char *dot = event; (dot = strchr(dot, '.')); dot++)
            if (((dot[1] == 'c' || dot[1] == 'o') && strchr(",/:}", dot[2])) ||
                starts_with(dot, ".bpf"))
                return pmx->fail(PMX_INVALID_ARGUMENT, "`profmux info --list events` lists them.",
                                 "'%s' is a file, not an event", event);
    }
    return PMX_OK;
}

int explain_record_failure(const struct tool_run *run)
{
    const char *output = run->output;
    if (strstr(output, "perf_event_paranoid setting") || strstr(output, "No permission") ||
        strstr(output, "Operation not permitted"))
        return pmx->fail(
            PMX_PERMISSION_DENIED,
            "`sudo sysctl kernel.perf_event_paranoid=2` allows your own programs, and 0 allows "
            "`system_wide`. In a container, allow perf_event_open, or use the native backend.",
            "perf may not open its events (kernel.perf_event_paranoid is %d)",
            perf_event_paranoid());
    if (strstr(output, "event syntax error") || strstr(output, "not supported") ||
        strstr(output, "doesn't support"))
        return fail_tool(run, PMX_INVALID_ARGUMENT,
                         "`profmux info --backend perf --list events` lists this host's events; "
                         "a virtual machine often has no hardware ones.",
                         "cannot sample that here");
    if (strstr(output, "error mapping pages"))
        return fail_tool(run, PMX_PERMISSION_DENIED,
                         "Lower the option mmap_pages, or raise `ulimit -l`.", NULL);
    return fail_tool(run, PMX_BACKEND_FAILED,
                     "Run `profmux check --backend perf`, or use the native backend.", NULL);
}

static void add_sampling(struct words *argv, const pmx_value *params)
{
    const pmx_value *options = pmx_get(params, "options");
    /* :I leaves out idle CPUs, whose clock runs too. */
    words_printf(argv, "--event=cpu-clock%s", pmx_flag(params, "system_wide") ? ":I" : "");
    PMX_EACH (event, pmx_get(params, "extra_events"))
        if (!same(pmx->value_text(event), "cpu-clock"))
            words_printf(argv, "--event=%s", pmx->value_text(event));
    words_printf(argv, "--freq=%.0f", pmx_number(params, "frequency_hz", DEFAULT_FREQUENCY_HZ));
    if (pmx_get(options, "mmap_pages"))
        words_printf(argv, "--mmap-pages=%.0f", pmx_number(options, "mmap_pages", 0));
    if (pmx_number(params, "start_delay_sec", 0) > 0)
        words_printf(argv, "--delay=%.0f", ceil(1e3 * pmx_number(params, "start_delay_sec", 0)));
    if (!pmx_flag(params, "call_graph"))
        return;
    /* Recent kernels refuse the whole event if it asks for kernel frames without the right. */
    if (geteuid() && perf_event_paranoid() > 1)
        words_add(argv, "--user-callchains");
    const char *unwind = pmx_text(options, "unwind", "dwarf");
    if (same(unwind, "dwarf"))
        words_printf(argv, "--call-graph=dwarf,%.0f", pmx_number(options, "stack_bytes", 8192));
    else
        words_printf(argv, "--call-graph=%s", unwind);
}

/* perf changes these for what it launches: with its PATH, the program would run other programs. */
static int add_program(struct words *argv, pmx_result *result)
{
    static const char *const changed[] = {"PATH", "PREFIX", "PERF_BUILDID_DIR", "DEBUGINFOD_URLS"};
    AUTO_WORDS struct words env = {0};
    for (size_t i = 0; i < COUNT_OF(changed); i++) {
        const char *value = pmx->program_getenv(changed[i]);
        if (value)
            words_printf(&env, "%s=%s", changed[i], value);
        else
            words_add(&env, changed[i]);
    }
    words_add(argv, "--");
    return add_program_stub(argv, result, words_argv(&env));
}

static int add_target(struct words *argv, const pmx_value *params, pmx_result *result)
{
    if (pmx_get(params, "command"))
        return add_program(argv, result);
    AUTO_BUF struct buf pids = {0};
    if (list_pids(&pids, params, true))
        return pmx->status();
    if (pids.length)
        words_printf(argv, "--pid=%s", pids.data);
    else if (pmx_get(params, "affinity"))
        words_printf(argv, "--cpu=%s", pmx_text(params, "affinity", ""));
    else
        words_add(argv, "--all-cpus");
    if (!pmx_get(params, "duration_sec"))
        return PMX_OK;
    /* perf has no option for a duration: it records for as long as a command runs. */
    words_split(argv, "-- sleep", " ");
    words_printf(argv, "%.3f",
                 pmx_number(params, "start_delay_sec", 0) + pmx_number(params, "duration_sec", 0));
    return PMX_OK;
}

static void keep_rate(const struct tool_run *run, double frequency_hz, pmx_result *result)
{
    AUTO_FREE char *rate = tool_line(run, "Lowering default frequency rate");
    if (!rate && !strstr(run->output, "throttling from"))
        pmx_put_number(pmx->result_info(result), "frequency_hz", frequency_hz);
    else
        add_line(pmx->result_info(result), "warnings",
                 "perf sampled more slowly than asked: see kernel.perf_event_max_sample_rate.");
}

int perf_collect(const pmx_value *params, pmx_result *result)
{
    AUTO_FREE char *perf = find_perf();
    if (!perf)
        return pmx->status();
    AUTO_WORDS struct words argv = {0};
    words_add(&argv, perf);
    /* Watching BPF programs costs a second at the end, and the cache is in the user's home. */
    words_split(&argv, "record --no-bpf-event --no-buildid-cache", " ");
    words_printf(&argv, "--output=%s/" PERF_DATA, pmx->result_dir(result));
    add_sampling(&argv, params);

    AUTO_TOOL_RUN struct tool_run run = {0};
    double start = monotonic_seconds();
    int status = add_tool_args(
        &argv, params,
        KEYS("o", "output", "p", "pid", "t", "tid", "switch-output", "control", "clang-path"));
    if (!status)
        status = add_target(&argv, params, result);
    if (status || (status = run_tool(words_argv(&argv), NULL, &run)))
        return status;
    /* perf saves its data and then repeats the signal that stopped it or its `sleep`. */
    if (!tool_succeeded(&run) && !strstr(run.output, "Captured and wrote"))
        return explain_record_failure(&run);
    keep_rate(&run, pmx_number(params, "frequency_hz", DEFAULT_FREQUENCY_HZ), result);
    bool launched = pmx_get(params, "command");
    if (!launched)
        pmx_put_number(
            pmx->result_info(result), "elapsed_sec",
            fmin(monotonic_seconds() - start, pmx_number(params, "duration_sec", INFINITY)));

    AUTO_BUF struct buf command = {0};
    buf_command(&command, pmx_get(params, "command"));
    AUTO_SCRIPT struct script script = {
        .result = result,
        .command = launched ? buf_take(&command) : NULL,
        .under_stub = launched,
        .hide_kernel = !pmx_flag(params, "kernel_symbols"),
    };
    status = read_perf_data(perf, &script);
    if (strings_find(&script.events.names, "cpu-clock:u") &&
        !strings_find(&script.events.names, "cpu-clock"))
        add_line(
            pmx->result_info(result), "notes",
            "Time in the kernel is missing: it needs kernel.perf_event_paranoid at 1 or less.");
    return status;
}
