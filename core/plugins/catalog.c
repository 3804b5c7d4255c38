#include "core/plugins/catalog.h"

#include "core/base/error.h"
#include "core/base/installation.h"
#include "core/base/json.h"
#include "core/base/pulse.h"
#include "core/base/value.h"
#include "core/config/config.h"
#include "core/config/policy.h"
#include "core/plugins/declarations.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/values.h>

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define ANY_NAME "*"
#define LONGEST_LOAD_SEC 20
#define LARGEST_SURVEY (64 << 20)

static const pmx_value *whole_catalog;

static void plugin_dirs(struct words *dirs)
{
    words_add_list(dirs, pmx_get(core_settings(), "plugin_path"));
    words_add(dirs, own_plugin_dir());
}

/* A folder that cannot be read gets an entry too, so that its plugins do not just seem absent. */
static void plugin_files(const pmx_value *spared, struct words *paths, pmx_value *unreadable)
{
    AUTO_WORDS struct words dirs = {0};
    plugin_dirs(&dirs);
    for (size_t i = 0; i < dirs.count; i++) {
        AUTO_WORDS struct words names = {0};
        if (!list_dir(dirs.items[i], &names) && errno != ENOENT) {
            const char *why = strerror(errno);
            pmx_value *entry = pmx_map(unreadable, NULL);
            pmx_put_text(entry, "name", ANY_NAME);
            pmx_put_text(entry, "path", dirs.items[i]);
            put_printf(entry, "error", "the folder cannot be read: %s", why);
        }
        for (size_t j = 0; j < names.count; j++)
            if (ends_with(names.items[j], ".so") &&
                !(i + 1 == dirs.count && list_has(spared, names.items[j])))
                words_printf(paths, "%s/%s", dirs.items[i], names.items[j]);
    }
}

static pmx_value *inspect(const char *path)
{
    pmx_value *entry = pmx_new_map();
    const struct plugin *plugin = plugin_load(path);
    if (!plugin) {
        put_printf(entry, "error", "%s. %s", error_message(), pmx_text(error_value(), "hint", ""));
        return entry;
    }
    pmx_put_text(entry, "name", plugin->table.name);
    pmx_put_text(entry, "kind", plugin_kind_name(plugin->table.kind));
    pmx_put_text(entry, "version", plugin->table.version);
    put_printf(entry, "abi", "%u.%u", plugin->table.abi_major, plugin->table.abi_minor);
    pmx_put_flag(entry, "imports", plugin->table.recognise && plugin->table.import);
    pmx_put_copy(entry, "manifest", plugin->manifest);
    return entry;
}

static _Noreturn void survey(char *const *paths, int out)
{
    static struct pulse unwatched;
    own_pulse = &unwatched;
    dup2(STDERR_FILENO, STDOUT_FILENO);
    for (; *paths; paths++) {
        alarm((unsigned)ceil(
            fmin(pmx_number(core_settings(), "hang_timeout_sec", 0), LONGEST_LOAD_SEC)));
        /* The parent has no need to be told of a plugin that it has loaded itself. */
        AUTO_VALUE pmx_value *entry = plugin_loaded_from(*paths) ? pmx_new_map() : inspect(*paths);
        AUTO_FREE char *json = json_print(entry);
        dprintf(out, "%s\n", json);
    }
    _exit(0);
}

/* Adds an entry for each of the first paths, up to and with one that ends the survey. */
static void run_survey(char *const *paths, pmx_value *entries)
{
    int ends[2] = {-1, -1}, status = 0;
    pid_t child = pipe2(ends, O_CLOEXEC) ? -1 : fork();
    const char *trouble = child < 0 ? strerror(errno) : NULL;
    if (!child)
        survey(paths, ends[1]);
    close(ends[1]);
    AUTO_BUF struct buf lines = {0};
    read_fd(ends[0], &lines, LARGEST_SURVEY);
    close(ends[0]);
    if (child > 0)
        TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    const char *line = buf_text(&lines), *end;
    for (; *paths && (end = strchr(line, '\n')); paths++, line = end + 1) {
        pmx_value *entry =
            plugin_loaded_from(*paths) ? inspect(*paths) : json_parse(line, (size_t)(end - line));
        value_put(entries, NULL, entry ? entry : pmx_new_map());
    }
    if (!*paths)
        return;
    const char *remedy =
        trouble ? "Raise the limits on open files and processes" : "Rebuild it, or remove it";
    const char *death = WTERMSIG(status) == SIGALRM ? "it hangs" : "it crashes";
    if (!trouble)
        trouble = WIFSIGNALED(status) ? death : "it exits";
    put_printf(pmx_map(entries, NULL), "error", "it cannot be loaded: %s. %s.", trouble, remedy);
}

static bool is_named_after_itself(const pmx_value *entry)
{
    AUTO_FREE char *file = xasprintf("%s.so", pmx_text(entry, "name", ""));
    return same(base_name(pmx_text(entry, "path", "")), file);
}

/* Of two with one name the earlier wins, but a NAME.so beats any other file, as in plugin_find().
 */
static void hide_doubles(pmx_value *entries)
{
    PMX_EACH (entry, entries) {
        for (pmx_value *later = entry; (later = value_next(entries, later));) {
            if (pmx_get(entry, "error") || pmx_get(later, "error") ||
                !same(pmx_text(entry, "name", ""), pmx_text(later, "name", "")))
                continue;
            bool later_wins = is_named_after_itself(later) && !is_named_after_itself(entry);
            pmx_value *loser = later_wins ? entry : later;
            put_printf(loser, "error", "it is hidden by %s, which has the same name",
                       pmx_text(later_wins ? later : entry, "path", ""));
            value_put(loser, "manifest", NULL);
            value_put(loser, "imports", NULL);
        }
    }
}

/* A backend that the plugin of `entry` offers. A plugin of that name comes first. */
static void add_backend(pmx_value *entries, const pmx_value *entry, const char *name,
                        const pmx_value *about)
{
    if (list_find(entries, "name", name))
        return;
    pmx_value *backend = pmx_map(entries, NULL), *manifest = pmx_map(backend, "manifest");
    value_pick(backend, entry, KEYS("version", "abi", "path"));
    pmx_put_text(backend, "name", name);
    pmx_put_text(backend, "kind", "backend");
    pmx_put_flag(backend, "offered", true);
    value_pick(manifest, pmx_get(entry, "manifest"),
               KEYS("summary", "mode", "settings", "options", "takes"));
    value_pick(manifest, about, KEYS("summary", "options", "takes"));
    PMX_EACH (setting, pmx_get(manifest, "settings")) {
        const pmx_value *preset =
            pmx_get(pmx_get(about, "defaults"), pmx_text(setting, "name", ""));
        if (preset)
            pmx_put_copy(setting, "default", preset);
    }
}

bool offers_backends(const pmx_value *manifest)
{
    return pmx_get(manifest, "backends") || pmx_get(manifest, "backend_key");
}

static void add_offered_backends(pmx_value *entries)
{
    PMX_EACH (entry, entries) {
        const pmx_value *manifest = pmx_get(entry, "manifest");
        if (!offers_backends(manifest))
            continue;
        pmx_put_text(entry, "kind", "extension");
        PMX_EACH (about, pmx_get(manifest, "backends"))
            add_backend(entries, entry, pmx_text(about, "name", ""), about);
        AUTO_WORDS struct words configured = {0};
        config_backends_with(pmx_text(manifest, "backend_key", NULL), &configured);
        for (size_t i = 0; i < configured.count; i++)
            add_backend(entries, entry, configured.items[i], NULL);
    }
}

/* `spared` lists files of our own folder to pass over. */
static pmx_value *make_catalog(const pmx_value *spared)
{
    pmx_value *entries = pmx_new_list();
    AUTO_WORDS struct words paths = {0};
    AUTO_VALUE pmx_value *unreadable = pmx_new_list();
    plugin_files(spared, &paths, unreadable);
    fflush(NULL);
    for (size_t done; (done = pmx_count(entries)) < paths.count;)
        run_survey(paths.items + done, entries);
    const char *const *path = words_argv(&paths);
    for (pmx_value *entry = NULL; *path && (entry = value_next(entries, entry));) {
        const char *file = base_name(*path);
        if (!pmx_get(entry, "name"))
            put_printf(entry, "name", "%.*s", (int)(strlen(file) - strlen(".so")), file);
        pmx_put_text(entry, "path", *path++);
    }
    hide_doubles(entries);
    add_offered_backends(entries);
    PMX_EACH (entry, unreadable)
        pmx_put_copy(entries, NULL, entry);
    return entries;
}

const pmx_value *catalog(void)
{
    return whole_catalog ? whole_catalog : (whole_catalog = make_catalog(NULL));
}

const pmx_value *catalog_of_operations(void)
{
    static const pmx_value *entries;
    return entries ? entries
                   : (entries = make_catalog(core_declares("plugins_without_operations")));
}

static struct plugin *with_good_settings(struct plugin *plugin)
{
    return plugin && !plugin_check_settings(plugin) ? plugin : NULL;
}

struct plugin *plugin_of(const pmx_value *entry)
{
    struct plugin *plugin = plugin_load(pmx_text(entry, "path", ""));
    if (plugin && pmx_flag(entry, "offered"))
        plugin = plugin_as_backend(plugin, pmx_text(entry, "name", ""), pmx_get(entry, "manifest"));
    return with_good_settings(plugin);
}

static struct plugin *find_in_catalog(const char *name, const char *kind)
{
    const pmx_value *skipped = NULL;
    struct nearest nearest = {.word = name};
    AUTO_BUF struct buf names = {0};
    PMX_EACH (entry, catalog()) {
        const char *other = pmx_text(entry, "name", "");
        if (pmx_get(entry, "error")) {
            skipped = !skipped && (same(other, name) || same(other, ANY_NAME)) ? entry : skipped;
        } else if (same(pmx_text(entry, "kind", NULL), kind)) {
            if (!strcasecmp(other, name))
                return plugin_of(entry);
            nearest_offer(&nearest, other);
            buf_join(&names, ", ", other);
        }
    }
    AUTO_FREE char *hint = names.length ? xasprintf("These are installed: %s.", names.data)
                                        : xasprintf("Install it into %s.", own_plugin_dir());
    if (skipped)
        fail(PMX_UNAVAILABLE, hint, "the plugin %s is skipped: %s", pmx_text(skipped, "path", ""),
             pmx_text(skipped, "error", ""));
    else
        fail_near(PMX_NOT_FOUND, &nearest, hint, "there is no %s named '%s'", kind, name);
    return NULL;
}

struct plugin *plugin_by_file_name(const char *name, uint32_t kind)
{
    AUTO_WORDS struct words dirs = {0};
    plugin_dirs(&dirs);
    for (size_t i = 0; i < dirs.count && !strchr(name, '/'); i++) {
        AUTO_FREE char *path = xasprintf("%s/%s.so", dirs.items[i], name);
        const pmx_value *surveyed = list_find(whole_catalog, "path", path);
        struct plugin *plugin =
            is_file(path) && !pmx_get(surveyed, "error") ? plugin_load(path) : NULL;
        if (plugin && plugin->table.kind == kind && same(plugin->table.name, name) &&
            !offers_backends(plugin->manifest))
            return plugin;
    }
    return NULL;
}

struct plugin *plugin_find(const char *name, uint32_t kind)
{
    struct plugin *plugin = plugin_by_file_name(name, kind);
    return plugin ? with_good_settings(plugin) : find_in_catalog(name, plugin_kind_name(kind));
}

struct plugin *plugin_of_ours(const char *name)
{
    AUTO_FREE char *path = xasprintf("%s/%s.so", own_plugin_dir(), name);
    if (!is_file(path))
        return plugin_find(name, PMX_EXTENSION);
    struct plugin *plugin = plugin_load(path);
    if (!plugin)
        fail_within(PMX_UNAVAILABLE, "the plugin %s is skipped", path);
    return with_good_settings(plugin);
}

const pmx_value *plugin_settings(const char *name)
{
    const struct plugin *plugin = plugin_loaded(name);
    if (plugin)
        return plugin->settings;
    if (same(name, "core"))
        return core_settings();
    if (same(name, "policy"))
        return policy_summary();
    plugin = name ? plugin_find(name, PMX_FRONTEND) : NULL;
    return plugin ? plugin->settings : NULL;
}
