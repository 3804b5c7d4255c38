#include "core/plugins/loader.h"

#include "core/base/error.h"
#include "core/base/installation.h"
#include "core/base/json.h"
#include "core/base/params.h"
#include "core/base/pulse.h"
#include "core/base/sized.h"
#include "core/base/value.h"
#include "core/config/config.h"
#include "core/plugins/declarations.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/values.h>

#include <ctype.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <sys/stat.h>
#include <unistd.h>

#define REBUILD "Rebuild it against this profmux's headers, or remove it."
#define LONGEST_NAME 63

static struct plugin *loaded;

const char *plugin_kind_name(uint32_t kind)
{
    static const char *const names[] = {NULL, "backend", "frontend", "extension"};
    return kind < COUNT_OF(names) ? names[kind] : NULL;
}

char *plugin_section(const char *kind, const char *name)
{
    return xasprintf("%s.%s", same(kind, "extension") ? "plugin" : kind, name);
}

static bool is_name(const char *name)
{
    for (const char *at = name; at && *at; at++)
        if (!isalnum((unsigned char)*at) && *at != '-' && *at != '_')
            return false;
    return name && *name && strlen(name) <= LONGEST_NAME;
}

static int check_table(const struct pmx_plugin *table)
{
    if (table->abi_major != PMX_ABI_MAJOR || table->abi_minor > PMX_ABI_MINOR)
        return fail(PMX_UNAVAILABLE, "Upgrade profmux, or rebuild the plugin against this one.",
                    "it is built for ABI %u.%u, and this profmux has ABI %d.%d", table->abi_major,
                    table->abi_minor, PMX_ABI_MAJOR, PMX_ABI_MINOR);
    if (!plugin_kind_name(table->kind) || !is_name(table->name))
        return fail(PMX_UNAVAILABLE, REBUILD, "its table has no valid kind and name");
    if (table->kind == PMX_FRONTEND && !table->serve)
        return fail(PMX_UNAVAILABLE, REBUILD, "it is a frontend without serve()");
    if (table->kind == PMX_BACKEND && !table->collect && !table->timechart && !table->roofline)
        return fail(PMX_UNAVAILABLE, REBUILD,
                    "it is a backend without collect(), timechart() or roofline()");
    return PMX_OK;
}

static int check_manifest(const struct pmx_plugin *table, const pmx_value *manifest)
{
    int status = params_check_declared(pmx_get(manifest, "settings"));
    if (!status)
        status = params_check_declared(pmx_get(manifest, "options"));
    PMX_EACH (backend, pmx_get(manifest, "backends"))
        if (!is_name(pmx_text(backend, "name", NULL)))
            return fail(PMX_UNAVAILABLE, REBUILD, "a backend lacks a name");
    PMX_EACH (operation, pmx_get(manifest, "operations")) {
        if (!is_name(pmx_text(operation, "name", NULL)) || !table->operate)
            return fail(PMX_UNAVAILABLE, REBUILD, "an operation lacks a name, or operate()");
        AUTO_VALUE pmx_value *whole = declaration_expanded(operation, manifest);
        if (!status)
            status = whole ? params_check_declared(pmx_get(whole, "params")) : error_status();
    }
    PMX_EACH (format, pmx_get(manifest, "formats"))
        if (!is_name(pmx_text(format, "name", NULL)) || !table->write)
            return fail(PMX_UNAVAILABLE, REBUILD, "a format lacks a name, or write()");
    return status;
}

/* dlopen would map such a file, and crash on its missing part. */
static bool is_cut_short(const char *path)
{
    ElfW(Ehdr) header;
    struct stat info;
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    return fd >= 0 && !fstat(fd, &info) && read(fd, &header, sizeof header) == sizeof header &&
           !memcmp(header.e_ident, ELFMAG, SELFMAG) && header.e_ehsize == sizeof header &&
           header.e_shoff + (uint64_t)header.e_shnum * header.e_shentsize > (uint64_t)info.st_size;
}

static int read_table(const char *path, struct pmx_plugin *table)
{
    if (is_cut_short(path))
        return fail(PMX_UNAVAILABLE, "Install it again.", "it is cut short");
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        const char *why = dlerror();
        if (starts_with(why, path) && why[strlen(path)] == ':')
            why += strlen(path) + 2;
        return fail(PMX_UNAVAILABLE, "Install the library that it needs, rebuild it, or remove it.",
                    "it cannot be loaded: %s", why);
    }
    const struct pmx_plugin *(*entry)(const struct pmx_host *) = dlsym(library, "profmux_plugin");
    if (!entry)
        return fail(PMX_UNAVAILABLE, "A plugin gets that symbol from PMX_PLUGIN().",
                    "it lacks the symbol profmux_plugin");
    const struct pmx_plugin *theirs = entry(pmx);
    if (!theirs)
        return fail(PMX_UNAVAILABLE, REBUILD, "it gave no table");
    sized_read(table, sizeof *table, theirs);
    return check_table(table);
}

static struct plugin *enlist(const char *path, const struct pmx_plugin *table, pmx_value *manifest)
{
    struct plugin *plugin = xmalloc(sizeof *plugin);
    *plugin = (struct plugin){*table, xstrdup(path), manifest, pmx_new_map(), NULL, loaded};
    AUTO_FREE char *section = plugin_section(plugin_kind_name(table->kind), table->name);
    if (config_resolve(section, pmx_get(manifest, "settings"), plugin->settings, NULL))
        plugin->settings_fault = value_copy(error_value());
    return loaded = plugin;
}

static struct plugin *admit(const char *path, const struct pmx_plugin *table)
{
    const char *json = table->manifest ? table->manifest : "{}";
    pmx_value *manifest = json_parse(json, strlen(json));
    if (manifest && !check_manifest(table, manifest))
        return enlist(path, table, manifest);
    value_free(manifest);
    fail_within(PMX_UNAVAILABLE, "its manifest is wrong");
    return NULL;
}

struct plugin *plugin_as_backend(const struct plugin *plugin, const char *name,
                                 const pmx_value *manifest)
{
    struct plugin *known = plugin_loaded(name);
    if (known)
        return known;
    struct pmx_plugin table = plugin->table;
    table.name = xstrdup(name);
    table.kind = PMX_BACKEND;
    return enlist("", &table, value_copy(manifest));
}

struct plugin *plugin_loaded_from(const char *path)
{
    struct plugin *plugin = loaded;
    while (plugin && !same(plugin->path, path))
        plugin = plugin->next;
    return plugin;
}

struct plugin *plugin_load(const char *path)
{
    if (plugin_loaded_from(path))
        return plugin_loaded_from(path);
    if (check_trust(path))
        return NULL;
    struct plugin file = {.table.name = base_name(path)};
    struct visit visit = plugin_enter(&file);
    struct pmx_plugin table = {0};
    return plugin_leave(&visit, read_table(path, &table)) ? NULL : admit(path, &table);
}

struct plugin *plugin_loaded(const char *name)
{
    struct plugin *plugin = loaded;
    while (plugin && !same(plugin->table.name, name))
        plugin = plugin->next;
    return plugin;
}

const char *plugin_running(void)
{
    return own_pulse->plugin;
}

int plugin_check_settings(const struct plugin *plugin)
{
    return plugin->settings_fault ? fail_again(plugin->settings_fault) : PMX_OK;
}

struct visit plugin_enter(const struct plugin *plugin)
{
    struct visit visit = {.plugin = plugin};
    memcpy(visit.outer, own_pulse->plugin, sizeof visit.outer);
    pulse_set_plugin(plugin ? plugin->table.name : "");
    error_clear();
    return visit;
}

int plugin_leave(const struct visit *visit, int status)
{
    pulse_set_plugin(visit->outer);
    if (status && !error_status() && visit->plugin)
        fail(status, "Report this to the plugin's author.", "the plugin %s failed without a reason",
             visit->plugin->table.name);
    return status ? error_status() : PMX_OK;
}
