/* The operations that tell what this host and its backends can do. */
#include "core/base/error.h"
#include "core/base/machine.h"
#include "core/base/value.h"
#include "core/config/config.h"
#include "core/operations/ops.h"
#include "core/operations/setup.h"
#include "core/plugins/backends.h"
#include "core/plugins/catalog.h"
#include <profmux/sdk/values.h>

#include <sys/utsname.h>

/* What the backend says of itself, with `mode` and, if it is unavailable, `reason`. */
static pmx_value *examine(const char *name)
{
    pmx_value *findings = pmx_new_map();
    const struct plugin *backend = plugin_find(name, PMX_BACKEND);
    if (backend && (!backend->table.check || !PLUGIN_CALL(backend, check(findings)))) {
        pmx_put_text(findings, "mode", backend_mode(backend));
    } else {
        pmx_put_text(findings, "mode", "unavailable");
        put_printf(findings, "reason", "%s. %s", error_message(),
                   pmx_text(error_value(), "hint", ""));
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
        const char *name = value_key(findings);
        pmx_value *entry = pmx_map(backends, NULL);
        pmx_put_text(entry, "name", name);
        pmx_put_copy(entry, "mode", pmx_get(findings, "mode"));
        const char *standing = same(name, chosen)      ? "in use"
                               : list_has(names, name) ? "next in line"
                                                       : "used only when named";
        pmx_put_text(entry, "reason", pmx_text(findings, "reason", standing));
    }
}

int op_check(const pmx_value *params, pmx_value *reply)
{
    AUTO_VALUE pmx_value *remarks = pmx_new_map();
    AUTO_WORDS struct words names = {0};
    backend_candidates(params, &names);
    if (review_configuration(remarks, NULL) || check_backend_names(params))
        return error_status();

    AUTO_VALUE pmx_value *all = pmx_new_map();
    const pmx_value *chosen = NULL;
    for (size_t i = 0; i < names.count; i++) {
        if (pmx_get(all, names.items[i]))
            continue;
        const pmx_value *findings = value_put(all, names.items[i], examine(names.items[i]));
        if (!chosen || (!is_usable(chosen) && is_usable(findings)))
            chosen = findings;
    }
    PMX_EACH (entry, catalog()) {
        const char *name = pmx_text(entry, "name", "");
        if (pmx_get(entry, "error"))
            add_line(remarks, "notes", "%s is skipped: %s", pmx_text(entry, "path", ""),
                     pmx_text(entry, "error", ""));
        else if (same(pmx_text(entry, "kind", NULL), "backend") && !pmx_get(all, name))
            value_put(all, name, examine(name));
    }

    struct utsname system;
    uname(&system);
    pmx_put_text(reply, "server", PACKAGE_NAME);
    pmx_put_text(reply, "backend", value_key(chosen));
    pmx_put_text(reply, "mode", pmx_text(chosen, "mode", "unavailable"));
    pmx_put_text(reply, "binary", pmx_text(chosen, "binary", NULL));
    pmx_put_flag(reply, "binary_found", pmx_flag(chosen, "binary_found"));
    pmx_put_text(reply, "version", pmx_text(chosen, "version", NULL));
    put_printf(reply, "platform", "%s %s %s", system.sysname, system.release, system.machine);
    pmx_put_text(reply, "results_dir", pmx_text(core_settings(), "results_dir", NULL));
    pmx_list(reply, "available_analyses");
    value_pick(reply, chosen, KEYS("available_analyses", "notes"));
    if (!is_usable(chosen))
        add_line(reply, "notes", "%s", pmx_text(chosen, "reason", ""));
    PMX_EACH (note, pmx_get(remarks, "notes"))
        add_line(reply, "notes", "%s", value_text(note));
    pmx_list(reply, "notes");
    put_backends(reply, all, &names, value_key(chosen));
    return PMX_OK;
}

static void put_options(pmx_value *items, const struct plugin *backend)
{
    PMX_EACH (option, pmx_get(backend->manifest, "options")) {
        pmx_value *item = pmx_map(items, NULL);
        pmx_put_text(item, "name", pmx_text(option, "name", ""));
        pmx_put_text(item, "description", pmx_text(option, "help", ""));
        pmx_put_text(item, "type", pmx_text(option, "type", "string"));
        value_pick(item, option, KEYS("default", "choices"));
    }
}

int op_system_info(const pmx_value *params, pmx_value *reply)
{
    AUTO_VALUE pmx_value *own = value_copy(params);
    AUTO_WORDS struct words names = {0};
    backend_candidates(params, &names);
    bool options = same(pmx_text(params, "list", NULL), "options");
    if (options)
        value_put(own, "list", NULL);
    /* A named backend's options can be read where its tool is not installed. */
    const struct plugin *backend = options && names.count == 1
                                       ? plugin_find(names.items[0], PMX_BACKEND)
                                       : backend_choose("system_info", own);
    if (!backend)
        return error_status();
    pmx_put_text(reply, "backend", backend->table.name);
    pmx_put_text(reply, "mode", backend_mode(backend));
    pmx_map(reply, "fields");
    pmx_list(reply, "notes");
    if (pmx_get(params, "list"))
        pmx_list(reply, "items");
    if (options)
        put_options(pmx_list(reply, "items"), backend);
    else if (backend->table.system_info)
        return PLUGIN_CALL(backend, system_info(own, reply));
    else
        pmx_put_text(pmx_map(reply, "fields"), "cpu_model", cpu_model());
    return PMX_OK;
}
