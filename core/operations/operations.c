#include "core/operations/operations.h"

#include "core/base/error.h"
#include "core/base/json.h"
#include "core/base/params.h"
#include "core/base/value.h"
#include "core/config/config.h"
#include "core/config/policy.h"
#include "core/operations/ops.h"
#include "core/plugins/catalog.h"
#include "plugins/compare/compare.h"
#include <profmux/sdk/values.h>

#include <string.h>

static const char general_json[] = {
#include "core/operations/operations.json.inc"
};
static const char comparing_json[] = {
#include "plugins/compare/operations.json.inc"
};

static const struct {
    const char *name;
    int (*run)(const pmx_value *params, pmx_value *reply);
} handlers[] = {
    {"ab", op_ab},
    {"check", op_check},
    {"collect", op_collect},
    {"compare", op_compare},
    {"config", op_config},
    {"delete", op_delete},
    {"import", op_import},
    {"list_results", op_list_results},
    {"plugins", op_plugins},
    {"profile", op_profile},
    {"report_callers", op_report_callers},
    {"report_hotspots", op_report_hotspots},
    {"report_raw", op_report_raw},
    {"report_source", op_report_source},
    {"report_summary", op_report_summary},
    {"roofline", op_roofline},
    {"system_info", op_system_info},
    {"timechart", op_timechart},
    {"wait", op_wait},
};

static pmx_value *table;

/* In the core's declarations, a string among `params` or `fields` stands for that shared list. */
static void expand_into(pmx_value *list, const pmx_value *items, const pmx_value *shared)
{
    PMX_EACH (item, items) {
        if (value_text(item)) {
            expand_into(list, pmx_get(shared, value_text(item)), shared);
            continue;
        }
        pmx_value *copy = value_put(list, NULL, value_copy(item));
        for (const char *const *key = KEYS("params", "fields"); *key; key++)
            if (pmx_get(item, *key))
                expand_into(value_put(copy, *key, pmx_new_list()), pmx_get(item, *key), shared);
    }
}

static void add_own_operations(void)
{
    table = pmx_new_list();
    AUTO_VALUE pmx_value *shared = pmx_new_map();
    for (const char *const *json = KEYS(general_json, comparing_json); *json; json++) {
        AUTO_VALUE pmx_value *part = json_parse(*json, strlen(*json));
        put_all(shared, pmx_get(part, "shared"));
        expand_into(table, pmx_get(part, "operations"), shared);
    }
}

static const pmx_value *find(const char *name)
{
    const pmx_value *operation = list_find(table, "name", name);
    return operation ? operation : list_find(table, "command", name);
}

static void add_plugins_operations(void)
{
    static bool added;
    if (added)
        return;
    added = true;
    PMX_EACH (entry, catalog()) {
        PMX_EACH (declared, pmx_get(pmx_get(entry, "manifest"), "operations")) {
            const char *name = pmx_text(declared, "name", ""),
                       *command = pmx_text(declared, "command", name);
            if (find(name) || find(command))
                continue;
            pmx_value *operation = value_put(table, NULL, value_copy(declared));
            pmx_put_text(operation, "command", command);
            pmx_list(operation, "params");
            pmx_list(operation, "fields");
        }
    }
}

const pmx_value *operation_describe(const char *name)
{
    if (!table)
        add_own_operations();
    if (!name || !find(name))
        add_plugins_operations();
    return name ? find(name) : table;
}

/* A name that a result is given must be one by which it can be found again. */
static int check_names(const pmx_value *operation, const pmx_value *params)
{
    for (const char *const *key = KEYS("label", "group"); *key && pmx_flag(operation, "writes");
         key++) {
        const char *name = pmx_text(params, *key, ""), *at = name;
        for (size_t length; *at && (length = utf8_decode(at, NULL));)
            at += length;
        if (*at || same(name, "last"))
            return fail(PMX_INVALID_ARGUMENT, "Choose another.",
                        "a %s must be valid UTF-8, and cannot be 'last'", *key);
    }
    return PMX_OK;
}

pmx_value *operation_admit(const char *name, const pmx_value *params, const pmx_value **operation)
{
    if (config_status())
        return NULL;
    struct nearest nearest = {.word = name ? name : ""};
    *operation = operation_describe(nearest.word);
    if (!*operation) {
        PMX_EACH (known, table)
            nearest_offer(&nearest, pmx_text(known, "name", ""));
        fail_near(PMX_INVALID_ARGUMENT, &nearest, "`profmux help` lists the operations.",
                  "there is no operation '%.80s'", nearest.word);
        return NULL;
    }
    pmx_value *checked =
        params_check(pmx_get(*operation, "params"), params, pmx_text(*operation, "name", ""));
    if (!checked ||
        (!check_names(*operation, checked) && !policy_check_request(*operation, checked)))
        return checked;
    value_free(checked);
    return NULL;
}

int operation_run(const pmx_value *operation, const pmx_value *admitted, pmx_value *reply)
{
    const char *name = pmx_text(operation, "name", "");
    for (size_t i = 0; i < COUNT_OF(handlers); i++)
        if (same(handlers[i].name, name))
            return handlers[i].run(admitted, reply);
    const pmx_value *entry = NULL;
    catalog_find("operations", "name", name, &entry);
    const struct plugin *plugin = plugin_of(entry);
    return plugin ? PLUGIN_CALL(plugin, operate(name, admitted, reply)) : error_status();
}

int operation_call(const char *name, const pmx_value *params, pmx_value *reply)
{
    const pmx_value *operation = NULL;
    AUTO_VALUE pmx_value *admitted = operation_admit(name, params, &operation);
    if (!admitted)
        return error_status();
    struct visit visit = plugin_enter(NULL);
    return plugin_leave(&visit, operation_run(operation, admitted, reply));
}
