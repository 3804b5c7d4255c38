#include "core/operations/operations.h"

#include "core/base/error.h"
#include "core/base/params.h"
#include "core/base/value.h"
#include "core/config/config.h"
#include "core/config/policy.h"
#include "core/operations/services.h"
#include "core/plugins/catalog.h"
#include "core/plugins/declarations.h"
#include "core/run/launch_steps.h"
#include <profmux/sdk/values.h>

/* The core's list also holds the place of each released operation that lives in a `plugin` of
 * ours, so that such a one is found without a survey. */
static pmx_value *table;
static pmx_value *providers; /* by an operation's name: the catalog's entry of its plugin */
static pmx_value *clashes;

static pmx_value *find(const char *name)
{
    pmx_value *operation = list_find(table, "command", name);
    return operation ? operation : list_find(table, "name", name);
}

static pmx_value *expanded(const pmx_value *declared, const pmx_value *manifest)
{
    pmx_value *operation = declaration_expanded(declared, manifest);
    PMX_EACH (param, pmx_get(operation, "params"))
        if (policy_refuses(param))
            pmx_put_flag(param, "refused", true);
    return operation;
}

static int fill_place(pmx_value *operation)
{
    const char *home = pmx_text(operation, "plugin", NULL), *name = pmx_text(operation, "name", "");
    if (!home)
        return PMX_OK;
    const struct plugin *plugin = plugin_of_ours(home);
    if (!plugin)
        return error_status();
    AUTO_VALUE pmx_value *whole = expanded(
        list_find(pmx_get(plugin->manifest, "operations"), "name", name), plugin->manifest);
    pmx_put_text(pmx_map(providers, name), "path", plugin->path);
    value_put(operation, "plugin", NULL);
    for (const pmx_value *member; (member = value_next(whole, NULL));) {
        AUTO_FREE char *key = xstrdup(value_key(member));
        value_put(operation, key, value_take(whole, key));
    }
    return PMX_OK;
}

static void add_operation(const pmx_value *declared, const pmx_value *entry)
{
    const char *name = pmx_text(declared, "name", ""), *path = pmx_text(entry, "path", "");
    const char *command = pmx_text(declared, "command", name);
    if (find(name)) {
        if (!same(pmx_text(pmx_get(providers, name), "path", NULL), path))
            add_line(clashes, "notes",
                     "The operation '%s' of %s is left out, as that name is taken.", name, path);
        return;
    }
    if (find(command)) {
        add_line(clashes, "notes", "The command '%s' of %s is taken, so it goes by its name, '%s'.",
                 command, path, name);
        command = name;
    }
    pmx_value *operation = value_put(table, NULL, expanded(declared, pmx_get(entry, "manifest")));
    pmx_put_text(operation, "command", command);
    value_put(operation, "plugin", NULL);
    if (same(pmx_text(entry, "abi", NULL), "1.0")) /* which had no key to say so */
        pmx_put_flag(operation, "stores",
                     list_find(pmx_get(operation, "fields"), "name", "result_dir") != NULL);
    value_pick(pmx_map(providers, name), entry, KEYS("path"));
}

static void add_plugins_operations(void)
{
    if (clashes)
        return;
    clashes = pmx_new_map();
    PMX_EACH (operation, table)
        fill_place(operation);
    for (int yields = 0; yields <= 1; yields++)
        PMX_EACH (entry, catalog_of_operations())
            PMX_EACH (declared, pmx_get(pmx_get(entry, "manifest"), "operations"))
                if (pmx_flag(declared, "yields") == yields)
                    add_operation(declared, entry);
}

const pmx_value *operation_describe(const char *name)
{
    if (!table) {
        table = pmx_new_list();
        providers = pmx_new_map();
        PMX_EACH (declared, core_declares("operations"))
            value_put(table, NULL, expanded(declared, NULL));
    }
    if (!name || !find(name))
        add_plugins_operations();
    if (!name)
        return table;
    fill_place(find(name));
    return find(name);
}

const pmx_value *operation_clashes(void)
{
    operation_describe(NULL);
    return pmx_get(clashes, "notes");
}

const struct plugin *operation_plugin(const char *name)
{
    operation_describe(name);
    return fill_place(find(name)) ? NULL : plugin_of(pmx_get(providers, name));
}

/* Here, and not only at the launch, since a plugin might start a program by its own means. */
static int check_programs(const pmx_value *operation, const pmx_value *params)
{
    PMX_EACH (param, pmx_get(operation, "params")) {
        const pmx_value *command = pmx_get(params, pmx_text(param, "name", ""));
        if (!command || !same(pmx_text(param, "type", NULL), "command") ||
            !policy_next_rule("allowed_programs", NULL))
            continue;
        AUTO_VALUE pmx_value *launch = pmx_new_map();
        AUTO_WORDS struct words steps = {0};
        pmx_put_copy(launch, "command", command);
        value_pick(launch, params, KEYS("working_dir"));
        if (launch_plan(launch, NULL, NULL, &steps))
            return error_status();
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
    if (fill_place(find(nearest.word)))
        return NULL;
    pmx_value *checked =
        params_check(pmx_get(*operation, "params"), params, pmx_text(*operation, "name", ""));
    if (!checked ||
        (!policy_check_request(*operation, checked) && !check_programs(*operation, checked)))
        return checked;
    value_free(checked);
    return NULL;
}

int operation_run(const pmx_value *operation, const pmx_value *admitted, pmx_value *reply)
{
    const char *name = pmx_text(operation, "name", "");
    if (same(name, "config"))
        return op_config(admitted, reply);
    if (same(name, "plugins"))
        return op_plugins(reply);
    const struct plugin *plugin = operation_plugin(name);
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
