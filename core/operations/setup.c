#include "core/operations/services.h"

#include "core/base/error.h"
#include "core/base/params.h"
#include "core/base/value.h"
#include "core/config/config.h"
#include "core/config/policy.h"
#include "core/operations/operations.h"
#include "core/plugins/backends.h"
#include "core/plugins/catalog.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/values.h>

#include <strings.h>

int op_plugins(pmx_value *reply)
{
    pmx_value *plugins = pmx_list(reply, "plugins");
    PMX_EACH (entry, catalog()) {
        pmx_value *plugin = pmx_map(plugins, NULL);
        for (const char *const *key = KEYS("name", "kind", "version", "abi", "path", "error"); *key;
             key++)
            pmx_put_text(plugin, *key, pmx_text(entry, *key, NULL));
        pmx_put_text(plugin, "summary", pmx_text(pmx_get(entry, "manifest"), "summary", NULL));
        value_pick(plugin, pmx_get(entry, "manifest"), KEYS("mode", "options"));
    }
    pmx_list(reply, "notes");
    PMX_EACH (line, operation_clashes())
        add_line(reply, "notes", "%s", value_text(line));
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
        const char *key = pmx_text(param, "name", ""), *origin = "default";
        const pmx_value *value = NULL;
        EACH_RULE (rule, key) {
            if (is_looser(key, rule->value, value))
                continue;
            if (value && pmx_flag(param, "list"))
                put_setting(settings, "policy", param, value, origin);
            value = rule->value;
            origin = rule->line->origin;
        }
        put_setting(settings, "policy", param, value ? value : pmx_get(param, "default"), origin);
    }
}

/* Notes, and no errors, since one file often serves hosts that differ. `known` has the declared
 * keys of each section. */
static void review_line(const struct config_line *line, const pmx_value *known, pmx_value *reply)
{
    struct nearest nearest = {.word = line->section};
    PMX_EACH (section, known)
        nearest_offer(&nearest, value_key(section));
    bool is_known = nearest.best && !strcasecmp(nearest.best, nearest.word);
    AUTO_VALUE pmx_value *values = pmx_new_map();
    AUTO_FREE char *guess =
        nearest.best ? xasprintf(" Did you mean [%s]?", nearest.best) : xstrdup("");
    if (line->mistake)
        add_line(reply, "notes", "For other hosts, %s: %s.", line->origin, line->mistake);
    else if (!is_known && line->applies != ELSEWHERE)
        add_line(reply, "notes", "%s: [%s] has no effect, as no such plugin is installed.%s",
                 line->origin, line->section, guess);
    else if (is_known && line->applies == ELSEWHERE &&
             config_read_line(line, pmx_get(known, nearest.best), values))
        add_line(reply, "notes", "For other hosts, %s. %s", error_message(),
                 pmx_text(error_value(), "hint", ""));
}

int op_config(const pmx_value *params, pmx_value *reply)
{
    AUTO_VALUE pmx_value *known = pmx_new_map();
    pmx_value *settings = pmx_list(reply, "settings");
    pmx_put_copy(known, "core", core_declarations("core"));
    pmx_put_copy(known, "policy", core_declarations("policy"));
    put_section(settings, "core", core_declarations("core"));
    put_policy(settings);
    PMX_EACH (entry, catalog()) {
        const pmx_value *manifest = pmx_get(entry, "manifest");
        if (!manifest)
            continue;
        AUTO_FREE char *section =
            plugin_section(pmx_text(entry, "kind", ""), pmx_text(entry, "name", ""));
        pmx_value *declared = pmx_list(known, section);
        PMX_EACH (param, offers_backends(manifest) ? NULL : pmx_get(manifest, "settings"))
            pmx_put_copy(declared, NULL, param);
        if (put_section(settings, section, declared))
            return error_status();
    }
    pmx_list(reply, "notes");
    EACH_LINE (line, config_lines())
        review_line(line, known, reply);
    PMX_EACH (dir, pmx_get(core_settings(), "plugin_path"))
        if (!is_dir(value_text(dir)))
            add_line(reply, "notes", "plugin_path has %s, which is no folder.", value_text(dir));
    if (check_backend_names(params))
        add_line(reply, "notes", "%s. %s", error_message(), pmx_text(error_value(), "hint", ""));
    return PMX_OK;
}
