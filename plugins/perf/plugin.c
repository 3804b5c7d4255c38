/* The perf backend: its vtable, and what it says about this host. */
#include "plugins/perf/perf.h"

#include "plugins/common/topology.h"
#include "plugins/perf/script_line.h"
#include <profmux/sdk/text_file.h>

#include <string.h>
#include <unistd.h>

#define SHORTEST_ADDRESS 6 /* of code in a process, in hex digits */
#define INSTALL_HINT                                                                               \
    "Install linux-perf (Debian), linux-tools-$(uname -r) (Ubuntu) or perf (Fedora, RHEL, SUSE)."

static const char manifest[] = {
#include "plugins/perf/manifest.json.inc"
};

char *find_perf(void)
{
    struct tool_search search = {
        .setting = "binary in [backend.perf]",
        .configured = pmx_text(pmx->settings("perf"), "binary", NULL),
        .names = (const char *const[]){"perf", NULL},
        .hint = INSTALL_HINT,
    };
    return find_tool(&search);
}

static int accepts(const char *operation, const pmx_value *params)
{
    AUTO_FREE char *perf = find_perf();
    if (!perf)
        return pmx->status();
    return same(operation, "system_info") ? PMX_OK : check_request(params);
}

/* Ubuntu's perf is a script, which fails where the package for the running kernel is missing. */
static int describe_tool(const char *perf, pmx_value *map)
{
    AUTO_TOOL_RUN struct tool_run run = {0};
    pmx_put_text(map, "binary", perf);
    int status = run_tool((const char *const[]){perf, "--version", NULL}, NULL, &run);
    if (status)
        return status;
    AUTO_FREE char *version = tool_line(&run, "perf version");
    if (!version)
        return fail_tool(&run, PMX_UNAVAILABLE, INSTALL_HINT, "does not tell its version");
    pmx_put_text(map, "version", version);
    return PMX_OK;
}

static int check(pmx_value *reply)
{
    AUTO_FREE char *perf = find_perf();
    pmx_put_flag(reply, "binary_found", perf != NULL);
    if (!perf || describe_tool(perf, reply))
        return pmx->status();

    AUTO_FREE char *output = xasprintf("--output=%s/" PERF_DATA, pmx->scratch_dir());
    const char *trial[] = {perf,
                           "record",
                           "--no-bpf-event",
                           "--no-buildid",
                           "--no-buildid-cache",
                           "--event=cpu-clock",
                           output,
                           "--",
                           "sleep",
                           "0",
                           NULL};
    AUTO_TOOL_RUN struct tool_run run = {0};
    int status = run_tool(trial, NULL, &run);
    if (status || !tool_succeeded(&run))
        return status ? status : explain_record_failure(&run);
    pmx_put_text(pmx_list(reply, "available_analyses"), NULL, "tbp");
    int paranoid = perf_event_paranoid();
    if (geteuid() && paranoid > 0)
        add_line(reply, "notes", "kernel.perf_event_paranoid is %d: `system_wide` needs 0%s.",
                 paranoid, paranoid > 1 ? ", and time in the kernel is sampled only from 1" : "");
    return PMX_OK;
}

/* Each is a line "  NAME [OR ALIAS]  [Kind]", or only "  NAME" for a vendor's own. */
static int list_events(const char *perf, pmx_value *reply)
{
    const char *argv[] = {perf, "list", "--no-desc", "hw", "sw", "cache", "pmu", NULL};
    AUTO_TOOL_RUN struct tool_run run = {0};
    int status = run_tool_checked(argv, NULL, &run, "Run `perf list` to see why.");
    char *rest = run.output;
    for (char *line; !status && (line = strsep(&rest, "\n"));) {
        if (!starts_with(line, "  ") || !line[2] || line[2] == ' ' || strstr(line, "[Tool event]"))
            continue;
        char *kind = strchr(line, '[');
        if (kind)
            kind[strcspn(kind, "]")] = '\0';
        line += 2;
        line[strcspn(line, " ")] = '\0';
        if (!same(line, "dummy") && !same(line, "bpf-output"))
            add_info_item(pmx_list(reply, "items"), line, kind ? kind + 1 : "Vendor event");
    }
    return status;
}

static int system_info(const pmx_value *params, pmx_value *reply)
{
    const char *list = pmx_text(params, "list", NULL);
    AUTO_FREE char *perf = find_perf();
    pmx_value *fields = pmx_map(reply, "fields");
    if (!perf || describe_tool(perf, fields))
        return pmx->status();
    put_printf(fields, "perf_event_paranoid", "%d", perf_event_paranoid());
    describe_topology("/sys", pmx_map(reply, "topology"));
    if (same(list, "configs"))
        add_info_item(pmx_list(reply, "items"), "tbp",
                      "CPU time by function, from the cpu-clock event");
    if (same(list, "timechart"))
        add_line(reply, "notes", "perf records no timechart; the native backend does.");
    return same(list, "events") ? list_events(perf, reply) : PMX_OK;
}

/* How sure it is that a text is the output of `perf script`, by the fields of its first sample. */
enum script_score { NO_SCRIPT = 0, BARE_SCRIPT = 30, SPARSE_SCRIPT = 45, FULL_SCRIPT = 60 };

/* Only the width of an address tells such lines from other text. */
static bool is_bare_sample(const char *line, const char *next)
{
    if (*line == '\t' || *next == '\t') {
        AUTO_FREE char *frame = xasprintf(" %s", (*line == '\t' ? line : next) + 1);
        return find_address_column(frame) == frame;
    }
    const char *address = find_address_column(line), *next_address = find_address_column(next);
    if (!address || !next_address)
        return address && starts_with(next, "  ") && strpbrk(next, ":["); /* its source line */
    bool is_long = strspn(address + strspn(address, " "), "0123456789abcdef") >= SHORTEST_ADDRESS;
    return is_long && address - line == next_address - next;
}

static enum script_score score_script(char *line, char *next)
{
    struct head_line first;
    struct frame_line frame;
    if (parse_head_line(line, &first)) {
        bool has_frame = parse_frame_line(first.rest, &frame) || parse_frame_line(next, &frame);
        return has_frame ? FULL_SCRIPT : NO_SCRIPT;
    }
    if (*line == '\t' || !parse_sparse_head_line(line, &first))
        return is_bare_sample(line, next) ? BARE_SCRIPT : NO_SCRIPT;
    if (*next == '\t')
        return parse_frame_line(next, &frame) ? SPARSE_SCRIPT : NO_SCRIPT;
    bool is_padded = strstr(first.rest, "   ") || first.time >= 0;
    bool has_frame = parse_frame_line(first.rest, &frame) && (*frame.module || is_padded);
    return has_frame ? SPARSE_SCRIPT : NO_SCRIPT;
}

static enum script_score score_text(struct text_file *text)
{
    char *line;
    do {
        line = text_next(text);
    } while (line && (*line == '#' || !line[strspn(line, " ")] || strstr(line, " PERF_RECORD_")));
    if (!line)
        return NO_SCRIPT;
    AUTO_FREE char *first = xstrdup(line);
    line = text_next(text);
    AUTO_FREE char *next = xstrdup(line ? line : "");
    return score_script(first, next);
}

static int32_t recognise(const char *path, const char *head, size_t length)
{
    if (is_perf_data(path))
        return 100;
    AUTO_TEXT struct text_file text = {0};
    text_open_bytes(&text, path, head, head ? length : 0);
    return score_text(&text);
}

/* Without a header, only the samples name the events. */
static void preview_events(const char *path, struct script *script)
{
    AUTO_TEXT struct text_file text = {0};
    text_open_verbatim(&text, path);
    for (char *line; (line = text_next(&text)) && !starts_with(line, "# event : ");)
        script_preview_line(script, line);
}

static int import_script_text(const char *path, pmx_result *result)
{
    AUTO_TEXT struct text_file text = {0};
    AUTO_SCRIPT struct script script = {.result = result, .imported = true, .any_fields = true};
    text_open_verbatim(&text, path);
    script.bare = score_text(&text) == BARE_SCRIPT;
    text_close(&text);
    if (!script.bare)
        preview_events(path, &script);
    text_open_verbatim(&text, path);
    for (char *line; (line = text_next(&text));) {
        if (script_add_line(&script, line))
            continue;
        if (text.unended)
            return text_fail_cut_short(&text, "it ends inside a sample");
        return text_fail(&text, "Save the output of a plain `perf script`, or import perf.data.",
                         "this is neither a sample nor a frame");
    }
    script_finish(&script);
    warn_if_unended(&text, result);
    return text.status;
}

static int import(const char *path, pmx_result *result)
{
    if (is_perf_data(path))
        return import_perf_data(path, result);
    return import_script_text(path, result);
}

static const struct pmx_plugin plugin = {
    PMX_PLUGIN_HEAD,         .kind = PMX_BACKEND,
    .name = "perf",          .version = PACKAGE_VERSION,
    .manifest = manifest,    .accepts = accepts,
    .check = check,          .system_info = system_info,
    .collect = perf_collect, .report_raw = perf_report_raw,
    .recognise = recognise,  .import = import,
};

PMX_PLUGIN(plugin)
