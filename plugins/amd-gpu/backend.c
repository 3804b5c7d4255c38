/* The amd-gpu backend: finds the tool, has its driver run it, and reads the files that it wrote. */
#include "plugins/amd-gpu/driver.h"
#include "plugins/amd-gpu/import.h"
#include "plugins/common/gpu/request.h"
#include "plugins/common/gpu/table_writer.h"
#include <profmux/sdk/file.h>

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#define KERNEL_FILE_PREFIX "sp_tmp."

static const char manifest[] = {
#include "plugins/amd-gpu/manifest.json.inc"
};

static const struct config configs[] = {
    {"tbp", "counters if the request names any, or asks for kernel_output; else trace"},
    {"trace", "API calls, and device times of kernels and transfers"},
    {"counters", "Hardware counters and times of kernels"},
    {"occupancy", "What limits each kernel's wavefronts (rcprof, sprofile)"},
    {NULL, NULL},
};

static const char *const counter_options[] = {"counter_file", "kernels", "kernel_output", NULL};
static const char *const trace_options[] = {"api_filter", "api_filter_file",   "max_calls",
                                            "collapse",   "flush_interval_ms", "rules_file",
                                            NULL};

/* Yours to free; NULL after failing. */
static char *find_profiler(void)
{
    struct tool_search search = {
        .setting = "binary in [backend.amd-gpu]",
        .configured = pmx_text(pmx->settings("amd-gpu"), "binary", NULL),
        .names = (const char *[]){"rocprofv3", "rcprof", "CodeXLGpuProfiler", "sprofile", NULL},
        .folders = (const char *[]){"/opt/rocm/bin", "/opt/rocm-*/bin", "/opt/CodeXL*", NULL},
        .hint = "Install ROCm's rocprofiler-sdk, or AMD's rcprof or sprofile.",
    };
    char *tool = find_tool(&search);
    if (!tool || !(same(base_name(tool), "rocprof") || same(base_name(tool), "rocprofv2")))
        return tool;
    pmx->fail(PMX_UNAVAILABLE, "Use rocprofv3, or run this tool yourself and import its tables.",
              "profmux does not drive %s", tool);
    free(tool);
    return NULL;
}

static const struct driver *driver_of(const char *tool)
{
    return strstr(base_name(tool), "rocprof") ? &rocprofv3_driver : &rcprof_driver;
}

static const char *first_given(const pmx_value *options, const char *const *names)
{
    while (*names && !pmx_get(options, *names))
        names++;
    return *names;
}

static int plan(struct job *job, const char *tool, const pmx_value *params)
{
    *job = (struct job){.tool = tool, .params = params, .options = pmx_get(params, "options")};
    const char *config = pmx_text(params, "config", "tbp");
    const char *for_trace = first_given(job->options, trace_options);
    const char *for_counters = pmx_get(params, "extra_events")
                                   ? "extra_events"
                                   : first_given(job->options, counter_options);
    job->analysis = ANALYSIS_TRACE;
    if (same(config, "occupancy"))
        job->analysis = ANALYSIS_OCCUPANCY;
    else if (same(config, "counters") || (same(config, "tbp") && for_counters))
        job->analysis = ANALYSIS_COUNTERS;
    if (for_trace && job->analysis != ANALYSIS_TRACE)
        return pmx->fail(PMX_INVALID_ARGUMENT, "Collect the trace in a run of its own.",
                         "%s only works with the config trace", for_trace);
    if (for_counters && job->analysis != ANALYSIS_COUNTERS)
        return pmx->fail(PMX_INVALID_ARGUMENT, "Collect the counters in a run of their own.",
                         "%s only works with the config counters", for_counters);
    return driver_of(tool)->accepts(job);
}

static int accepts(const char *operation, const pmx_value *params)
{
    AUTO_FREE char *tool = find_profiler();
    if (!tool || accept_launch("amd-gpu", operation, params, configs))
        return pmx->status();
    struct job job;
    return same(operation, "system_info") ? PMX_OK : plan(&job, tool, params);
}

/* The first word of the output that looks like a version. Old tools have no such option. */
static void put_version(pmx_value *map, const char *tool)
{
    AUTO_TOOL_RUN struct tool_run run = {0};
    AUTO_WORDS struct words words = {0};
    run_tool((const char *[]){tool, driver_of(tool)->version_option, NULL}, NULL, &run);
    words_split(&words, run.output, " \t\n");
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i] + (toupper((unsigned char)*words.items[i]) == 'V');
        if (isdigit((unsigned char)*word) && word[strspn(word, "0123456789")] == '.') {
            pmx_put_text(map, "version", word);
            return;
        }
    }
}

static int check(pmx_value *reply)
{
    AUTO_FREE char *tool = find_profiler();
    pmx_put_text(reply, "binary", tool);
    pmx_put_flag(reply, "binary_found", tool != NULL);
    if (!tool)
        return pmx->status();
    put_version(reply, tool);
    for (const struct config *config = configs; config->name; config++)
        if (driver_of(tool)->has_occupancy || !same(config->name, "occupancy"))
            pmx_put_text(pmx_list(reply, "available_analyses"), NULL, config->name);
    if (driver_of(tool) == &rocprofv3_driver && access("/dev/kfd", R_OK | W_OK))
        add_line(reply, "notes", "ROCm reaches the GPU through /dev/kfd: %s; %s", strerror(errno),
                 errno == ENOENT ? "load the amdgpu driver, or use a node with a GPU"
                                 : "join the group that owns it, usually render");
    return PMX_OK;
}

static int system_info(const pmx_value *params, pmx_value *reply)
{
    AUTO_FREE char *tool = find_profiler();
    const char *list = pmx_text(params, "list", NULL);
    if (!tool)
        return pmx->status();
    if (same(list, "events"))
        return driver_of(tool)->list_counters(tool, pmx_list(reply, "items"));
    if (same(list, "configs")) {
        list_configs(pmx_list(reply, "items"), configs);
    } else if (list) {
        add_line(reply, "notes", "the amd-gpu backend has no timechart");
    } else {
        pmx_put_text(pmx_map(reply, "fields"), "binary", tool);
        put_version(pmx_map(reply, "fields"), tool);
    }
    return PMX_OK;
}

static void list_kernel_files(const struct job *job, const char *folder)
{
    AUTO_WORDS struct words names = {0};
    struct table_writer writer = {.result = job->session->result, .name = "kernel_files"};
    list_dir(job->folder, &names);
    for (size_t i = 0; i < names.count; i++) {
        if (!starts_with(names.items[i], KERNEL_FILE_PREFIX))
            continue;
        AUTO_FREE char *path = xasprintf("%s/%s", folder, names.items[i]);
        write_text_cell(&writer, "file", path);
        end_table_row(&writer);
    }
    if (writer.row)
        add_line(job->session->info, "notes",
                 "the kernels' code is in the result's folder, in %s/" KERNEL_FILE_PREFIX "*",
                 folder);
    else if (pmx_get(job->options, "kernel_output"))
        add_line(job->session->info, "warnings", "%s wrote no kernel's code", base_name(job->tool));
}

/* The tool's files stay with the result, in a folder named after it. */
static int keep_files(const struct job *job, const struct words *files)
{
    const char *result_dir = pmx->result_dir(job->session->result), *name = base_name(job->tool);
    AUTO_FREE char *path = xasprintf("%s/%s", result_dir, name);
    list_kernel_files(job, base_name(path));
    if (files->count)
        put_printf(job->session->info, "raw_file", "%s/%s", base_name(path), files->items[0]);
    return move_tree(job->folder, path) ? PMX_OK
                                        : fail_errno("cannot keep the tool's files in %s", path);
}

static void warn_of_nothing(const struct job *job, const struct tool_run *run)
{
    AUTO_WORDS struct words lines = {0};
    words_split(&lines, run->output, "\n");
    AUTO_BUF struct buf last_line = {0};
    if (lines.count)
        buf_printf(&last_line, ". The tool's last line: %.300s", lines.items[lines.count - 1]);
    add_line(job->session->info, "warnings",
             "%s recorded nothing: the program did not use an AMD GPU, or ended before the data "
             "was saved%s",
             run->name, buf_text(&last_line));
}

static int collect(const pmx_value *params, pmx_result *result)
{
    static const char *const analyses[] = {"trace", "counters", "occupancy"};
    AUTO_FREE char *tool = find_profiler();
    AUTO_FREE char *folder = tool ? make_run_folder() : NULL;
    struct job job;
    if (!folder || plan(&job, tool, params))
        return pmx->status();
    AUTO_SESSION struct session session;
    session_open(&session, result);
    rules_skip_listed(session.rules, job.options);
    warn_of_sampling("amd-gpu", params, result);
    job.folder = folder;
    job.session = &session;

    AUTO_TOOL_RUN struct tool_run run = {0};
    AUTO_WORDS struct words files = {0};
    int status = driver_of(tool)->run(&job, &run);
    if (status)
        return status;
    if (pmx_flag(session.info, "app_exit_code"))
        session.unfinished = "the program failed";
    /* One unreadable file does not fail the run. */
    if (read_folder(&session, folder, &files))
        add_line(session.info, "warnings", "the profile is incomplete: %s",
                 pmx_text(pmx->error(), "message", ""));
    if (session_is_empty(&session))
        warn_of_nothing(&job, &run);
    pmx_put_text(session.info, "analysis", analyses[job.analysis]);
    session_write(&session);
    return keep_files(&job, &files);
}

static const struct pmx_plugin plugin = {
    PMX_PLUGIN_HEAD,      .kind = PMX_BACKEND,    .name = "amd-gpu", .version = PACKAGE_VERSION,
    .manifest = manifest, .accepts = accepts,     .check = check,    .system_info = system_info,
    .collect = collect,   .recognise = recognise, .import = import,
};
PMX_PLUGIN(plugin)
