#include "core/config/config.h"

#include "core/base/error.h"
#include "core/base/json.h"
#include "core/base/machine.h"
#include "core/base/params.h"
#include "core/base/value.h"
#include "core/config/layers.h"
#include <profmux/sdk/values.h>

#include <pwd.h>
#include <string.h>
#include <unistd.h>

#define NAME_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

static const char declarations_json[] = {
#include "core/config/settings.json.inc"
};

static pmx_value *declarations, *lines, *core, *core_origins, *rules, *fault;
static const char *backend_from_flag;

static const char *variable(const char *name)
{
    if (same(name, "HOME"))
        return home_dir();
    if (getenv(name))
        return getenv(name);
    const struct passwd *user = same(name, "USER") ? getpwuid(geteuid()) : NULL;
    return user ? user->pw_name : same(name, "HOSTNAME") ? host_name() : NULL;
}

/* $NAME, ${NAME}, ${NAME:-fallback}, and ~/ at the start of an item. $$ is a $. */
static int expand(const char *text, struct buf *out)
{
    for (const char *at = text; *at;) {
        const char *first = at + 1, *close = starts_with(at, "${") ? strchr(++first, '}') : NULL;
        size_t length = close        ? (size_t)(close - first)
                        : *at == '$' ? strspn(at + 1, NAME_LETTERS)
                                     : 0;
        bool tilde = starts_with(at, "~/") && (at == text || strchr(" ,:", at[-1]));
        if (!length && !tilde) {
            at += starts_with(at, "$$");
            buf_putc(out, *at++);
            continue;
        }
        AUTO_FREE char *name = tilde ? xstrdup("HOME") : xstrndup(first, length);
        char *fallback = strstr(name, ":-");
        if (fallback)
            *fallback = '\0';
        const char *value = variable(name);
        if (fallback && (!value || !*value))
            value = fallback + 2;
        if (!value)
            return fail(PMX_BAD_INPUT, "Set it, or write ${NAME:-fallback}.",
                        "the variable %s is not set", name);
        buf_puts(out, value);
        at = close ? close + 1 : first + length;
    }
    return PMX_OK;
}

struct resolving {
    pmx_value *values, *origins;
    pmx_value *unset; /* by key: a variable that is not set is no fault if a later layer wins */
    int status;
};

/* An empty text brings back the default. */
static void apply(struct resolving *into, const pmx_value *param, const char *text,
                  const char *origin, const char *dir)
{
    const char *name = pmx_text(param, "name", "");
    pmx_value *value =
        *text ? param_from_text(param, text, dir) : value_copy(pmx_get(param, "default"));
    if (*text && !value) {
        into->status = fail_within(PMX_BAD_INPUT, "%s", origin);
        return;
    }
    value_put(into->values, name, value);
    value_put(into->unset, name, NULL);
    pmx_put_text(into->origins, name, origin);
}

static void apply_line(struct resolving *into, const pmx_value *declared, const pmx_value *line)
{
    const char *origin = pmx_text(line, "origin", "");
    AUTO_FREE char *owner = xasprintf("[%s]", pmx_text(line, "section", ""));
    const pmx_value *param = param_find(declared, pmx_text(line, "key", ""), "key", owner);
    if (param && pmx_flag(line, "elsewhere"))
        return;
    AUTO_BUF struct buf text = {0};
    if (param && !expand(pmx_text(line, "text", ""), &text)) {
        apply(into, param, buf_text(&text), origin, pmx_text(line, "dir", NULL));
        return;
    }
    fail_within(PMX_BAD_INPUT, "%s", origin);
    if (param && into->unset && !into->status)
        pmx_put_copy(into->unset, pmx_text(line, "key", ""), error_value());
    else
        into->status = PMX_BAD_INPUT;
}

/* A variable is declared by its name, or as {name, means} where its words stand for others. */
static void apply_environment(struct resolving *into, const pmx_value *param)
{
    PMX_EACH (source, pmx_get(param, "env")) {
        const char *name = pmx_text(source, "name", value_text(source));
        const char *text = name ? env_text(name) : NULL;
        if (text)
            text = pmx_text(pmx_get(source, "means"), text, text);
        if (text && *text) {
            AUTO_FREE char *origin = xasprintf("environment %s", name);
            apply(into, param, text, origin, NULL);
            return;
        }
    }
}

static void apply_core_extras(struct resolving *into, const pmx_value *declared)
{
    if (backend_from_flag)
        apply(into, list_find(declared, "name", "backend"), backend_from_flag, "flag --backend",
              NULL);
    if (pmx_get(into->values, "results_dir"))
        return;
    const char *data_dir = env_text("XDG_DATA_HOME");
    if (data_dir && *data_dir == '/')
        put_printf(into->values, "results_dir", "%s/profmux", data_dir);
    else if (home_dir())
        put_printf(into->values, "results_dir", "%s/.local/share/profmux", home_dir());
}

int config_resolve(const char *section, const pmx_value *declared, pmx_value *values,
                   pmx_value *origins)
{
    AUTO_VALUE pmx_value *unset = pmx_new_map();
    struct resolving into = {values, origins, unset, PMX_OK};
    PMX_EACH (param, declared)
        apply(&into, param, "", "default", NULL);
    for (int specific = 0; specific <= 1; specific++)
        PMX_EACH (line, lines)
            if (!strcasecmp(pmx_text(line, "section", ""), section) &&
                pmx_flag(line, "specific") == specific)
                apply_line(&into, declared, line);
    PMX_EACH (param, declared)
        apply_environment(&into, param);
    if (same(section, "core"))
        apply_core_extras(&into, declared);
    return into.status || !pmx_count(unset) ? into.status : fail_again(value_next(unset, NULL));
}

static int read_rules(void)
{
    PMX_EACH (line, lines) {
        if (!same(pmx_text(line, "section", NULL), "policy"))
            continue;
        struct resolving into = {.values = pmx_map(rules, NULL)};
        apply_line(&into, core_declarations("policy"), line);
        if (!pmx_count(into.values) &&
            pmx_flag(list_find(core_declarations("policy"), "name", pmx_text(line, "key", "")),
                     "list"))
            pmx_list(into.values, pmx_text(line, "key", "")); /* an empty list allows nothing */
        pmx_put_copy(into.values, "origin", pmx_get(line, "origin"));
        if (into.status)
            return into.status;
    }
    return PMX_OK;
}

static void keep_fault(int status)
{
    if (status && !fault)
        fault = value_copy(error_value());
}

void config_load(const char *ini_flag, const char *backend_flag)
{
    declarations = json_parse(declarations_json, sizeof declarations_json - 1);
    lines = pmx_new_list();
    core = pmx_new_map();
    core_origins = pmx_new_map();
    rules = pmx_new_list();
    backend_from_flag = backend_flag;
    keep_fault(layers_read(ini_flag, lines));
    keep_fault(config_resolve("core", core_declarations("core"), core, core_origins));
    keep_fault(read_rules());
    log_enable(pmx_flag(core, "verbose"));
}

int config_status(void)
{
    return fault ? fail_again(fault) : PMX_OK;
}

const pmx_value *core_settings(void)
{
    return core;
}

const char *core_origin(const char *key)
{
    return pmx_text(core_origins, key, "default");
}

const pmx_value *core_declarations(const char *section)
{
    return pmx_get(declarations, section);
}

const pmx_value *policy_rules(void)
{
    return rules;
}

const pmx_value *config_lines(void)
{
    return lines;
}
