/* rocprofv3, of ROCm 6.2 and later. */
#include "plugins/amd-gpu/driver.h"

#include <string.h>

#define ACCESS_HINT                                                                                \
    "Check that rocminfo lists your GPU, and the counters' names with `profmux info --list "       \
    "events`."

static int accepts(const struct job *job)
{
    static const char *const lacks[] = {"kernel_output", "api_filter", "api_filter_file",
                                        "max_calls",     "collapse",   "flush_interval_ms",
                                        "rules_file"};
    const char *hint = "Leave it out, or set binary in [backend.amd-gpu] to rcprof.";
    for (size_t i = 0; i < COUNT_OF(lacks); i++)
        if (pmx_get(job->options, lacks[i]))
            return pmx->fail(PMX_INVALID_ARGUMENT, hint, "rocprofv3 has no option %s", lacks[i]);
    if (same(pmx_text(job->options, "api", NULL), "opencl"))
        return pmx->fail(PMX_INVALID_ARGUMENT, "Use the opencl backend.",
                         "rocprofv3 does not trace OpenCL calls");
    if (pmx_number(job->params, "start_delay_sec", 0) > 0)
        return pmx->fail(PMX_INVALID_ARGUMENT, hint,
                         "`start_delay_sec` does not work with rocprofv3");
    if (job->analysis == ANALYSIS_OCCUPANCY)
        return pmx->fail(PMX_INVALID_ARGUMENT,
                         "Collect a counter such as MeanOccupancyPerCU instead.",
                         "rocprofv3 writes no occupancy file");
    if (job->analysis == ANALYSIS_COUNTERS && !pmx_get(job->params, "extra_events") &&
        !pmx_get(job->options, "counter_file"))
        return pmx->fail(PMX_INVALID_ARGUMENT,
                         "Give `extra_events` or the option counter_file; `profmux info --list "
                         "events` has the names.",
                         "rocprofv3 has no default counters");
    return PMX_OK;
}

/* Each `pmc:` line is a run of the program. Bare names, from either source, share one. */
static int add_counters(const struct job *job, struct words *argv)
{
    AUTO_WORDS struct words named = {0};
    AUTO_WORDS struct words file = {0};
    AUTO_WORDS struct words passes = {0};
    int status = requested_counters(job, &named, &file);
    for (size_t i = 0; i < file.count && !status; i++) {
        const char *line = file.items[i], *colon = strchr(line, ':');
        if (!colon)
            words_split(&named, line, ", \t");
        else if (starts_with(line, "pmc"))
            words_printf(&passes, "pmc:%s", colon + 1);
        else
            status =
                pmx->fail(PMX_BAD_INPUT,
                          "Keep only names and pmc: lines; the option kernels chooses kernels.",
                          "the counter file's line '%.60s' names no counters", line);
    }
    AUTO_BUF struct buf line = {0};
    for (size_t i = 0; i < named.count; i++)
        buf_join(&line, " ", named.items[i]);
    if (named.count)
        words_printf(&passes, "pmc: %s", line.data);
    if (passes.count > 1)
        add_line(job->session->info, "notes",
                 "the program ran %zu times, once for each set of counters; the kernels' times are "
                 "those of the first run",
                 passes.count);
    return status ? status : pass_lines(job, argv, "-i", "counters.txt", &passes);
}

/* The tool searches a kernel's whole signature, so a name has to end at its own edges. */
static void add_kernels(const struct job *job, struct words *argv)
{
    AUTO_BUF struct buf names = {0};
    PMX_EACH (kernel, pmx_get(job->options, "kernels")) {
        buf_puts(&names, names.length ? "|" : "");
        for (const char *at = pmx->value_text(kernel); *at; at++)
            buf_printf(&names, "%s%c", strchr("\\^$.|?*+()[]{}", *at) ? "\\" : "", *at);
    }
    if (names.length) {
        words_add(argv, "--kernel-include-regex");
        words_printf(argv, "(^|\\W)(%s)(\\W|$)", names.data);
    }
}

static int run(const struct job *job, struct tool_run *run)
{
    bool hsa = same(pmx_text(job->options, "api", NULL), "hsa");
    AUTO_WORDS struct words argv = {0};
    words_add(&argv, job->tool);
    words_split(&argv, "--kernel-trace --output-format csv -o %pid% -d", " ");
    words_add(&argv, job->folder);
    int status = PMX_OK;
    if (job->analysis == ANALYSIS_TRACE) {
        words_add(&argv, "--memory-copy-trace");
        words_add(&argv, hsa ? "--hsa-trace" : "--hip-runtime-trace");
    } else {
        status = add_counters(job, &argv);
        add_kernels(job, &argv);
    }
    if (!status)
        status = add_tool_args(&argv, job->params,
                               KEYS("o", "d", "i", "f", "p", "output-file", "output-directory",
                                    "output-format", "input", "pid", "attach"));
    words_add(&argv, "--");
    if (status || (status = add_program_stub(&argv, job->session->result, NULL)))
        return status;
    return run_tool_checked(words_argv(&argv), NULL, run, ACCESS_HINT);
}

static void add_counter(pmx_value *items, struct strings *seen, const char *name,
                        const char *description)
{
    if (strings_find(seen, name))
        return;
    strings_intern(seen, name);
    add_info_item(items, name, description);
}

/* `Counter_Name : X` (earlier `Name: X`, and at first `gpu-agent1: X`), and `Description : ...` on
 * the next line; or, in some releases, rows of bare names under `PMC:`. A GPU's own `Name` has no
 * description, and each GPU repeats the list. */
static int list_counters(const char *tool, pmx_value *items)
{
    AUTO_TOOL_RUN struct tool_run run = {0};
    AUTO_WORDS struct words lines = {0};
    int status = run_tool((const char *[]){tool, "-L", NULL}, NULL, &run);
    words_split(&lines, run.output, "\n");
    struct strings seen = {0};
    const char *key = NULL, *name = NULL;
    for (size_t i = 0; i < lines.count; i++) {
        char *value = strchr(lines.items[i], ':');
        if (value) {
            *value++ = '\0';
            key = trim(lines.items[i]);
            if (name && same(key, "Description"))
                add_counter(items, &seen, name, trim(value));
            name = same(key, "Counter_Name") || same(key, "Name") || starts_with(key, "gpu-agent")
                       ? trim(value)
                       : NULL;
        } else if (same(key, "PMC")) {
            AUTO_WORDS struct words names = {0};
            words_split(&names, lines.items[i], " \t");
            for (size_t k = 0; k < names.count; k++)
                add_counter(items, &seen, names.items[k], "");
        }
    }
    strings_free(&seen);
    if (status || pmx_count(items))
        return status;
    return fail_tool(&run, PMX_BACKEND_FAILED, "Check that rocminfo lists your GPU.",
                     "lists no counters");
}

const struct driver rocprofv3_driver = {accepts, run, list_counters, "--version", false};
