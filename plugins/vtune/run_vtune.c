/* Finding and running vtune or amplxe-cl, and making sense of its refusals. */
#include "plugins/vtune/vtune.h"

#include <profmux/sdk/file.h>

#include <string.h>

static const struct {
    const char *text;
    int status;
    const char *hint;
} refusals[] = {
    {"scope of ptrace system call", PMX_PERMISSION_DENIED,
     "Run `sudo sysctl kernel.yama.ptrace_scope=0`, or sample hardware events with the option "
     "knob=sampling-mode=hw."},
    {"requires one of these actions", PMX_PERMISSION_DENIED,
     "Run `sudo sysctl kernel.perf_event_paranoid=0`, or load Intel's sampling driver. The config "
     "tbp needs neither."},
    {"cannot recognize the processor", PMX_UNAVAILABLE,
     "Hardware analyses need an Intel CPU that this VTune knows: update it, or use the config "
     "tbp."},
    {"knob", PMX_INVALID_ARGUMENT, "`vtune -help collect TYPE` lists the knobs of an analysis."},
    {"analysis type", PMX_INVALID_ARGUMENT,
     "`profmux info --backend vtune --list configs` lists those of this VTune."},
    {"event", PMX_INVALID_ARGUMENT,
     "`profmux info --backend vtune --list events` lists those of this CPU."},
    {"", PMX_BACKEND_FAILED, "Run `profmux check --backend vtune`, or use the native backend."},
};

char *find_vtune(void)
{
    struct tool_search search = {
        .setting = "binary in [backend.vtune]",
        .configured = pmx_text(pmx->settings("vtune"), "binary", NULL),
        .names = (const char *const[]){"vtune", "amplxe-cl", NULL},
        .folders = (const char *const[]){"/opt/intel/oneapi/vtune/*/bin64",
                                         "/opt/intel/vtune*/bin64", NULL},
        .hint = "Install Intel VTune Profiler, and load its module or source its vars.sh.",
    };
    return find_tool(&search);
}

int run_vtune(const struct words *argv, struct tool_run *run)
{
    int status = run_tool(words_argv(argv), NULL, run);
    if (status)
        return status;
    const char *error = strstr(run->output, "vtune: Error:");
    if (!error)
        error = strstr(run->output, "amplxe: Error:");
    /* After Ctrl-C, which stops a collection in good order, the status may tell of the signal. */
    if (!error && (tool_succeeded(run) || pmx->cancelled()))
        return PMX_OK;
    size_t i = 0;
    while (!strstr(error ? error : "", refusals[i].text))
        i++;
    return fail_tool(run, refusals[i].status, refusals[i].hint, NULL);
}

/* "Intel(R) VTune(TM) Profiler 2024.0.0 (build 626834) Command Line Tool" */
char *vtune_version(const char *vtune)
{
    AUTO_TOOL_RUN struct tool_run run = {0};
    if (run_tool((const char *const[]){vtune, "-version", NULL}, NULL, &run))
        return NULL;
    const char *title = strstr(run.output, "VTune");
    const char *year = title ? strstr(title, " 20") : NULL;
    if (year)
        return xstrndup(year + 1, strcspn(year + 1, " \n"));
    fail_tool(&run, PMX_UNAVAILABLE, "Source VTune's vars.sh, or install it again.",
              "does not tell its version");
    return NULL;
}

int ptrace_scope(void)
{
    AUTO_FREE char *text = read_small_file("/proc/sys/kernel/yama/ptrace_scope");
    return text ? (int)strtol(text, NULL, 10) : 0;
}
