/* The VTune backend: its vtable, and what it says about this host. */
#include "plugins/vtune/vtune.h"

#include "plugins/common/topology.h"
#include <profmux/sdk/file.h>

#include <ctype.h>
#include <string.h>
#include <unistd.h>

static const char manifest[] = {
#include "plugins/vtune/manifest.json.inc"
};

static int accepts(const char *operation, const pmx_value *params)
{
    AUTO_FREE char *vtune = find_vtune();
    if (!vtune)
        return pmx->status();
    return same(operation, "system_info") ? PMX_OK : check_request(params);
}

static int describe_tool(const char *vtune, pmx_value *map)
{
    pmx_put_text(map, "binary", vtune);
    AUTO_FREE char *version = vtune_version(vtune);
    if (!version)
        return pmx->status();
    pmx_put_text(map, "version", version);
    return PMX_OK;
}

/* Adds {name, description} for each known analysis that is a word of the tool's help. */
static int list_analyses(const char *vtune, pmx_value *items)
{
    AUTO_TOOL_RUN struct tool_run run = {0};
    AUTO_WORDS struct words words = {0};
    int status = run_tool((const char *const[]){vtune, "-help", "collect", NULL}, NULL, &run);
    words_split(&words, run.output, " \t\n,");
    add_info_item(items, "tbp", "CPU time by function: VTune's hotspots");
    for (const struct analysis *analysis = analyses; analysis->name; analysis++) {
        size_t i = 0;
        while (i < words.count && !same(words.items[i], analysis->name))
            i++;
        if (i < words.count)
            add_info_item(items, analysis->name, analysis->description);
    }
    return status;
}

/* The tool answers `event-config=?` with a name and a description a line, and runs nothing. */
static int list_events(const char *vtune, pmx_value *items)
{
    const char *argv[] = {vtune, "-collect-with", "runsa", "-knob", "event-config=?",
                          "--",  "/bin/true",     NULL};
    AUTO_TOOL_RUN struct tool_run run = {0};
    AUTO_WORDS struct words lines = {0};
    int status = run_tool(argv, NULL, &run);
    words_split(&lines, run.output, "\n");
    for (size_t i = 0; i < lines.count; i++) {
        char *name = lines.items[i];
        size_t length = strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.");
        if (name[length] == ':') /* OFFCORE_RESPONSE:request=DEMAND_RFO */
            length += strcspn(name + length, " \t");
        if (!isupper((unsigned char)*name) || strcspn(name, "_.") + 1 >= length ||
            !strchr(" \t", name[length]))
            continue;
        char *description = name + length + (name[length] != '\0');
        name[length] = '\0';
        add_info_item(items, name, trim(description));
    }
    if (status || pmx_count(items))
        return status;
    return fail_tool(&run, PMX_UNAVAILABLE,
                     "Events need an Intel CPU that this VTune knows, with its counters visible.",
                     "lists no events");
}

static bool has_sampling_driver(void)
{
    return is_dir("/sys/module/sep5") || is_dir("/sys/module/sep4_1");
}

static void note_obstacles(pmx_value *reply)
{
    AUTO_BUF struct buf cpus = {0};
    read_file("/proc/cpuinfo", &cpus, 16 << 20);
    if (!strstr(buf_text(&cpus), "GenuineIntel"))
        add_line(reply, "notes",
                 "This CPU is not Intel's: only user-mode analyses (tbp, threading) work.");
    else if (geteuid() && !has_sampling_driver() && perf_event_paranoid() > 0)
        add_line(reply, "notes",
                 "Hardware analyses may need Intel's sampling driver, or `sudo sysctl "
                 "kernel.perf_event_paranoid=0` (it is %d).",
                 perf_event_paranoid());
    if (geteuid() && ptrace_scope())
        add_line(reply, "notes",
                 "User-mode analyses need `sudo sysctl kernel.yama.ptrace_scope=0` (it is %d).",
                 ptrace_scope());
}

static int check(pmx_value *reply)
{
    AUTO_FREE char *vtune = find_vtune();
    AUTO_VALUE pmx_value *items = pmx_new_list();
    pmx_put_flag(reply, "binary_found", vtune != NULL);
    if (!vtune || describe_tool(vtune, reply) || list_analyses(vtune, items))
        return pmx->status();
    put_available_analyses(reply, items);
    note_obstacles(reply);
    return PMX_OK;
}

static int system_info(const pmx_value *params, pmx_value *reply)
{
    const char *list = pmx_text(params, "list", NULL);
    AUTO_FREE char *vtune = find_vtune();
    pmx_value *fields = pmx_map(reply, "fields");
    if (!vtune || describe_tool(vtune, fields))
        return pmx->status();
    pmx_put_text(fields, "sampling_driver", has_sampling_driver() ? "loaded" : "not loaded");
    put_printf(fields, "perf_event_paranoid", "%d", perf_event_paranoid());
    put_printf(fields, "ptrace_scope", "%d", ptrace_scope());
    describe_topology("/sys", pmx_map(reply, "topology"));
    note_obstacles(reply);
    if (same(list, "timechart"))
        add_line(reply, "notes", "VTune records no timechart here; the native backend does.");
    if (same(list, "configs"))
        return list_analyses(vtune, pmx_list(reply, "items"));
    return same(list, "events") ? list_events(vtune, pmx_list(reply, "items")) : PMX_OK;
}

static int32_t recognise(const char *path, const char *head, size_t length)
{
    return is_vtune_result(path) ? 100 : recognise_report(head, length);
}

static int import(const char *path, pmx_result *result)
{
    if (is_vtune_result(path))
        return import_vtune_result(path, result);
    return read_report(path, &(struct reading){.result = result, .imported = true});
}

static const struct pmx_plugin plugin = {
    PMX_PLUGIN_HEAD,          .kind = PMX_BACKEND,
    .name = "vtune",          .version = PACKAGE_VERSION,
    .manifest = manifest,     .accepts = accepts,
    .check = check,           .system_info = system_info,
    .collect = vtune_collect, .report_raw = vtune_report_raw,
    .recognise = recognise,   .import = import,
};

PMX_PLUGIN(plugin)
