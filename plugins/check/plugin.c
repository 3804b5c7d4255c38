/* The operations that tell what this host and its backends can do. */
#include <profmux/sdk/host.h>
#include <profmux/sdk/values.h>

#include <sys/utsname.h>

static const char manifest[] = {
#include "plugins/check/manifest.json.inc"
};

/* The request's `backend`, else the configured ones. */
static void list_candidates(const pmx_value *params, struct words *names)
{
    words_split(names, pmx_text(params, "backend", ""), ",");
    if (!names->count)
        words_add_list(names, pmx_get(pmx->settings("core"), "backend"));
}

/* What the backend says of itself, with `mode` and, if it is unavailable, `reason`. */
static pmx_value *examine(const char *name)
{
    pmx_value *findings = pmx_new_map();
    AUTO_VALUE pmx_value *params = pmx_new_map();
    pmx_put_text(params, "backend", name);
    if (pmx->backend_ask("check", params, NULL, findings)) {
        pmx_put_text(findings, "mode", "unavailable");
        put_printf(findings, "reason", "%s. %s", pmx_text(pmx->error(), "message", ""),
                   pmx_text(pmx->error(), "hint", ""));
    }
    return findings;
}

static bool is_usable(const pmx_value *findings)
{
    return !pmx_get(findings, "reason");
}

static void put_backends(pmx_value *reply, const pmx_value *all, const struct words *configured,
                         const char *chosen)
{
    AUTO_VALUE pmx_value *names = pmx_new_list();
    put_words(names, words_argv(configured));
    pmx_value *backends = pmx_list(reply, "backends");
    PMX_EACH (findings, all) {
        const char *name = pmx->value_key(findings);
        pmx_value *entry = pmx_map(backends, NULL);
        pmx_put_text(entry, "name", name);
        pmx_put_copy(entry, "mode", pmx_get(findings, "mode"));
        const char *standing = list_has(names, name) ? "next in line" : "used only when named";
        if (same(name, chosen))
            standing = "in use";
        pmx_put_text(entry, "reason", pmx_text(findings, "reason", standing));
    }
}

static int check(const pmx_value *params, pmx_value *reply)
{
    AUTO_VALUE pmx_value *remarks = pmx_new_map();
    AUTO_VALUE pmx_value *installed = pmx_new_map();
    AUTO_WORDS struct words names = {0};
    list_candidates(params, &names);
    if (pmx->call("config", NULL, remarks) || pmx->call("plugins", NULL, installed) ||
        pmx->backend_ask("names", params, NULL, NULL))
        return pmx->status();
    PMX_EACH (note, pmx_get(installed, "notes"))
        add_line(remarks, "notes", "%s", pmx->value_text(note));

    AUTO_VALUE pmx_value *all = pmx_new_map();
    const pmx_value *chosen = NULL;
    for (size_t i = 0; i < names.count; i++) {
        if (pmx_get(all, names.items[i]))
            continue;
        const pmx_value *findings = pmx->value_put(all, names.items[i], examine(names.items[i]));
        if (!chosen || (!is_usable(chosen) && is_usable(findings)))
            chosen = findings;
    }
    PMX_EACH (entry, pmx_get(installed, "plugins")) {
        const char *name = pmx_text(entry, "name", "");
        if (pmx_text(entry, "error", NULL))
            add_line(remarks, "notes", "%s is skipped: %s", pmx_text(entry, "path", ""),
                     pmx_text(entry, "error", ""));
        else if (same(pmx_text(entry, "kind", NULL), "backend") && !pmx_get(all, name))
            pmx->value_put(all, name, examine(name));
    }

    struct utsname system;
    uname(&system);
    pmx_put_text(reply, "server", PACKAGE_NAME);
    pmx_put_text(reply, "backend", pmx->value_key(chosen));
    pmx_put_text(reply, "mode", pmx_text(chosen, "mode", "unavailable"));
    pmx_put_text(reply, "binary", pmx_text(chosen, "binary", NULL));
    pmx_put_flag(reply, "binary_found", pmx_flag(chosen, "binary_found"));
    pmx_put_text(reply, "version", pmx_text(chosen, "version", NULL));
    put_printf(reply, "platform", "%s %s %s", system.sysname, system.release, system.machine);
    pmx_put_text(reply, "results_dir", pmx_text(pmx->settings("core"), "results_dir", NULL));
    pmx_put_copy(reply, "policy", pmx_get(pmx->settings("policy"), "rules"));
    pmx_list(reply, "available_analyses");
    value_pick(reply, chosen, KEYS("available_analyses", "notes"));
    if (!is_usable(chosen))
        add_line(reply, "notes", "%s", pmx_text(chosen, "reason", ""));
    PMX_EACH (note, pmx_get(remarks, "notes"))
        add_line(reply, "notes", "%s", pmx->value_text(note));
    pmx_list(reply, "notes");
    put_backends(reply, all, &names, pmx->value_key(chosen));
    return PMX_OK;
}

static void put_options(pmx_value *items, const pmx_value *backend)
{
    PMX_EACH (option, pmx_get(backend, "options")) {
        pmx_value *item = pmx_map(items, NULL);
        pmx_put_text(item, "name", pmx_text(option, "name", ""));
        pmx_put_text(item, "description", pmx_text(option, "help", ""));
        pmx_put_text(item, "type", pmx_text(option, "type", "string"));
        value_pick(item, option, KEYS("default", "choices"));
    }
}

/* A named backend's options can be read where its tool is not installed. */
static int list_options(const pmx_value *params, pmx_value *reply)
{
    AUTO_VALUE pmx_value *own = pmx_new_map();
    AUTO_VALUE pmx_value *found = pmx_new_map();
    AUTO_WORDS struct words names = {0};
    list_candidates(params, &names);
    value_pick(own, params, KEYS("backend"));
    if (pmx->call("plugins", NULL, found))
        return pmx->status();
    const pmx_value *plugins = pmx_get(found, "plugins");
    const pmx_value *backend = names.count == 1 ? list_find(plugins, "name", names.items[0]) : NULL;
    if (!same(pmx_text(backend, "kind", NULL), "backend")) {
        if (pmx->backend_ask("system_info", own, NULL, found))
            return pmx->status();
        backend = list_find(plugins, "name", pmx_text(found, "backend", ""));
    }
    pmx_put_text(reply, "backend", pmx_text(backend, "name", ""));
    pmx_put_text(reply, "mode", pmx_text(backend, "mode", "real"));
    put_options(pmx_list(reply, "items"), backend);
    return PMX_OK;
}

static int system_info(const pmx_value *params, pmx_value *reply)
{
    pmx_map(reply, "fields");
    pmx_list(reply, "notes");
    if (pmx_get(params, "list"))
        pmx_list(reply, "items");
    if (same(pmx_text(params, "list", NULL), "options"))
        return list_options(params, reply);
    int status = pmx->backend_ask("system_info", params, NULL, reply);
    if (!pmx_count(pmx_get(reply, "fields")) && !pmx_count(pmx_get(reply, "items")))
        pmx_put_text(pmx_map(reply, "fields"), "cpu_model", cpu_model());
    return status;
}

static int operate(const char *operation, const pmx_value *params, pmx_value *reply)
{
    return same(operation, "check") ? check(params, reply) : system_info(params, reply);
}

static const struct pmx_plugin plugin = {PMX_PLUGIN_HEAD,      .kind = PMX_EXTENSION,
                                         .name = "check",      .version = PACKAGE_VERSION,
                                         .manifest = manifest, .operate = operate};
PMX_PLUGIN(plugin)
