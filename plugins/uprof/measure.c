/* collect, timechart and roofline: from parameters to uProf's flags, and from its files to a
 * result. */
#include "plugins/uprof/driver.h"
#include "plugins/uprof/import.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/rollup.h>
#include <profmux/sdk/tool.h>

#include <math.h>

#define KEPT_FOLDER "uprof"

static void add_flag(struct call *call, const char *flag, const char *value)
{
    words_add(&call->args, flag);
    words_add(&call->args, value);
}

static void add_whole_flag(struct call *call, const char *flag, double value)
{
    words_add(&call->args, flag);
    words_printf(&call->args, "%.0f", value);
}

static void add_seconds(struct call *call, const char *flag, const char *param)
{
    double seconds = pmx_number(call->params, param, 0);
    if (seconds > 0)
        add_whole_flag(call, flag, ceil(seconds));
}

static void warn_if_rounded(const struct call *call, const char *flag, const char *param)
{
    double seconds = pmx_number(call->params, param, 0);
    if (has_arg(call, flag) && seconds != ceil(seconds))
        add_line(pmx->result_info(call->result), "warnings",
                 "uProf counts whole seconds, so `%s` was %.0f instead of %g.", param,
                 ceil(seconds), seconds);
}

static int check_words(const struct call *call)
{
    for (size_t i = 0; i < call->args.count; i++) {
        const char *word = call->args.items[i];
        bool is_value = i > 0 && (same(call->args.items[i - 1], "--config") ||
                                  same(call->args.items[i - 1], "--view") ||
                                  same(call->args.items[i - 1], "-e"));
        if (check_word(word, is_value))
            return pmx->status();
    }
    return PMX_OK;
}

/* `tbp` has a fixed timer, so another rate takes its place as an event. */
static void add_config(struct call *call, const char *config)
{
    pmx_value *facts = pmx->result_info(call->result);
    double hertz = pmx_number(call->params, "frequency_hz", 0);
    double interval_ms = hertz ? fmax(1, round(1000 / hertz)) : 0;
    bool has_timer = same(config, "hotspots") || is_traced_config(config);
    if (hertz && same(config, "tbp")) {
        words_add(&call->args, "-e");
        words_printf(&call->args, "event=timer,interval=%.0f", interval_ms);
    } else if (!same(config, EVENTS_ONLY_CONFIG)) {
        add_flag(call, "--config", config);
    }
    if (hertz && has_timer)
        add_whole_flag(call, "--timer-interval", interval_ms);
    if (hertz && !has_timer && !same(config, "tbp"))
        add_line(facts, "warnings", "`frequency_hz` was ignored: uProf's %s has no timer.", config);
    else if (hertz && fabs(interval_ms * hertz - 1000) > 50)
        add_line(facts, "warnings",
                 "uProf's timer counts whole milliseconds, so it sampled at "
                 "%.0f Hz instead of %.0f.",
                 1000 / interval_ms, hertz);
}

static void add_call_graph(struct call *call, const char *config)
{
    pmx_value *facts = pmx->result_info(call->result);
    const pmx_value *options = pmx_get(call->params, "options");
    const char *mode = pmx_text(options, "call_graph_mode", NULL);
    double depth = pmx_number(options, "call_graph_depth", 0);
    if (!pmx_flag(call->params, "call_graph") && !mode && !depth)
        return;
    if (same(config, "overview")) {
        add_line(facts, "warnings", "`call_graph` was ignored: uProf's overview does not take it.");
        return;
    }
    /* Only these two take a depth, and only the others a mode. */
    bool by_depth = same(config, "hotspots") || same(config, "threading");
    if (mode && !by_depth) /* -g would choose the default mode as well */
        add_flag(call, "--call-graph-mode", mode);
    else
        words_add(&call->args, "-g");
    if (depth && by_depth)
        add_whole_flag(call, "--call-graph-depth", depth);
    if ((by_depth && same(mode, "fpo")) || (!by_depth && depth > 0))
        add_line(facts, "warnings", "The option %s was ignored: uProf's %s does not take it.",
                 by_depth ? "call_graph_mode" : "call_graph_depth", config);
}

static void add_traces(struct call *call)
{
    PMX_EACH (trace, pmx_get(pmx_get(call->params, "options"), "trace"))
        add_flag(call, "--trace", pmx->value_text(trace));
}

static int add_user_options(struct call *call)
{
    static const char *const reserved[] = {"o",           "O",        "output-dir", "w", "p",
                                           "working-dir", "log-path", "pid",        NULL};
    AUTO_WORDS struct words options = {0};
    if (add_tool_args(&options, call->params, reserved))
        return pmx->status();
    return add_options(call, &options);
}

static void add_target(struct call *call)
{
    bool launched = pmx_get(call->params, "command");
    if (pmx_flag(call->params, "system_wide"))
        words_add(&call->args, "-a");
    if (!launched) /* the core ends a launched program */
        add_seconds(call, "-d", "duration_sec");
    const char *cpus = pmx_text(call->params, "affinity", NULL);
    if (cpus && (launched || call->kind == CALL_COLLECT))
        add_flag(call, launched ? "--affinity" : "-c", cpus);
    else if (cpus)
        add_line(pmx->result_info(call->result), "warnings",
                 "`affinity` was ignored: choose cores in the events, as in core=0-3,power.");
}

static int fail_without(const struct call *call, const char *what)
{
    int status = pmx->cancelled();
    if (status)
        return pmx->fail(status, "Give it more time.", "%s was stopped before it wrote %s",
                         call->tool, what);
    return pmx->fail(PMX_BACKEND_FAILED,
                     "Check the free space in TMPDIR, and run `profmux check`. The setting "
                     "record_dir keeps all that uProf printed.",
                     "%s %s told of no error, but wrote no usable %s", call->tool,
                     call->args.items[0], what);
}

static int run(const struct call *call, pmx_value *answer)
{
    if (!call->folder || check_words(call) || call_tool(call, answer))
        return pmx->status();
    if (!pmx_flag(answer, "synthetic")) {
        warn_if_rounded(call, "-d", "duration_sec");
        warn_if_rounded(call, "--start-delay", "start_delay_sec");
    }
    return is_dir(call->folder) ? PMX_OK : fail_without(call, "data");
}

/* Reads the tool's files, and moves them into the result. */
static int finish(const struct call *call, const pmx_value *answer, enum file_kind kind)
{
    AUTO_FREE char *path = find_file(call->folder, kind);
    if (!path)
        return fail_without(call, kind == FILE_REPORT ? REPORT_FILE : "CSV file");
    struct origin origin = {
        .measured = true, .session = call->folder, .stub = pmx_get(answer, "stub")};
    if (import_file(path, kind, &origin, call->result))
        return pmx->status();

    const char *root = pmx->result_dir(call->result);
    if (!root)
        return pmx->status();
    AUTO_FREE char *kept = xasprintf("%s/" KEPT_FOLDER, root);
    if (!move_tree(call->folder, kept))
        return fail_errno("cannot move uProf's files to %s", kept);
    pmx_value *facts = pmx->result_info(call->result);
    put_printf(facts, "raw_file", KEPT_FOLDER "/%s", base_name(path));
    if (kind == FILE_REPORT)
        pmx_put_text(facts, "uprof_session", KEPT_FOLDER);
    return PMX_OK;
}

/* A measurement may have taken hours, so its files outlive a failure to report on or read them. */
static int rescue_files(const struct call *call, const pmx_value *answer)
{
    int status = pmx->status();
    if (source.recorded || pmx_flag(answer, "synthetic") || !is_dir(call->folder))
        return status;
    AUTO_FREE char *temporary = folder_of(pmx->scratch_dir());
    AUTO_FREE char *place = xasprintf("%s/uprof-session-XXXXXX", temporary);
    if (!mkdtemp(place) || !move_tree(call->folder, place))
        return status;
    AUTO_FREE char *message = xstrdup(pmx_text(pmx->error(), "message", ""));
    AUTO_FREE char *hint = xasprintf("%s What uProf measured is kept in %s, for `profmux import`.",
                                     pmx_text(pmx->error(), "hint", ""), place);
    return pmx->fail(status, hint, "%s", message);
}

int uprof_collect(const pmx_value *params, pmx_result *result)
{
    AUTO_BUF struct buf pids = {0};
    if (list_pids(&pids, params, !source.recorded))
        return pmx->status();
    AUTO_FREE char *folder = new_scratch_path();
    AUTO_CALL struct call call = {
        .kind = CALL_COLLECT, .tool = CLI, .params = params, .result = result, .folder = folder};
    pmx_value *facts = pmx->result_info(result);
    words_add(&call.args, "collect");
    const char *config = pmx_text(params, "config", "tbp");
    add_config(&call, config);
    PMX_EACH (event, pmx_get(params, "extra_events")) {
        const char *text = pmx->value_text(event);
        words_add(&call.args, "-e");
        words_printf(&call.args, "%s%s", starts_with(text, "event=") ? "" : "event=", text);
    }
    add_call_graph(&call, config);
    add_seconds(&call, "--start-delay", "start_delay_sec");
    add_traces(&call);
    if (pids.length)
        add_flag(&call, "-p", pids.data);
    add_target(&call);
    if (pmx_flag(params, "kernel_symbols"))
        add_line(facts, "notes",
                 "`kernel_symbols` changes nothing: uProf names kernel functions "
                 "wherever it may sample them.");

    AUTO_CALL struct call report = {
        .kind = CALL_REPORT, .tool = CLI, .result = result, .folder = folder};
    report.many_events =
        pmx_get(params, "extra_events") || !(same(config, "tbp") || same(config, "hotspots"));
    words_add(&report.args, "report");
    const char *view = pmx_text(pmx_get(params, "options"), "view", NULL);
    if (view)
        add_flag(&report, "--view", view);

    AUTO_VALUE pmx_value *answer = pmx_new_map();
    AUTO_VALUE pmx_value *reported = pmx_new_map();
    if (add_user_options(&call) || check_words(&report) || run(&call, answer))
        return pmx->status();
    report.collection = pmx_text(answer, "id", "");
    pmx->progress(-1, "uProf is writing its report");
    if (run(&report, reported) || finish(&call, answer, FILE_REPORT))
        return rescue_files(&call, answer);
    if (is_traced_config(config) && pmx_get(answer, "stub"))
        add_line(
            facts, "notes",
            "uProf's thread count and its total and wait times may include profmux's stub: one "
            "thread that waits for the program.");
    if ((has_arg(&call, "-g") || has_arg(&call, "--call-graph-mode")) && !has_stacks(result))
        add_line(facts, "notes",
                 "No call stacks could be read. `report_raw` with the `extra_args` --detail and -g "
                 "prints uProf's call graph.");
    if (pmx_text(answer, "launch_warning", NULL))
        add_line(facts, "warnings", "%s", pmx_text(answer, "launch_warning", ""));
    pmx_put_text(facts, "uprof_collection", report.collection);
    pmx_put_copy(facts, "raw_command", pmx_get(reported, "command"));
    return PMX_OK;
}

static int measure(const struct call *call, enum file_kind kind)
{
    AUTO_VALUE pmx_value *answer = pmx_new_map();
    if (run(call, answer))
        return pmx->status();
    pmx_put_copy(pmx->result_info(call->result), "raw_command", pmx_get(answer, "command"));
    return finish(call, answer, kind) ? rescue_files(call, answer) : PMX_OK;
}

static int measure_metrics(const pmx_value *params, pmx_result *result)
{
    AUTO_FREE char *folder = new_scratch_path();
    AUTO_CALL struct call call = {
        .kind = CALL_METRICS, .tool = PCM, .params = params, .result = result, .folder = folder};
    AUTO_BUF struct buf groups = {0};
    PMX_EACH (event, pmx_get(params, "events"))
        buf_join(&groups, ",", pmx->value_text(event));
    add_flag(&call, "-m", buf_text(&groups));
    if (add_user_options(&call))
        return pmx->status();
    if (!has_arg(&call, "-c") && !has_arg(&call, "-a"))
        words_add(&call.args, "-a");
    if (!has_arg(&call, "-c") && !has_arg(&call, "-A"))
        add_flag(&call, "-A", "system");
    if (!pmx_get(params, "command"))
        add_seconds(&call, "-d", "duration_sec");
    add_line(pmx->result_info(result), "notes",
             "AMDuProfPcm chooses its own interval, of a second or more: `interval_ms` does not "
             "apply.");
    return measure(&call, FILE_PCM);
}

int uprof_timechart(const pmx_value *params, pmx_result *result)
{
    if (count_pcm_groups(params))
        return measure_metrics(params, result);
    AUTO_FREE char *folder = new_scratch_path();
    AUTO_CALL struct call call = {
        .kind = CALL_TIMECHART, .tool = CLI, .params = params, .result = result, .folder = folder};
    words_add(&call.args, "timechart");
    PMX_EACH (event, pmx_get(params, "events"))
        add_flag(&call, "-e", pmx->value_text(event));
    if (call.args.count == 1)
        add_flag(&call, "-e", "power");
    add_whole_flag(&call, "-t", pmx_number(params, "interval_ms", 100));
    add_target(&call);
    return add_user_options(&call) ? pmx->status() : measure(&call, FILE_TIMECHART);
}

int uprof_roofline(const pmx_value *params, pmx_result *result)
{
    AUTO_FREE char *folder = new_scratch_path();
    AUTO_CALL struct call call = {
        .kind = CALL_ROOFLINE, .tool = PCM, .params = params, .result = result, .folder = folder};
    words_add(&call.args, "roofline");
    return measure(&call, FILE_ROOFLINE);
}
