#include "core/config/config.h"

#include "core/base/error.h"
#include "core/base/json.h"
#include "core/base/params.h"
#include "core/base/value.h"
#include "core/config/policy.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/host.h>
#include <profmux/sdk/values.h>

#include <pwd.h>
#include <string.h>
#include <unistd.h>

#define DEEPEST_FALLBACK 16
#define NAME_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

static const char declarations_json[] = {
#include "core/config/settings.json.inc"
};

static pmx_value *declarations, *core, *core_origins, *fault;
static struct config_lines lines;
static const char *backend_from_flag;

static const char *variable(const char *name)
{
    if (same(name, "HOME"))
        return home_dir();
    if (getenv(name))
        return getenv(name);
    if (same(name, "HOSTNAME"))
        return host_name();
    const struct passwd *user = same(name, "USER") ? getpwuid(geteuid()) : NULL;
    return user ? user->pw_name : NULL;
}

/* The brace that ends a ${...}, whose fallback may hold others; or NULL. */
static const char *closing_brace(const char *at)
{
    for (int depth = 0; *at; at++) {
        depth += starts_with(at, "${");
        if (*at == '}' && !--depth)
            return at;
    }
    return NULL;
}

static int expand(const char *text, struct buf *out, int depth);

/* `reference` is NAME or NAME:-fallback. */
static int add_variable(const char *reference, size_t length, struct buf *out, int depth)
{
    AUTO_FREE char *name = xstrndup(reference, length);
    char *fallback = strstr(name, ":-");
    if (fallback)
        *fallback = '\0';
    const char *value = variable(name);
    if (fallback && (!value || !*value) && depth < DEEPEST_FALLBACK)
        return expand(fallback + 2, out, depth + 1);
    if (!value)
        return fail(PMX_BAD_INPUT, "Set it, or write ${NAME:-fallback}.",
                    "the variable %s is not set", name);
    buf_puts(out, value);
    return PMX_OK;
}

/* $NAME, ${NAME}, ${NAME:-fallback}, and ~/ at the start of an item. $$ is a $. */
static int expand(const char *text, struct buf *out, int depth)
{
    int status = PMX_OK;
    for (const char *at = text; *at && !status; at++) {
        const char *close = starts_with(at, "${") ? closing_brace(at) : NULL;
        size_t letters = *at == '$' ? strspn(at + 1, NAME_LETTERS) : 0;
        if (close) {
            status = add_variable(at + 2, (size_t)(close - at - 2), out, depth);
            at = close;
        } else if (letters) {
            status = add_variable(at + 1, letters, out, depth);
            at += letters;
        } else if (starts_with(at, "~/") && (at == text || strchr(" ,:", at[-1]))) {
            status = add_variable("HOME", strlen("HOME"), out, depth);
        } else {
            at += starts_with(at, "$$");
            buf_putc(out, *at);
        }
    }
    return status;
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
    if (*text && pmx_flag(param, "adds"))
        PMX_EACH (earlier, pmx_get(into->values, name))
            if (!list_has(value, value_text(earlier)))
                pmx_put_copy(value, NULL, earlier);
    value_put(into->values, name, value);
    value_put(into->unset, name, NULL);
    pmx_put_text(into->origins, name, origin);
}

static void apply_line(struct resolving *into, const pmx_value *declared,
                       const struct config_line *line)
{
    AUTO_FREE char *owner = xasprintf("[%s]", line->section);
    AUTO_FREE char *dir = folder_of(line->file);
    const pmx_value *param = param_find(declared, line->key, "key", owner);
    AUTO_BUF struct buf text = {0};
    if (param && !expand(line->text, &text, 0)) {
        apply(into, param, buf_text(&text), line->origin, dir);
        return;
    }
    fail_within(PMX_BAD_INPUT, "%s", line->origin);
    if (param && into->unset && !into->status)
        pmx_put_copy(into->unset, line->key, error_value());
    else
        into->status = PMX_BAD_INPUT;
}

int config_read_line(const struct config_line *line, const pmx_value *declared, pmx_value *values)
{
    AUTO_VALUE pmx_value *unset = pmx_new_map(); /* another host may have that variable */
    struct resolving into = {.values = values, .unset = line->applies == ELSEWHERE ? unset : NULL};
    apply_line(&into, declared, line);
    return into.status;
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
    for (unsigned applies = EVERYWHERE; applies <= HERE; applies++)
        EACH_LINE (line, &lines)
            if (!strcasecmp(line->section, section) && line->applies == applies)
                apply_line(&into, declared, line);
    PMX_EACH (param, declared)
        apply_environment(&into, param);
    if (same(section, "core"))
        apply_core_extras(&into, declared);
    return into.status || !pmx_count(unset) ? into.status : fail_again(value_next(unset, NULL));
}

static void keep_fault(int status)
{
    if (status && !fault)
        fault = value_copy(error_value());
}

void config_load(const char *ini_flag, const char *backend_flag)
{
    declarations = json_parse(declarations_json, sizeof declarations_json - 1);
    core = pmx_new_map();
    core_origins = pmx_new_map();
    backend_from_flag = backend_flag;
    keep_fault(layers_read(ini_flag, &lines));
    keep_fault(config_resolve("core", core_declarations("core"), core, core_origins));
    keep_fault(policy_load());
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

const struct config_lines *config_lines(void)
{
    return &lines;
}

void config_backends_with(const char *key, struct words *names)
{
    EACH_LINE (line, &lines)
        if (line->applies != ELSEWHERE && starts_with(line->section, "backend.") &&
            same(line->key, key))
            words_add(names, line->section + strlen("backend."));
}
