#include "core/plugins/backends.h"

#include "core/base/error.h"
#include "core/base/params.h"
#include "core/base/value.h"
#include "core/config/config.h"
#include "core/config/policy.h"
#include "core/plugins/catalog.h"
#include <profmux/sdk/values.h>

#include <string.h>

static void backend_candidates(const pmx_value *params, struct words *names)
{
    words_split(names, pmx_text(params, "backend", ""), ",");
    if (!names->count)
        words_add_list(names, pmx_get(core_settings(), "backend"));
}

const char *backend_mode(const struct plugin *backend)
{
    return pmx_text(backend->manifest, "mode", "real");
}

static int put_options(const struct plugin *backend, pmx_value *params)
{
    const pmx_value *declared = pmx_get(backend->manifest, "options");
    AUTO_VALUE pmx_value *given = pmx_new_map();
    PMX_EACH (item, pmx_get(params, "backend_options")) {
        AUTO_FREE char *key = xstrdup(value_text(item));
        char *text = key;
        strsep(&text, "=");
        if (!text)
            return fail(PMX_INVALID_ARGUMENT, "Write KEY=VALUE.",
                        "`backend_options` has '%s', which sets nothing", key);
        const pmx_value *option = param_find(declared, key, "option", backend->table.name);
        AUTO_VALUE pmx_value *value = option ? param_from_text(option, text, NULL) : NULL;
        if (!value)
            return error_status();
        if (value_type(value) != PMX_LIST)
            pmx_put_copy(given, key, value);
        PMX_EACH (part, value)
            pmx_put_copy(pmx_list(given, key), NULL, part);
    }
    return value_put(params, "options", params_check(declared, given, backend->table.name))
               ? PMX_OK
               : error_status();
}

static bool offers(const struct pmx_plugin *table, const char *operation)
{
    return (same(operation, "collect") && table->collect) ||
           (same(operation, "timechart") && table->timechart) ||
           (same(operation, "roofline") && table->roofline) || same(operation, "system_info");
}

/* What came after ABI 1.0 goes only to a backend whose manifest `takes` it. */
static int check_taken(const struct plugin *backend, const pmx_value *declared,
                       const pmx_value *params)
{
    const pmx_value *takes = pmx_get(backend->manifest, "takes");
    PMX_EACH (param, declared) {
        const char *name = pmx_text(param, "name", "");
        if (pmx_flag(param, "needs_backend") && pmx_get(params, name) && !list_has(takes, name))
            return fail(PMX_INVALID_ARGUMENT, "Leave it out, or name another `backend`.",
                        "the backend %s does not take `%s`", backend->table.name, name);
    }
    if (pmx_get(params, "pid") && !pmx_get(params, "duration_sec") && !list_has(takes, "pids"))
        return fail(PMX_INVALID_ARGUMENT, "Give `duration_sec`, such as 5.",
                    "the backend %s needs `duration_sec` to know when to stop",
                    backend->table.name);
    return PMX_OK;
}

static int try_backend(const struct plugin *backend, const char *operation,
                       const pmx_value *declared, pmx_value *params)
{
    if (!offers(&backend->table, operation))
        return fail(PMX_UNAVAILABLE, "Name another backend; `profmux check` lists them.",
                    "the backend %s cannot do %s", backend->table.name, operation);
    int status = policy_check_backend(backend->table.name);
    if (!status)
        status = check_taken(backend, declared, params);
    if (!status)
        status = put_options(backend, params);
    if (!status && backend->table.accepts)
        status = PLUGIN_CALL(backend, accepts(operation, params));
    return status;
}

static bool resembles_a_backend(const char *name)
{
    struct nearest nearest = {.word = name};
    PMX_EACH (entry, catalog())
        if (!pmx_get(entry, "error") && same(pmx_text(entry, "kind", NULL), "backend"))
            nearest_offer(&nearest, pmx_text(entry, "name", ""));
    return nearest.best;
}

/* After plugin_find() has failed: whether that must be mended, rather than passed over.
 * A name that nothing resembles may be of a plugin that only other hosts have. */
static bool is_misconfigured(const char *name, bool configured, size_t candidates)
{
    const char *origin = configured ? core_origin("backend") : NULL;
    if (error_status() != PMX_NOT_FOUND || same(origin, "default"))
        return error_status() == PMX_BAD_INPUT;
    if (candidates > 1 && !resembles_a_backend(name))
        return false;
    if (origin && !starts_with(origin, "flag"))
        fail_within(PMX_NOT_FOUND, "%s", origin);
    return true;
}

int check_backend_names(const pmx_value *params)
{
    AUTO_WORDS struct words names = {0};
    backend_candidates(params, &names);
    for (size_t i = 0; i < names.count; i++)
        if (!plugin_find(names.items[i], PMX_BACKEND) && error_status() == PMX_NOT_FOUND &&
            is_misconfigured(names.items[i], !pmx_get(params, "backend"), names.count))
            return error_status();
    return PMX_OK;
}

/* Whether a backend would be of no use even to a request that it found no fault with. */
static bool is_absent(const struct plugin *backend, const char *operation, const pmx_value *params)
{
    AUTO_VALUE pmx_value *plain = value_copy(params);
    for (const char *const *key = KEYS("backend_options", "tool_args", "pids"); *key; key++)
        value_put(plain, *key, NULL);
    return try_backend(backend, operation, NULL, plain) == PMX_UNAVAILABLE;
}

/* A backend that finds itself named in `backend` knows that no other will be asked. */
static const struct plugin *ask_as_last_resort(const struct words *names, const char *operation,
                                               const pmx_value *declared, pmx_value *params)
{
    for (size_t i = 0; i < names->count; i++) {
        const struct plugin *backend = plugin_find(names->items[i], PMX_BACKEND);
        pmx_put_text(params, "backend", names->items[i]);
        if (backend && !try_backend(backend, operation, declared, params))
            return backend;
    }
    return NULL;
}

const struct plugin *backend_choose(const char *operation, const pmx_value *declared,
                                    pmx_value *params)
{
    AUTO_WORDS struct words names = {0};
    AUTO_BUF struct buf reasons = {0};
    AUTO_VALUE pmx_value *objection = NULL; /* to the request itself, from one that is here */
    bool configured = !pmx_get(params, "backend");
    backend_candidates(params, &names);
    if (names.count == 1)
        pmx_put_text(params, "backend", names.items[0]);
    for (size_t i = 0; i < names.count; i++) {
        const struct plugin *backend = plugin_find(names.items[i], PMX_BACKEND);
        if (!backend && is_misconfigured(names.items[i], configured, names.count))
            return NULL;
        if (backend && !try_backend(backend, operation, declared, params)) {
            log_line("%s: using %s", operation, names.items[i]);
            return backend;
        }
        if (names.count == 1)
            return NULL;
        const char *reason = error_message();
        if (!backend && error_status() == PMX_NOT_FOUND)
            reason = "its plugin is not installed";
        else if (backend && !offers(&backend->table, operation))
            reason = "not offered";
        log_line("%s: not %s: %s", operation, names.items[i], error_message());
        buf_printf(&reasons, "%s%s: %s", i ? "; " : "", names.items[i], reason);
        AUTO_VALUE pmx_value *error = value_copy(error_value());
        if (backend && error_status() != PMX_UNAVAILABLE &&
            !(objection && is_absent(backend, operation, params))) {
            value_free(objection);
            objection = value_copy(error);
        }
    }
    const struct plugin *backend = ask_as_last_resort(&names, operation, declared, params);
    if (!backend && objection)
        fail_again(objection);
    else if (!backend)
        fail(PMX_UNAVAILABLE, "`profmux check` shows what each backend needs.",
             "no configured backend can do %s here (%s)", operation, buf_text(&reasons));
    return backend;
}

int backend_ask(const char *entry, const pmx_value *params, pmx_result *result, pmx_value *reply)
{
    AUTO_VALUE pmx_value *own = value_copy(params);
    const char *name = pmx_text(params, "backend", "");
    if (same(entry, "names"))
        return check_backend_names(params);
    const struct plugin *backend = same(entry, "system_info") ? backend_choose(entry, NULL, own)
                                                              : plugin_find(name, PMX_BACKEND);
    if (!backend || policy_check_backend(backend->table.name))
        return error_status();
    pmx_put_text(reply, "backend", backend->table.name);
    pmx_put_text(reply, "mode", backend_mode(backend));
    if (same(entry, "system_info") && backend->table.system_info)
        return PLUGIN_CALL(backend, system_info(own, reply));
    if (same(entry, "check") && backend->table.check)
        return PLUGIN_CALL(backend, check(reply));
    if (!same(entry, "report_raw"))
        return PMX_OK;
    if (!backend->table.report_raw)
        return fail(PMX_UNAVAILABLE, "Leave `extra_args` out.",
                    "this result of %s has no tool to pass `extra_args` to", name);
    return PLUGIN_CALL(backend, report_raw(params, result, pmx_text(params, "path", ""),
                                           pmx_list(reply, "command")));
}
