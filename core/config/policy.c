#include "core/config/policy.h"

#include "core/base/error.h"
#include "core/base/installation.h"
#include "core/base/params.h"
#include "core/base/scratch.h"
#include "core/base/value.h"
#include "core/config/config.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/values.h>

#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static struct rule *rules;
static size_t rule_count;
static pmx_value *summary, *rule_values;
static pid_t host; /* which reads the policy, before it forks a worker */

/* ---- The rules ------------------------------------------------------------------------------ */

int policy_load(void)
{
    host = getpid();
    summary = pmx_new_map();
    rule_values = pmx_new_list();
    pmx_list(summary, "rules");
    rules = xcalloc(config_lines()->count, sizeof *rules);
    EACH_LINE (line, config_lines()) {
        if (!same(line->section, "policy") || line->applies == ELSEWHERE)
            continue;
        const pmx_value *declared = core_declarations("policy");
        pmx_value *values = pmx_map(rule_values, NULL);
        if (config_read_line(line, declared, values))
            return error_status();
        if (pmx_flag(list_find(declared, "name", line->key), "list"))
            pmx_list(values, line->key); /* an empty list allows nothing */
        if (!pmx_count(values))
            continue;
        rules[rule_count++] = (struct rule){line, pmx_get(values, line->key)};
        AUTO_FREE char *text = param_to_text(pmx_get(values, line->key));
        add_line(summary, "rules", "%s = %s", line->key, text);
        if (pmx_flag(values, "read_only"))
            pmx_put_flag(summary, "read_only", true);
    }
    return PMX_OK;
}

const struct rule *policy_next_rule(const char *key, const struct rule *previous)
{
    for (size_t i = previous ? (size_t)(previous - rules) + 1 : 0; i < rule_count; i++)
        if (!key || same(rules[i].line->key, key))
            return &rules[i];
    return NULL;
}

const pmx_value *policy_summary(void)
{
    return summary;
}

double policy_limit_sec(const char *key)
{
    double shortest = 0;
    EACH_RULE (rule, key)
        if (shortest == 0 || value_number(rule->value) < shortest)
            shortest = value_number(rule->value);
    return shortest;
}

static int refuse(const struct rule *rule, const char *what)
{
    AUTO_FREE char *text = param_to_text(rule->value);
    AUTO_FREE char *hint = xasprintf("Stay within `%s = %s`, or have it changed at %s.",
                                     rule->line->key, text, rule->line->origin);
    return fail(PMX_PERMISSION_DENIED, hint, "[policy] %s forbids %s", rule->line->key, what);
}

static bool fits_any(const pmx_value *patterns, const char *name)
{
    PMX_EACH (pattern, patterns)
        if (!fnmatch(value_text(pattern), name, 0))
            return true;
    return false;
}

/* ---- Parameters ----------------------------------------------------------------------------- */

/* The names that had a role before a declaration could give one. */
static const struct {
    const char *name, *role;
} roles_by_name[] = {
    {"output", "output"},           {"pid", "process"},          {"system_wide", "process"},
    {"env", "environment"},         {"env_file", "input"},       {"extra_args", "tool_words"},
    {"backend_options", "options"}, {"timeout_sec", "run_time"}, {"duration_sec", "run_time"},
};

static const char *role_of(const pmx_value *param)
{
    for (size_t i = 0; i < COUNT_OF(roles_by_name); i++)
        if (same(roles_by_name[i].name, pmx_text(param, "name", "")))
            return roles_by_name[i].role;
    return pmx_text(param, "role", "");
}

/* Whether an exception in the rule's own file covers the key of each KEY=VALUE. */
static bool is_allowed(const struct rule *rule, const char *exception, const pmx_value *entries)
{
    PMX_EACH (entry, entries) {
        const char *text = value_text(entry) ? value_text(entry) : "";
        AUTO_FREE char *key = xstrndup(text, strcspn(text, "="));
        bool covered = false;
        EACH_RULE (other, exception)
            covered = covered ||
                      (same(other->line->file, rule->line->file) && fits_any(other->value, key));
        if (!covered)
            return false;
    }
    return value_next(entries, NULL);
}

static bool forbids(const struct rule *rule, const char *role, const pmx_value *value)
{
    const char *key = rule->line->key;
    bool limits_programs = same(key, "allowed_programs");
    if (same(role, "process"))
        return same(key, "attach") && value_number(rule->value) == 0;
    if (same(role, "run_time"))
        return ends_with(key, "_sec") && value_number(value) > value_number(rule->value);
    /* The rest could make an allowed program, or a vendor's tool, run or write anything. */
    if (same(role, "environment"))
        return limits_programs && !is_allowed(rule, "allowed_env", value);
    if (same(role, "input"))
        return limits_programs;
    if (!limits_programs && !same(key, "writable_dirs"))
        return false;
    return same(role, "tool_words") ||
           (same(role, "options") && !is_allowed(rule, "allowed_options", value));
}

static bool is_given(const pmx_value *value)
{
    return value && (value_type(value) != PMX_BOOL || value_number(value) != 0);
}

/* An operation that has `writes_with` writes only when one of those parameters is given. */
static bool writes(const pmx_value *operation, const pmx_value *params)
{
    PMX_EACH (param, pmx_get(operation, "params")) {
        const char *name = pmx_text(param, "name", "");
        if (is_given(pmx_get(params, name)) && (same(pmx_text(param, "role", NULL), "output") ||
                                                list_has(pmx_get(operation, "writes_with"), name)))
            return true;
    }
    return !pmx_count(pmx_get(operation, "writes_with")) &&
           (pmx_flag(operation, "writes") || pmx_flag(operation, "measures") ||
            pmx_flag(operation, "destructive"));
}

static int check_parameter(const pmx_value *param, const pmx_value *value)
{
    const char *role = role_of(param);
    EACH_RULE (rule, NULL) {
        if (!forbids(rule, role, value))
            continue;
        AUTO_FREE char *what = xasprintf("%s`%s`", same(role, "run_time") ? "so long a " : "",
                                         pmx_text(param, "name", ""));
        return refuse(rule, what);
    }
    if (!same(role, "output"))
        return PMX_OK;
    PMX_EACH (item, value)
        if (value_text(item) && policy_check_output(value_text(item)))
            return error_status();
    return value_text(value) ? policy_check_output(value_text(value)) : PMX_OK;
}

int policy_check_request(const pmx_value *operation, const pmx_value *params)
{
    EACH_RULE (rule, "read_only")
        if (value_number(rule->value) != 0 && writes(operation, params))
            return refuse(rule, pmx_text(operation, "name", ""));
    PMX_EACH (param, pmx_get(operation, "params")) {
        const pmx_value *value = pmx_get(params, pmx_text(param, "name", ""));
        if (is_given(value) && check_parameter(param, value))
            return error_status();
    }
    return PMX_OK;
}

bool policy_refuses(const pmx_value *param)
{
    const char *role = role_of(param);
    const char *exception = same(role, "options") ? "allowed_options" : "allowed_env";
    if ((same(role, "options") || same(role, "environment")) && policy_next_rule(exception, NULL))
        return false;
    EACH_RULE (rule, NULL)
        if (forbids(rule, role, NULL))
            return true;
    return false;
}

int policy_check_backend(const char *name)
{
    EACH_RULE (rule, "allowed_backends")
        if (!fits_any(rule->value, name))
            return refuse(rule, name);
    return PMX_OK;
}

/* ---- Paths ---------------------------------------------------------------------------------- */

/* With links and ".." resolved, also where its last parts do not exist yet; NULL if in doubt. */
static char *resolved(const char *path)
{
    struct stat info;
    char *real = realpath(path, NULL);
    const char *slash = strrchr(path, '/');
    if (real || !slash || !lstat(path, &info) || same(slash + 1, ".."))
        return real;
    AUTO_FREE char *parent = xstrndup(path, slash == path ? 1 : (size_t)(slash - path));
    AUTO_FREE char *real_parent = resolved(parent);
    return real_parent ? xasprintf("%s%s", same(real_parent, "/") ? "" : real_parent, slash) : NULL;
}

static bool is_program(const char *real, const char *pattern)
{
    AUTO_FREE char *found = find_program(pattern, NULL);
    AUTO_FREE char *named = found && *found == '/' ? realpath(found, NULL) : NULL;
    return same(real, named) || !fnmatch(pattern, real, 0);
}

static bool is_inside(const char *real, const char *dir)
{
    AUTO_FREE char *root = resolved(dir);
    return root && starts_with(real, root) && (same(root, "/") || strchr("/", real[strlen(root)]));
}

static int check_path(const char *key, const char *path, const char *real,
                      bool (*fits)(const char *, const char *))
{
    EACH_RULE (rule, key) {
        bool allowed = false;
        PMX_EACH (item, rule->value)
            allowed = allowed || (real && fits(real, value_text(item)));
        if (!allowed)
            return refuse(rule, real ? real : path);
    }
    return PMX_OK;
}

/* Whether it is that file or folder, or an entry of that folder. */
static bool is_at(const char *real, const char *place)
{
    AUTO_FREE char *absolute = absolute_path(place);
    AUTO_FREE char *there = resolved(absolute);
    AUTO_FREE char *folder = real ? folder_of(real) : NULL;
    return same(real, there) || same(folder, there);
}

int policy_check_program(const char *path)
{
    AUTO_FREE char *real = resolved(path);
    AUTO_FREE char *of_selftest = xasprintf("%s/selftest", own_plugin_dir());
    if (is_at(real, of_selftest))
        return PMX_OK;
    return check_path("allowed_programs", path, real, is_program);
}

/* How a frontend takes a report for its standard output: no file is written. */
static bool is_memory(const char *path)
{
    char target[sizeof "/memfd:"] = "";
    AUTO_FREE char *descriptors = xasprintf("/proc/%d/fd/+([0-9])", (int)host);
    return !fnmatch(descriptors, path, FNM_EXTMATCH) &&
           readlink(path, target, sizeof target - 1) > 0 && same(target, "/memfd:");
}

int policy_check_output(const char *path)
{
    if (is_memory(path) || is_in_scratch(path))
        return PMX_OK;
    AUTO_FREE char *absolute = absolute_path(path);
    AUTO_FREE char *real = resolved(absolute);
    bool is_ours = real && is_inside(real, own_plugin_dir());
    PMX_EACH (dir, pmx_get(core_settings(), "plugin_path"))
        is_ours = is_ours || is_at(real, value_text(dir));
    for (const char *const *source = words_argv(&config_lines()->sources); *source; source++)
        is_ours = is_ours || is_at(real, *source);
    if (is_ours)
        return fail(PMX_PERMISSION_DENIED, "Write it somewhere else.",
                    "%s is profmux's configuration, or in a folder of its plugins", path);
    return check_path("writable_dirs", path, real, is_inside);
}
