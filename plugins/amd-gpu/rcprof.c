/* rcprof, and its earlier names CodeXLGpuProfiler and sprofile. */
#include "plugins/amd-gpu/driver.h"
#include "plugins/common/gpu/request.h"
#include <profmux/sdk/file.h>

#include <math.h>
#include <signal.h>
#include <string.h>

#define RULE_PREFIX "APITrace.APIRules."

/* The tool's rules, and ours that report the same. */
static const char *const rule_names[][2] = {
    {"RetCodeAnalyzer", "failed_call"},
    {"RefTracker", "leaked_object"},
    {"SyncAnalyzer", "redundant_wait"},
    {"BlockingWrite", "blocking_write"},
    {"DeprecatedFunctionAnalyzer", "deprecated_call"},
    {"BadWorkGroupSize", NULL},
    {"DataTransferAnalyzer", NULL},
};

static bool is_sprofile(const struct job *job)
{
    return strstr(base_name(job->tool), "sprofile");
}

static bool is_hsa(const struct job *job)
{
    return same(pmx_text(job->options, "api", NULL), "hsa");
}

static int accepts(const struct job *job)
{
    const char *name = base_name(job->tool);
    if (same(pmx_text(job->options, "api", NULL), "hip") || (is_hsa(job) && is_sprofile(job)))
        return pmx->fail(PMX_INVALID_ARGUMENT, "Set binary in [backend.amd-gpu] to rocprofv3.",
                         "%s cannot follow the API %s", name, pmx_text(job->options, "api", ""));
    if (is_hsa(job) &&
        (job->analysis == ANALYSIS_OCCUPANCY || pmx_get(job->options, "kernel_output")))
        return pmx->fail(
            PMX_INVALID_ARGUMENT, "Use the config counters, which has the occupancy too.",
            "under HSA %s gives no kernel output, and occupancy only with counters", name);
    if (pmx_number(job->params, "start_delay_sec", 0) > 0 && is_sprofile(job))
        return pmx->fail(PMX_INVALID_ARGUMENT, "Leave out `start_delay_sec`, or use rcprof.",
                         "%s cannot start late", name);
    return PMX_OK;
}

static int apply_rule(const struct job *job, const char *path, char *line)
{
    char *value = strchr(line, '=');
    if (value)
        *value++ = '\0';
    const char *name = trim(line), *state = value ? trim(value) : "";
    for (size_t i = 0; starts_with(name, RULE_PREFIX) && i < COUNT_OF(rule_names); i++) {
        if (!same(name + strlen(RULE_PREFIX), rule_names[i][0]))
            continue;
        if (same(state, "False"))
            rules_skip(job->session->rules, rule_names[i][1]);
        if (same(state, "False") || same(state, "True"))
            return PMX_OK;
    }
    return pmx->fail(PMX_BAD_INPUT, "Write lines like " RULE_PREFIX "RefTracker=False.",
                     "%s: '%.80s' is no rule that is set to True or False", path, name);
}

static int add_rules(const struct job *job, struct words *argv)
{
    const char *path = pmx_text(job->options, "rules_file", NULL);
    AUTO_WORDS struct words lines = {0};
    int status = read_list_file(path, &lines);
    if (!status)
        status = pass_lines(job, argv, "-R", "rules.txt", &lines);
    for (size_t i = 0; i < lines.count && !status; i++)
        status = apply_rule(job, path, lines.items[i]);
    return status;
}

static void add_number(const struct job *job, struct words *argv, const char *option,
                       const char *key)
{
    if (!pmx_get(job->options, key))
        return;
    words_add(argv, option);
    words_printf(argv, "%.0f", pmx_number(job->options, key, 0));
}

static int add_trace_options(const struct job *job, struct words *argv)
{
    words_add(argv, is_hsa(job) ? "-A" : "-t");
    words_add(argv, "-T");
    if (!is_sprofile(job))
        words_add(argv, "-r");
    if (pmx_get(job->options, "collapse") && !pmx_flag(job->options, "collapse"))
        words_add(argv, "-n");
    add_number(job, argv, "-M", "max_calls");
    add_number(job, argv, "-i", "flush_interval_ms");
    job->session->max_calls = pmx_number(job->options, "max_calls", DEFAULT_MAX_CALLS);

    AUTO_WORDS struct words filter = {0};
    words_add_list(&filter, pmx_get(job->options, "api_filter"));
    int status = read_list_file(pmx_text(job->options, "api_filter_file", NULL), &filter);
    for (size_t i = 0; i < filter.count; i++)
        rules_filtered(job->session->rules, filter.items[i]);
    if (!status)
        status = pass_lines(job, argv, "-F", "filter.txt", &filter);
    return status ? status : add_rules(job, argv);
}

static int add_counter_options(const struct job *job, struct words *argv)
{
    words_add(argv, is_hsa(job) ? "-C" : "-p");
    if (pmx_get(job->options, "kernel_output")) {
        words_add(argv, "-k");
        words_add(argv, pmx_text(job->options, "kernel_output", ""));
    }
    AUTO_WORDS struct words counters = {0};
    AUTO_WORDS struct words kernels = {0};
    words_add_list(&kernels, pmx_get(job->options, "kernels"));
    int status = requested_counters(job, &counters, &counters);
    if (!status)
        status = pass_lines(job, argv, "-c", "counters.txt", &counters);
    return status ? status : pass_lines(job, argv, "-K", "kernels.txt", &kernels);
}

static int add_options(const struct job *job, struct words *argv)
{
    static const char *const endings[] = {
        [ANALYSIS_TRACE] = "atp", [ANALYSIS_COUNTERS] = "csv", [ANALYSIS_OCCUPANCY] = "occupancy"};
    bool trace = job->analysis == ANALYSIS_TRACE;
    words_add(argv, job->tool);
    words_add(argv, "-o");
    words_printf(argv, "%s/session.%s", job->folder, endings[job->analysis]);
    words_add(argv, "-w");
    words_add(argv, job->folder);
    if (!(trace && is_hsa(job)))
        words_add(argv, "-O");
    double delay = pmx_number(job->params, "start_delay_sec", 0);
    if (delay > 0) {
        words_add(argv, "-d");
        words_printf(argv, "%.0f", ceil(delay * 1e3));
    }
    if (add_tool_args(argv, job->params, KEYS("o", "w", "outputfile", "workingdirectory")))
        return pmx->status();
    if (trace)
        return add_trace_options(job, argv);
    return job->analysis == ANALYSIS_COUNTERS ? add_counter_options(job, argv) : PMX_OK;
}

static int explain_refusal(const struct tool_run *run)
{
    if (strstr(run->output, "Insufficient privileges"))
        return fail_tool(
            run, PMX_PERMISSION_DENIED,
            "Get write access to the file that it names, which holds the GPU's clocks steady.",
            "refused to run");
    return fail_tool(run, PMX_BACKEND_FAILED,
                     "Check that it is the 64-bit tool, and that it supports this GPU's driver.",
                     NULL);
}

/* The tool only merges the trace of the very process that it started, so the stub has to become
 * the program. The tool then exits with the program's status, or its bare signal number. */
static int run(const struct job *job, struct tool_run *run)
{
    /* The tool and its agent in the program talk through files in HOME, so they must share one. */
    const char *own_home = pmx->program_getenv("HOME");
    AUTO_FREE char *home = xasprintf("HOME=%s", own_home && *own_home ? own_home : job->folder);
    const char *const in_place[] = {"PROFMUX_STUB=exec", home, NULL};
    pmx_value *info = job->session->info;
    AUTO_WORDS struct words argv = {0};
    if (add_options(job, &argv) || add_program_stub(&argv, job->session->result, in_place) ||
        run_tool(words_argv(&argv), in_place + 1, run))
        return pmx->status();
    double elapsed = pmx_number(info, "elapsed_sec", -1); /* set if the program ran */
    if (elapsed < 0 || run->signal)
        return explain_refusal(run);
    bool stopped = pmx->cancelled() || elapsed >= pmx_number(job->params, "duration_sec", INFINITY);
    if (stopped && (run->exit_code == SIGTERM || run->exit_code == SIGKILL))
        job->session->unfinished = "the program was stopped";
    else
        pmx_put_number(info, "app_exit_code", run->exit_code);
    return PMX_OK;
}

/* A heading names a generation of GPUs, and its counters follow, several to a line. */
static int list_counters(const char *tool, pmx_value *items)
{
    static const char heading[] = "The list of valid counters for ";
    AUTO_TOOL_RUN struct tool_run run = {0};
    AUTO_WORDS struct words lines = {0};
    int status = run_tool((const char *[]){tool, "-l", NULL}, NULL, &run);
    words_split(&lines, run.output, "\n");
    const char *generation = NULL;
    for (size_t i = 0; i < lines.count && pmx_count(items) < MAX_COUNTERS; i++) {
        char *line = lines.items[i], *end = strstr(line, " based");
        AUTO_WORDS struct words names = {0};
        if (starts_with(line, heading) && end) {
            *end = '\0';
            generation = line + strlen(heading);
        } else if (generation) {
            words_split(&names, line, ",");
        }
        for (size_t k = 0; k < names.count; k++) {
            pmx_value *item = list_find(items, "name", names.items[k]);
            const char *known = pmx_text(item, "description", "");
            if (item && !strstr(known, generation))
                put_printf(item, "description", "%s, %s", known, generation);
            else if (!item && !strchr(names.items[k], ' '))
                add_info_item(items, names.items[k], generation);
        }
    }
    if (status || pmx_count(items))
        return status;
    return fail_tool(&run, PMX_BACKEND_FAILED, "Check that the GPU's driver is installed.",
                     "lists no counters");
}

const struct driver rcprof_driver = {accepts, run, list_counters, "-v", true};
