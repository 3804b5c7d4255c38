#include "core/config/policy.h"

#include "core/base/error.h"
#include "core/base/params.h"
#include "core/base/value.h"
#include "core/config/config.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/values.h>

#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static pid_t host; /* which admits every request, before it forks a worker */

static int refuse(const pmx_value *rule, const char *what)
{
    const pmx_value *setting = value_next(rule, NULL);
    AUTO_FREE char *text = param_to_text(setting);
    AUTO_FREE char *hint = xasprintf("Stay within `%s = %s`, or have it changed at %s.",
                                     value_key(setting), text, pmx_text(rule, "origin", ""));
    return fail(PMX_PERMISSION_DENIED, hint, "[policy] %s forbids %s", value_key(setting), what);
}

static const char *first_given(const pmx_value *params, const char *const *names)
{
    for (; *names; names++) {
        const pmx_value *value = pmx_get(params, *names);
        if (value && (value_type(value) != PMX_BOOL || pmx_flag(params, *names)))
            return *names;
    }
    return NULL;
}

/* An operation that has `writes_with` writes only when one of those parameters is given. */
static bool writes(const pmx_value *operation, const pmx_value *params)
{
    AUTO_WORDS struct words triggers = {0};
    words_add_list(&triggers, pmx_get(operation, "writes_with"));
    if (triggers.count)
        return first_given(params, words_argv(&triggers));
    return pmx_flag(operation, "writes") || pmx_flag(operation, "measures") ||
           pmx_flag(operation, "destructive");
}

/* What the rule forbids in this request, or NULL. */
static const char *offence(const pmx_value *rule, const pmx_value *operation,
                           const pmx_value *params)
{
    if (pmx_flag(rule, "read_only") && writes(operation, params))
        return pmx_text(operation, "name", "");
    if (pmx_get(rule, "attach") && !pmx_flag(rule, "attach"))
        return first_given(params, KEYS("pid", "system_wide"));
    /* These could make an allowed program, or a vendor's tool, run or write anything. */
    if (pmx_get(rule, "allowed_programs"))
        return first_given(params, KEYS("env", "env_file", "extra_args", "backend_options"));
    if (pmx_get(rule, "writable_dirs"))
        return first_given(params, KEYS("extra_args", "backend_options"));
    for (const char *const *name = KEYS("timeout_sec", "duration_sec"); *name; name++)
        if (pmx_get(rule, "max_timeout_sec") &&
            pmx_number(params, *name, 0) > pmx_number(rule, "max_timeout_sec", 0))
            return same(*name, "timeout_sec") ? "so long a timeout_sec" : "so long a duration_sec";
    return NULL;
}

int policy_check_request(const pmx_value *operation, const pmx_value *params)
{
    host = host ? host : getpid();
    PMX_EACH (rule, policy_rules()) {
        const char *what = offence(rule, operation, params);
        if (what)
            return refuse(rule, what);
    }
    const char *output = pmx_text(params, "output", NULL);
    return output ? policy_check_output(output) : PMX_OK;
}

bool policy_is_read_only(void)
{
    PMX_EACH (rule, policy_rules())
        if (pmx_flag(rule, "read_only"))
            return true;
    return false;
}

bool policy_limits_programs(void)
{
    PMX_EACH (rule, policy_rules())
        if (pmx_get(rule, "allowed_programs"))
            return true;
    return false;
}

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

static int check_path(const char *key, const char *path, bool (*fits)(const char *, const char *))
{
    PMX_EACH (rule, policy_rules()) {
        if (!pmx_get(rule, key))
            continue;
        AUTO_FREE char *absolute = absolute_path(path);
        AUTO_FREE char *real = resolved(absolute);
        bool allowed = false;
        PMX_EACH (item, pmx_get(rule, key))
            allowed = allowed || (real && fits(real, value_text(item)));
        if (!allowed)
            return refuse(rule, real ? real : path);
    }
    return PMX_OK;
}

int policy_check_program(const char *path)
{
    return check_path("allowed_programs", path, is_program);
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
    return is_memory(path) ? PMX_OK : check_path("writable_dirs", path, is_inside);
}

double policy_longest_sec(void)
{
    double longest = 0;
    PMX_EACH (rule, policy_rules()) {
        double limit = pmx_number(rule, "max_timeout_sec", 0);
        if (limit > 0 && (longest == 0 || limit < longest))
            longest = limit;
    }
    return longest;
}
