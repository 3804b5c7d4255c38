/* uprof-mock: really runs the program, and then makes up what uProf would have written. */
#include "plugins/uprof/mock.h"

#include "plugins/uprof/driver.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/tool.h>

#include <math.h>
#include <string.h>

#define NAME "uprof-mock"

static const char manifest[] = {
#include "plugins/uprof/mock.json.inc"
};

const char *next_value(const struct words *args, const char *option, size_t *position)
{
    for (; *position + 1 < args->count; ++*position)
        if (same(args->items[*position], option))
            return args->items[(*position += 2) - 1];
    return NULL;
}

const char *option_value(const struct words *args, const char *option, const char *otherwise)
{
    size_t position = 0;
    const char *value = next_value(args, option, &position);
    return value ? value : otherwise;
}

static bool has_fault(const char *fault)
{
    return same(pmx_text(pmx->settings(NAME), "fault", NULL), fault);
}

static void answer_query(const struct call *call, struct buf *output)
{
    const char *list = option_value(&call->args, "--list", "");
    if (same(call->tool, TOPOLOGY))
        describe_mock_topology(output);
    else if (same(call->args.items[0], "--version"))
        buf_puts(output, CLI " Version " MOCK_VERSION "\n");
    else if (same(call->args.items[0], "timechart"))
        list_mock_categories(output);
    else if (same(list, "collect-configs"))
        list_mock_configs(output);
    else if (same(list, "predefined-events"))
        list_mock_events(output);
    else
        describe_mock_system(output);
}

static int save(const struct call *call, const char *name, const struct buf *content)
{
    AUTO_FREE char *path = xasprintf("%s/%s", call->folder, name);
    size_t length = has_fault("empty_report") && ends_with(name, ".csv") ? 0 : content->length;
    if (!make_dirs(call->folder, 0777) || !write_file(path, buf_text(content), length))
        return fail_errno("cannot write %s", path);
    return PMX_OK;
}

static int answer_report(const struct call *call, struct buf *output)
{
    AUTO_FREE char *path = xasprintf("%s/" SESSION_FILE, call->folder);
    AUTO_BUF struct buf text = {0};
    read_file(path, &text, 1 << 24);
    AUTO_VALUE pmx_value *session = pmx->value_parse(buf_text(&text), text.length);
    if (!pmx_get(session, "mock")) {
        buf_puts(output, "ERROR: " NAME " did not make this session.\n");
        return PMX_OK;
    }
    buf_clear(&text);
    write_mock_report(&text, pmx_get(session, "mock"), &call->args);
    buf_printf(output, "Generated report file: %s/" REPORT_FILE "\n", call->folder);
    AUTO_FREE char *database = xasprintf("%s/" SAMPLE_DATABASE, call->folder);
    int status = save(call, REPORT_FILE, &text);
    return status ? status : write_mock_database(database, pmx_get(session, "mock"));
}

static int watch_target(const struct call *call)
{
    if (pmx_get(call->params, "command")) {
        pmx_process *program = pmx->program_start(call->result, NULL);
        return program ? pmx->process_finish(program, NULL) : pmx->status();
    }
    double start = monotonic_seconds(),
           duration = pmx_number(call->params, "duration_sec", INFINITY);
    for (double left = duration; left > 0 && !pmx->process_wait(NULL, -1, left);)
        left = duration - (monotonic_seconds() - start);
    pmx_put_number(pmx->result_info(call->result), "elapsed_sec", monotonic_seconds() - start);
    return PMX_OK;
}

static void write_session(struct buf *json, const struct call *call, const char *target,
                          const char *profile)
{
    AUTO_VALUE pmx_value *session = pmx_new_map();
    pmx_put_number(pmx_map(session, "auxiliary"), "cpuFamily", 0x19);
    pmx_value *run = pmx_map(session, "mock");
    pmx_put_text(run, "target", target);
    pmx_put_text(run, "profile", profile);
    put_words(pmx_list(run, "args"), words_argv(&call->args));
    describe_mock_database(session);
    buf_json(json, session);
}

static int answer_run(const struct call *call, struct buf *output)
{
    const char *profile = pmx_text(pmx_get(call->params, "options"), "profile",
                                   pmx_text(pmx->settings(NAME), "profile", "baseline"));
    const char *program = pmx->value_text(pmx->value_next(pmx_get(call->params, "command"), NULL));
    AUTO_FREE char *target = xstrdup(program ? program : "app");
    for (char *at = target; (at = strpbrk(at, "\",\r\n"));) /* uProf escapes nothing */
        *at = '_';

    AUTO_BUF struct buf content = {0};
    const char *name = SESSION_FILE, *error = NULL;
    if (call->kind == CALL_COLLECT) {
        error = mock_collect_error(&call->args);
        write_session(&content, call, target, profile);
    } else if (call->kind == CALL_TIMECHART) {
        name = TIMECHART_FILE;
        error = write_mock_timechart(&content, call) ? NULL : "No counter matches the event.";
    } else if (call->kind == CALL_METRICS) {
        name = "report-timeseries.csv";
        write_mock_metrics(&content, call);
    } else {
        name = "report-roofline.csv";
        write_mock_roofline(&content, target, profile);
    }
    if (has_fault("refusal"))
        error =
            "For non-root users, perf_event_paranoid must be lower (" NAME "'s fault: refusal).";
    if (error) {
        buf_printf(output, "ERROR: %s\n", error);
        return PMX_OK;
    }
    if (has_fault("hang")) {
        AUTO_TOOL_RUN struct tool_run run = {0};
        AUTO_FREE char *sleeper = find_program("sleep", "/usr/bin:/bin");
        return run_tool((const char *const[]){sleeper ? sleeper : "sleep", "86400", NULL}, NULL,
                        &run);
    }
    if (watch_target(call))
        return pmx->status();
    buf_puts(output, "Profiling started\nProfiling (data collection) completed \n");
    return save(call, name, &content);
}

static int answer_call(const struct call *call, pmx_value *answer)
{
    AUTO_BUF struct buf output = {0};
    int status = PMX_OK;
    bool runs = call->kind != CALL_QUERY && call->kind != CALL_REPORT;
    if (runs)
        status = answer_run(call, &output);
    else if (call->kind == CALL_REPORT)
        status = answer_report(call, &output);
    else
        answer_query(call, &output);
    pmx_put_flag(answer, "synthetic", true);
    pmx_put_text(answer, "output", buf_text(&output));
    pmx_put_number(answer, "exit_code", runs && has_fault("bad_exit") ? 70 : 0);
    pmx_put_text(pmx_list(answer, "command"), NULL, call->tool);
    put_words(pmx_list(answer, "command"), words_argv(&call->args));
    return status;
}

const struct source source = {NAME, answer_call, .recorded = false};

static const struct pmx_plugin plugin = {
    PMX_PLUGIN_HEAD,      .kind = PMX_BACKEND,
    .name = NAME,         .version = PACKAGE_VERSION,
    .manifest = manifest, .accepts = uprof_accepts,
    .check = uprof_check, UPROF_ENTRIES,
};
PMX_PLUGIN(plugin)
