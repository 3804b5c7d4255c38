/* The operations that show how profmux is set up. */
#include "core/operations/setup.h"

#include "core/base/error.h"
#include "core/base/params.h"
#include "core/base/value.h"
#include "core/config/config.h"
#include "core/operations/ops.h"
#include "core/plugins/backends.h"
#include "core/plugins/catalog.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/values.h>

#include <strings.h>

int op_plugins(const pmx_value *params, pmx_value *reply)
{
    (void)params;
    pmx_value *plugins = pmx_list(reply, "plugins");
    PMX_EACH (entry, catalog()) {
        pmx_value *plugin = pmx_map(plugins, NULL);
        for (const char *const *key = KEYS("name", "kind", "version", "abi", "path", "error"); *key;
             key++)
            pmx_put_text(plugin, *key, pmx_text(entry, *key, NULL));
        pmx_put_text(plugin, "summary", pmx_text(pmx_get(entry, "manifest"), "summary", NULL));
    }
    return PMX_OK;
}

static void put_setting(pmx_value *settings, const char *section, const pmx_value *param,
                        const pmx_value *value, const char *origin)
{
    pmx_value *setting = pmx_map(settings, NULL);
    AUTO_FREE char *text = param_to_text(value);
    pmx_put_text(setting, "section", section);
    pmx_put_text(setting, "key", pmx_text(param, "name", ""));
    pmx_put_text(setting, "value", text);
    pmx_put_text(setting, "origin", origin);
    pmx_put_text(setting, "help", pmx_text(param, "help", NULL));
}

static int put_section(pmx_value *settings, const char *section, const pmx_value *declared)
{
    AUTO_VALUE pmx_value *values = pmx_new_map();
    AUTO_VALUE pmx_value *origins = pmx_new_map();
    int status = config_resolve(section, declared, values, origins);
    PMX_EACH (param, declared) {
        const char *key = pmx_text(param, "name", "");
        put_setting(settings, section, param, pmx_get(values, key), pmx_text(origins, key, ""));
    }
    return status;
}

/* Whether a later line of the policy changes nothing, given an earlier one. */
static bool is_looser(const char *key, const pmx_value *value, const pmx_value *earlier)
{
    if (!earlier || value_type(value) == PMX_LIST)
        return false;
    return same(key, "read_only") ? value_number(value) <= value_number(earlier)
                                  : value_number(value) >= value_number(earlier);
}

/* The tightest line of a flag or a number. Of a list every line, since each applies. */
static void put_policy(pmx_value *settings)
{
    PMX_EACH (param, core_declarations("policy")) {
        const char *key = pmx_text(param, "name", "");
        const pmx_value *chosen = NULL;
        PMX_EACH (rule, policy_rules()) {
            if (!pmx_get(rule, key) || is_looser(key, pmx_get(rule, key), pmx_get(chosen, key)))
                continue;
            if (chosen && pmx_flag(param, "list"))
                put_setting(settings, "policy", param, pmx_get(chosen, key),
                            pmx_text(chosen, "origin", ""));
            chosen = rule;
        }
        put_setting(settings, "policy", param,
                    chosen ? pmx_get(chosen, key) : pmx_get(param, "default"),
                    pmx_text(chosen, "origin", "default"));
    }
}

/* No error, since one file often serves hosts that have different plugins. */
static void note_idle_sections(pmx_value *reply, const struct words *known)
{
    PMX_EACH (line, config_lines()) {
        struct nearest nearest = {.word = pmx_text(line, "section", "")};
        for (size_t i = 0; i < known->count; i++)
            nearest_offer(&nearest, known->items[i]);
        if (!nearest.best || strcasecmp(nearest.best, nearest.word))
            add_line(
                reply, "notes", "%s: [%s] has no effect, as no such plugin is installed.%s%s%s",
                pmx_text(line, "origin", ""), nearest.word, nearest.best ? " Did you mean [" : "",
                nearest.best ? nearest.best : "", nearest.best ? "]?" : "");
    }
}

int review_configuration(pmx_value *reply, pmx_value *settings)
{
    AUTO_WORDS struct words known = {0};
    words_split(&known, "core policy", " ");
    int status = put_section(settings, "core", core_declarations("core"));
    put_policy(settings);
    PMX_EACH (entry, catalog()) {
        if (status || pmx_get(entry, "error"))
            continue;
        AUTO_FREE char *section =
            plugin_section(pmx_text(entry, "kind", ""), pmx_text(entry, "name", ""));
        words_add(&known, section);
        status = put_section(settings, section, pmx_get(pmx_get(entry, "manifest"), "settings"));
    }
    pmx_list(reply, "notes");
    note_idle_sections(reply, &known);
    PMX_EACH (dir, pmx_get(core_settings(), "plugin_path"))
        if (!is_dir(value_text(dir)))
            add_line(reply, "notes", "plugin_path has %s, which is no folder.", value_text(dir));
    return status;
}

int op_config(const pmx_value *params, pmx_value *reply)
{
    int status = review_configuration(reply, pmx_list(reply, "settings"));
    if (!status && check_backend_names(params))
        add_line(reply, "notes", "%s. %s", error_message(), pmx_text(error_value(), "hint", ""));
    return status;
}
