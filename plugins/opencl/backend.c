/* The opencl backend: runs a program with the tracer in it, and reads what that recorded. */
#include "plugins/common/gpu/request.h"
#include "plugins/opencl/devices.h"
#include "plugins/opencl/names.h"
#include "plugins/opencl/read.h"
#include <profmux/sdk/file.h>

#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static const char manifest[] = {
#include "plugins/opencl/manifest.json.inc"
};

static const struct config configs[] = {
    {"tbp", "The same as trace"},
    {"trace", "API calls with their return codes, and device times of kernels and transfers"},
    {NULL, NULL},
};

/* Yours to free; NULL after failing. */
static char *find_tracer(void)
{
    char *path = beside_plugin("opencl/tracer.so");
    if (is_file(path))
        return path;
    pmx->fail(PMX_UNAVAILABLE, "Install profmux again: the file belongs to the opencl plugin.",
              "the tracer %s is missing", path);
    free(path);
    return NULL;
}

static int accepts(const char *operation, const pmx_value *params)
{
    if (pmx_get(params, "extra_events"))
        return pmx->fail(PMX_INVALID_ARGUMENT, "Use the amd-gpu backend for a GPU's counters.",
                         "the opencl backend counts no events");
    AUTO_FREE char *tracer = find_tracer();
    return tracer ? accept_launch("opencl", operation, params, configs) : pmx->status();
}

static int check(pmx_value *reply)
{
    AUTO_FREE char *tracer = find_tracer();
    AUTO_VALUE pmx_value *fields = pmx_new_map();
    pmx_put_text(reply, "binary", tracer);
    pmx_put_flag(reply, "binary_found", tracer != NULL);
    pmx_put_text(reply, "version", PACKAGE_VERSION);
    for (const struct config *config = configs; config->name; config++)
        pmx_put_text(pmx_list(reply, "available_analyses"), NULL, config->name);
    if (!tracer || describe_devices(fields))
        return pmx->status();
    PMX_EACH (field, fields)
        if (starts_with(pmx->value_key(field), "device"))
            add_line(reply, "notes", "%s: %s", pmx->value_key(field), pmx->value_text(field));
    return PMX_OK;
}

static int system_info(const pmx_value *params, pmx_value *reply)
{
    const char *list = pmx_text(params, "list", NULL);
    if (!list)
        return describe_devices(pmx_map(reply, "fields"));
    if (same(list, "configs"))
        list_configs(pmx_list(reply, "items"), configs);
    else
        add_line(reply, "notes", "the opencl backend counts no events");
    return PMX_OK;
}

/* Sets a '1' in `filter` for each function that the pattern names. */
static int filter_out(const char *pattern, char *filter)
{
    struct nearest nearest = {.word = pattern};
    bool found = false;
    for (size_t i = 0; i < FUNCTION_COUNT; i++) {
        nearest_offer(&nearest, function_names[i]);
        if (fnmatch(pattern, function_names[i], 0) == 0) {
            filter[i] = '1';
            found = true;
        }
    }
    if (found)
        return PMX_OK;
    AUTO_FREE char *hint = nearest.best ? xasprintf("Did you mean %s?", nearest.best)
                                        : xstrdup("Name a function, or several as in clGet*Info.");
    return pmx->fail(PMX_INVALID_ARGUMENT, hint, "the API filter '%s' matches no OpenCL function",
                     pattern);
}

static int make_filter(const pmx_value *options, char *filter)
{
    AUTO_WORDS struct words patterns = {0};
    words_add_list(&patterns, pmx_get(options, "api_filter"));
    int status = read_list_file(pmx_text(options, "api_filter_file", NULL), &patterns);
    memset(filter, '0', FUNCTION_COUNT);
    for (size_t i = 0; i < patterns.count && !status; i++)
        status = filter_out(patterns.items[i], filter);
    return status;
}

/* Lists of libraries are split at blanks and colons, so such a path gets a link. Yours to free. */
static char *loadable_tracer(const char *folder)
{
    AUTO_FREE char *tracer = find_tracer();
    if (!tracer || !strpbrk(tracer, " \t\n:$"))
        return tracer ? xstrdup(tracer) : NULL;
    char *link = xasprintf("%s.so", folder);
    if (symlink(tracer, link) == 0)
        return link;
    fail_errno("cannot make the link %s", link);
    free(link);
    return NULL;
}

static void extend_variable(struct words *env, const char *name, const char *value)
{
    const char *before = pmx->program_getenv(name);
    if (before && *before)
        words_printf(env, "%s=%s:%s", name, before, value);
    else
        words_printf(env, "%s=%s", name, value);
}

static int run_traced(const pmx_value *params, const char *filter, const char *folder,
                      pmx_result *result)
{
    const pmx_value *options = pmx_get(params, "options");
    AUTO_FREE char *tracer = loadable_tracer(folder);
    if (!tracer)
        return pmx->status();
    double delay = pmx_number(params, "start_delay_sec", 0);
    AUTO_WORDS struct words env = {0};
    words_printf(&env, TRACER_VARIABLE "=%.0f %d %.0f %s %s", pmx_number(options, "max_calls", 1),
                 pmx_flag(options, "collapse"), delay > 0 ? (monotonic_seconds() + delay) * 1e9 : 0,
                 filter, folder);
    extend_variable(&env, "LD_PRELOAD", tracer);
    extend_variable(&env, "OPENCL_LAYERS", tracer);
    /* A program built with AddressSanitizer would refuse to start after a preloaded library. */
    extend_variable(&env, "ASAN_OPTIONS", "verify_asan_link_order=0");
    pmx_process *program = pmx->program_start(result, words_argv(&env));
    return program ? pmx->process_finish(program, NULL) : pmx->status();
}

static int read_trace_file(const char *path, struct activity *activity, struct rules *rules,
                           pmx_result *result)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    struct stat file;
    if (fd < 0 || fstat(fd, &file))
        return fail_errno("cannot read the trace %s", path);
    size_t size = (size_t)file.st_size;
    void *records = size ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0) : NULL;
    if (records == MAP_FAILED)
        return fail_errno("cannot map the trace %s", path);
    read_records(records, size / sizeof(union record), activity, rules, result);
    if (size)
        munmap(records, size);
    return PMX_OK;
}

static int read_traces(const pmx_value *params, const char *filter, const char *folder,
                       pmx_result *result)
{
    AUTO_ACTIVITY struct activity *activity = activity_new();
    AUTO_RULES struct rules *rules = rules_new();
    rules_skip_listed(rules, pmx->settings("opencl"));
    rules_skip_listed(rules, pmx_get(params, "options"));
    for (size_t i = 0; i < FUNCTION_COUNT; i++)
        if (filter[i] == '1')
            rules_filtered(rules, function_names[i]);

    AUTO_WORDS struct words files = {0};
    int status = list_dir(folder, &files) ? PMX_OK : fail_errno("cannot list %s", folder);
    for (size_t i = 0; i < files.count && !status; i++) {
        AUTO_FREE char *path = xasprintf("%s/%s", folder, files.items[i]);
        status = read_trace_file(path, activity, rules, result);
    }
    if (!files.count)
        add_line(
            pmx->result_info(result), "warnings",
            "no OpenCL call was recorded. A program that makes some is missed if it is static, "
            "32-bit or setuid, or opens a libOpenCL that has no layers (OPENCL_LAYERS) with "
            "dlopen");
    rules_write(rules, result, activity_write(activity, result));
    return status;
}

static int collect(const pmx_value *params, pmx_result *result)
{
    char filter[FUNCTION_COUNT + 1] = "";
    int status = make_filter(pmx_get(params, "options"), filter);
    AUTO_FREE char *folder = status ? NULL : make_run_folder();
    if (!folder)
        return pmx->status();
    pmx_put_text(pmx->result_info(result), "analysis", "trace");
    warn_of_sampling("opencl", params, result);
    status = run_traced(params, filter, folder, result);
    if (!status)
        status = read_traces(params, filter, folder, result);
    remove_tree(folder);
    return status;
}

static const struct pmx_plugin plugin = {
    PMX_PLUGIN_HEAD,      .kind = PMX_BACKEND, .name = "opencl", .version = PACKAGE_VERSION,
    .manifest = manifest, .accepts = accepts,  .check = check,   .system_info = system_info,
    .collect = collect,
};
PMX_PLUGIN(plugin)
