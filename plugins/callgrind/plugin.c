/* The callgrind backend: its vtable, what it tells about this host, and its importer. */
#include "plugins/callgrind/collect.h"
#include "plugins/callgrind/events.h"
#include "plugins/callgrind/format.h"
#include "plugins/callgrind/profile.h"
#include "plugins/callgrind/valgrind.h"
#include "plugins/common/topology.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/tool.h>

#include <sys/stat.h>

static const char manifest[] = {
#include "plugins/callgrind/manifest.json.inc"
};

static int accepts(const char *operation, const pmx_value *params)
{
    AUTO_FREE char *valgrind = find_valgrind();
    if (!valgrind)
        return pmx->status();
    return same(operation, "system_info") ? PMX_OK : check_request(params);
}

static int describe_tool(pmx_value *map)
{
    AUTO_FREE char *valgrind = find_valgrind();
    AUTO_TOOL_RUN struct tool_run run = {0};
    if (!valgrind)
        return pmx->status();
    pmx_put_text(map, "binary", valgrind);
    if (run_tool(KEYS(valgrind, "--tool=callgrind", "--command-line-only=yes", "--version"), NULL,
                 &run))
        return pmx->status();
    AUTO_FREE char *version = tool_line(&run, "valgrind-");
    if (!version)
        return fail_tool(&run, PMX_UNAVAILABLE, "Install the package valgrind again.",
                         "does not tell its version");
    pmx_put_text(map, "version", version);
    return PMX_OK;
}

static int check(pmx_value *reply)
{
    int status = describe_tool(reply);
    pmx_put_flag(reply, "binary_found", pmx_get(reply, "binary") != NULL);
    if (status)
        return status;
    AUTO_VALUE pmx_value *configs = pmx_new_list();
    list_configs(configs);
    put_available_analyses(reply, configs);
    return PMX_OK;
}

static int system_info(const pmx_value *params, pmx_value *reply)
{
    const char *list = pmx_text(params, "list", NULL);
    describe_topology("/sys", pmx_map(reply, "topology"));
    if (same(list, "configs"))
        list_configs(pmx_list(reply, "items"));
    if (same(list, "events"))
        list_events(pmx_list(reply, "items"));
    if (same(list, "timechart"))
        add_line(reply, "notes", "callgrind records no timechart; the native backend does.");
    return describe_tool(pmx_map(reply, "fields"));
}

/* One run writes a file for each process, thread and dump, and an empty one beside them. */
static void list_dumps(const char *folder, struct words *paths)
{
    AUTO_WORDS struct words names = {0};
    list_dir_by_number(folder, &names);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *path = xasprintf("%s/%s", folder, names.items[i]);
        struct stat file;
        if (starts_with(names.items[i], DUMP_PREFIX) && !stat(path, &file) &&
            S_ISREG(file.st_mode) && file.st_size)
            words_add(paths, path);
    }
}

static int32_t recognise(const char *path, const char *head, size_t length)
{
    if (head)
        return is_callgrind_head(head, length) ? 100 : 0;
    AUTO_WORDS struct words paths = {0};
    list_dumps(path, &paths);
    return paths.count ? 50 : 0;
}

static int import(const char *path, pmx_result *result)
{
    AUTO_WORDS struct words paths = {0};
    if (is_dir(path))
        list_dumps(path, &paths);
    else
        words_add(&paths, path);
    AUTO_PROFILE struct profile *profile = profile_new(result, NULL);
    for (size_t i = 0; i < paths.count; i++)
        if (profile_add_file(profile, paths.items[i]))
            return pmx->status();
    profile_finish(profile);
    return PMX_OK;
}

static const struct pmx_plugin plugin = {
    PMX_PLUGIN_HEAD,
    .kind = PMX_BACKEND,
    .name = "callgrind",
    .version = PACKAGE_VERSION,
    .manifest = manifest,
    .accepts = accepts,
    .check = check,
    .system_info = system_info,
    .collect = callgrind_collect,
    .recognise = recognise,
    .import = import,
};

PMX_PLUGIN(plugin)
