/* collect: turns a request into `vtune -collect`. */
#include "plugins/vtune/vtune.h"

#include <profmux/sdk/file.h>

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#define FIRST_YEAR_WITH_SAMPLING_MODE 2019
#define USER_MODE_HZ 100

/* What a request means to VTune. */
struct plan {
    const pmx_value *params, *knobs;
    struct analysis analysis;
    bool custom_events;
    struct words argv;
};

static bool has_knob(const struct plan *plan, const char *name)
{
    PMX_EACH (knob, plan->knobs)
        if (starts_with(pmx->value_text(knob), name) && pmx->value_text(knob)[strlen(name)] == '=')
            return true;
    return false;
}

static struct plan make_plan(const pmx_value *params)
{
    const char *config = pmx_text(params, "config", "tbp");
    const struct analysis *known = find_analysis(config);
    struct plan plan = {
        .params = params,
        .knobs = pmx_get(pmx_get(params, "options"), "knob"),
        .analysis = known ? *known : (struct analysis){.name = config, .sampling = HARDWARE},
        .custom_events = pmx_count(pmx_get(params, "extra_events")) > 0,
    };
    if (plan.custom_events || list_has(plan.knobs, "sampling-mode=hw") ||
        list_has(plan.knobs, "sampling-and-waits=hw") ||
        (same(plan.analysis.name, "hotspots") && pmx_flag(params, "system_wide")))
        plan.analysis.sampling = HARDWARE;
    return plan;
}

static int check_config(const char *config, const pmx_value *params)
{
    if (find_analysis(config) ||
        (pmx_flag(params, "allow_unknown") && isalnum((unsigned char)*config)))
        return PMX_OK;
    struct nearest nearest = {.word = config};
    for (const struct analysis *analysis = analyses; analysis->name; analysis++)
        nearest_offer(&nearest, analysis->name);
    AUTO_FREE char *guess = nearest.best ? xasprintf("Did you mean %s? ", nearest.best) : NULL;
    AUTO_FREE char *hint = xasprintf("%s`profmux info --backend vtune --list configs` lists them; "
                                     "`allow_unknown` passes on another.",
                                     guess ? guess : "");
    return pmx->fail(PMX_INVALID_ARGUMENT, hint, "VTune has no analysis '%s'", config);
}

int check_request(const pmx_value *params)
{
    struct plan plan = make_plan(params);
    int status = check_config(pmx_text(params, "config", "tbp"), params);
    if (status)
        return status;
    PMX_EACH (knob, plan.knobs)
        if (!isalpha((unsigned char)*pmx->value_text(knob)) || !strchr(pmx->value_text(knob), '='))
            return pmx->fail(PMX_INVALID_ARGUMENT, "Write it as knob=NAME=VALUE.",
                             "'%s' is not a knob with a value", pmx->value_text(knob));
    PMX_EACH (event, pmx_get(params, "extra_events"))
        if (!isupper((unsigned char)*pmx->value_text(event)))
            return pmx->fail(PMX_INVALID_ARGUMENT,
                             "VTune takes Intel's names, such as MEM_LOAD_RETIRED.L3_MISS.",
                             "VTune has no event '%s'", pmx->value_text(event));
    if (plan.custom_events && !same(plan.analysis.name, "hotspots"))
        return pmx->fail(PMX_INVALID_ARGUMENT, "Use `extra_events` with the config tbp.",
                         "VTune cannot add events to the analysis %s", plan.analysis.name);
    if (plan.analysis.sampling == HARDWARE)
        return PMX_OK;
    if (!pmx_get(params, "command") &&
        (pmx_flag(params, "system_wide") || pmx_get(params, "affinity")))
        return pmx->fail(PMX_INVALID_ARGUMENT,
                         "Use a hardware analysis, such as tbp with knob=sampling-mode=hw.",
                         "user-mode sampling cannot watch whole CPUs or be limited to some");
    /* Unless VTune was asked for by name, leave the request to a backend that can do it. */
    if (!pmx_get(params, "backend") && geteuid() && ptrace_scope())
        return pmx->fail(PMX_PERMISSION_DENIED, "Run `sudo sysctl kernel.yama.ptrace_scope=0`.",
                         "VTune's user-mode sampling needs kernel.yama.ptrace_scope to be 0");
    return PMX_OK;
}

/* A knob that the user has set wins. */
static void add_knob(struct plan *plan, const char *name, const char *value)
{
    if (has_knob(plan, name))
        return;
    words_add(&plan->argv, "-knob");
    words_printf(&plan->argv, "%s=%s", name, value);
}

static void add_events(struct plan *plan)
{
    /* VTune works out CPU time and CPI from these. */
    static const char *const basic[] = {"CPU_CLK_UNHALTED.THREAD", "CPU_CLK_UNHALTED.REF_TSC",
                                        "INST_RETIRED.ANY"};
    AUTO_BUF struct buf events = {0};
    AUTO_VALUE pmx_value *named = pmx_new_list();
    PMX_EACH (event, pmx_get(plan->params, "extra_events")) {
        const char *text = pmx->value_text(event);
        buf_join(&events, ",", text);
        put_printf(named, NULL, "%.*s", (int)strcspn(text, ":"), text);
    }
    for (size_t i = 0; i < COUNT_OF(basic); i++)
        if (!list_has(named, basic[i]))
            buf_join(&events, ",", basic[i]);
    words_split(&plan->argv, "-collect-with runsa", " ");
    add_knob(plan, "event-config", buf_text(&events));
}

static int add_analysis(struct plan *plan, const char *vtune)
{
    if (plan->custom_events) {
        add_events(plan);
        return PMX_OK;
    }
    bool switched = same(plan->analysis.name, "hotspots") && plan->analysis.sampling == HARDWARE;
    if (switched && !has_knob(plan, "sampling-mode") && same(base_name(vtune), "amplxe-cl")) {
        AUTO_FREE char *version = vtune_version(vtune);
        if (!version)
            return pmx->status();
        switched = strtol(version, NULL, 10) >= FIRST_YEAR_WITH_SAMPLING_MODE;
        if (!switched)
            plan->analysis = *find_analysis("advanced-hotspots");
    }
    words_add(&plan->argv, "-collect");
    words_add(&plan->argv, plan->analysis.name);
    if (switched)
        add_knob(plan, "sampling-mode", "hw");
    return PMX_OK;
}

static void add_sampling_knobs(struct plan *plan, pmx_value *facts)
{
    const struct analysis *analysis = &plan->analysis;
    bool hardware = analysis->sampling == HARDWARE;
    double frequency = pmx_number(plan->params, "frequency_hz", 0);
    if (frequency > 0 && !hardware && same(analysis->name, "hotspots")) {
        if (frequency != USER_MODE_HZ && !has_knob(plan, "sampling-interval"))
            add_line(facts, "warnings",
                     "`frequency_hz` was ignored: VTune's user-mode hotspots samples at %d Hz. The "
                     "option knob=sampling-mode=hw allows other rates.",
                     USER_MODE_HZ);
    } else if (frequency > 0 && analysis->has_interval_knob) {
        double interval = hardware ? 1e3 / frequency : fmax(1, round(1e3 / frequency));
        AUTO_FREE char *text = xasprintf("%.4g", interval);
        add_knob(plan, "sampling-interval", text);
        if (!hardware && frequency > 1e3)
            add_line(facts, "warnings", "User-mode sampling runs at 1000 Hz at most.");
    } else if (frequency > 0) {
        add_line(facts, "warnings", "`frequency_hz` does not apply to %s.", analysis->name);
    }
    /* User-mode sampling always has stacks. */
    if (pmx_flag(plan->params, "call_graph") && hardware) {
        if (same(analysis->name, "advanced-hotspots"))
            add_knob(plan, "collection-detail", "stack-sampling");
        else if (analysis->has_stack_knob)
            add_knob(plan, "enable-stack-collection", "true");
        else
            add_line(facts, "warnings", "`call_graph` does not apply to %s.", analysis->name);
    }
    if (pmx_flag(plan->params, "kernel_symbols") && !hardware)
        add_line(facts, "warnings", "`kernel_symbols` needs the option knob=sampling-mode=hw.");
}

static void add_each(struct words *argv, const char *option, const pmx_value *values)
{
    PMX_EACH (value, values) {
        words_add(argv, option);
        words_add(argv, pmx->value_text(value));
    }
}

static int add_target(struct plan *plan, pmx_result *result)
{
    const pmx_value *params = plan->params;
    double delay = pmx_number(params, "start_delay_sec", 0);
    if (delay > 0) {
        words_add(&plan->argv, "-start-paused");
        words_printf(&plan->argv, "-resume-after=%.3f", delay);
    }
    if (pmx_get(params, "command")) {
        words_add(&plan->argv, "--");
        return add_program_stub(&plan->argv, result, NULL);
    }
    pid_t pid = (pid_t)pmx_number(params, "pid", 0);
    if (pid && check_process_exists(pid))
        return pmx->status();
    if (pid)
        words_printf(&plan->argv, "-target-pid=%d", pid);
    if (pmx_get(params, "affinity"))
        words_printf(&plan->argv, "-cpu-mask=%s", pmx_text(params, "affinity", ""));
    double seconds = delay + pmx_number(params, "duration_sec", 0);
    words_printf(&plan->argv, "-duration=%.0f", ceil(seconds));
    if (ceil(seconds) != seconds)
        add_line(pmx->result_info(result), "notes",
                 "VTune counts whole seconds, so it measured for %g s.", ceil(seconds) - delay);
    return PMX_OK;
}

static int build_command(struct plan *plan, const char *vtune, pmx_result *result)
{
    const pmx_value *options = pmx_get(plan->params, "options");
    AUTO_FREE char *folder = xasprintf("%s/" VTUNE_FOLDER, pmx->result_dir(result));
    if (!make_dirs(folder, 0777))
        return fail_errno("cannot make %s", folder);
    words_add(&plan->argv, vtune);
    int status = add_analysis(plan, vtune);
    if (status)
        return status;
    add_sampling_knobs(plan, pmx->result_info(result));
    add_each(&plan->argv, "-knob", plan->knobs);
    add_each(&plan->argv, "-search-dir", pmx_get(options, "search_dir"));
    if (pmx_get(options, "data_limit_mb"))
        words_printf(&plan->argv, "-data-limit=%.0f", pmx_number(options, "data_limit_mb", 0));
    if (add_tool_args(&plan->argv, plan->params,
                      KEYS("r", "result-dir", "user-data-dir", "log-to", "option-file", "c",
                           "collect-with", "C", "command", "R", "report", "I", "import",
                           "target-pid", "target-process", "target-system")))
        return pmx->status();
    words_split(&plan->argv, "-no-summary -result-dir", " ");
    words_printf(&plan->argv, "%s/result", folder);
    return add_target(plan, result);
}

int vtune_collect(const pmx_value *params, pmx_result *result)
{
    AUTO_FREE char *vtune = find_vtune();
    if (!vtune)
        return pmx->status();
    struct plan plan = make_plan(params);
    int status = build_command(&plan, vtune, result);
    AUTO_WORDS struct words argv = plan.argv;
    AUTO_TOOL_RUN struct tool_run run = {0};
    if (status || (status = run_vtune(&argv, &run)))
        return status;
    keep_tool_warnings(&run, "vtune: Warning:", result);
    keep_tool_warnings(&run, "amplxe: Warning:", result);

    bool launched = pmx_get(params, "command");
    struct wanted_reports wanted = {
        .stacks = pmx_flag(params, "call_graph"),
        .events = plan.analysis.sampling == HARDWARE,
        .functions_required = same(plan.analysis.name, "hotspots") && !plan.custom_events,
    };
    struct reading reading = {
        .result = result,
        .skipped_process = launched ? base_name(words_argv(&argv)[argv.count - 2]) : NULL,
    };
    status = read_vtune_result(vtune, wanted, reading);
    pmx_value *facts = pmx->result_info(result);
    if (!launched)
        pmx_put_copy(facts, "elapsed_sec", pmx_get(pmx_get(facts, "metrics"), "Elapsed Time"));
    return status;
}
