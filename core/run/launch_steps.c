#include "core/run/launch_steps.h"

#include "core/base/error.h"
#include "core/base/user_file.h"
#include "core/base/value.h"
#include "core/config/policy.h"
#include "core/run/current_run.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/parallel_job.h>
#include <profmux/sdk/values.h>

#include <errno.h>
#include <string.h>
#include <unistd.h>

#define LARGEST_ENV_FILE (4 << 20)
#define IN_PLACE "PROFMUX_STUB=exec"

static bool is_assignment(const char *entry)
{
    size_t key = strcspn(entry, "= \t");
    return key && entry[key] == '=';
}

/* As in a .env file: `export`, quotes and comments are allowed, and nothing is expanded. */
static void add_file_entry(struct words *entries, char *line)
{
    if (starts_with(line, "export "))
        line = trim(line + strlen("export "));
    char *value = line;
    const char *key = trim(strsep(&value, "="));
    words_printf(entries, "%s%s%s", key, value ? "=" : "", value ? line_value(value, "#") : "");
}

static int read_env_file(const char *path, struct words *entries)
{
    AUTO_BUF struct buf text = {0};
    int status = read_user_file(path, "env_file", LARGEST_ENV_FILE, &text);
    if (status)
        return status;
    char *rest = text.data;
    const char *line_end = strchr(rest, '\n') ? "\n" : "\r";
    for (int number = 1; rest; number++) {
        char *line = trim(strsep(&rest, line_end));
        if (!*line || *line == '#')
            continue;
        add_file_entry(entries, line);
        if (!is_assignment(entries->items[entries->count - 1]))
            return fail(PMX_BAD_INPUT, "Write KEY=VALUE, or begin a comment with #.",
                        "%s:%d: this line sets no variable", path, number);
    }
    return PMX_OK;
}

/* Read once for all runs of a request: it may be a pipe, or change while they are made. */
static int add_env_file(const char *path, struct words *entries)
{
    static char *known;
    static struct words lines;
    static pmx_value *fault;
    if (!same(known, path)) {
        free(known);
        known = xstrdup(path);
        words_free(&lines);
        value_free(fault);
        fault = read_env_file(path, &lines) ? value_copy(error_value()) : NULL;
    }
    for (size_t i = 0; i < lines.count; i++)
        words_add(entries, lines.items[i]);
    return fault ? fail_again(fault) : PMX_OK;
}

static int requested_env(const pmx_value *params, struct words *entries)
{
    const char *path = pmx_text(params, "env_file", NULL);
    int status = path ? add_env_file(path, entries) : PMX_OK;
    PMX_EACH (entry, pmx_get(params, "env")) {
        if (!status && !is_assignment(value_text(entry)))
            status = fail(PMX_INVALID_ARGUMENT, "Write KEY=VALUE.",
                          "env has '%s', which sets no variable", value_text(entry));
        words_add(entries, value_text(entry));
    }
    return status;
}

static const char *last_value(const struct words *entries, const char *name)
{
    for (size_t i = entries->count; i--;)
        if (starts_with(entries->items[i], name) && entries->items[i][strlen(name)] == '=')
            return entries->items[i] + strlen(name) + 1;
    return NULL;
}

const char *launch_getenv(const char *name)
{
    static struct words given_out;
    AUTO_WORDS struct words entries = {0};
    requested_env(run_params(), &entries);
    const char *value = last_value(&entries, name);
    if (!value)
        return pmx_flag(run_params(), "full_env") ? NULL : getenv(name);
    words_add(&given_out, value);
    return given_out.items[given_out.count - 1];
}

static int refuse_program(const char *name, const char *in_dir)
{
    if (errno == EACCES)
        return fail(PMX_PERMISSION_DENIED,
                    "Make it executable (chmod +x), or name its interpreter first.",
                    "'%s' is not an executable file", name);
    AUTO_FREE char *path = absolute_path(in_dir);
    AUTO_FREE char *where = !strchr(name, '/') ? xstrdup(" in PATH")
                            : same(name, path) ? xstrdup("")
                                               : xasprintf(" at %s", path);
    bool here = !strchr(name, '/') && is_file(in_dir);
    AUTO_FREE char *local = xasprintf("For the one in the working folder, write ./%s.", name);
    return fail(
        PMX_NOT_FOUND,
        here ? local
        : strchr(name, ' ')
            ? "Give the program and each argument as a word of its own: no shell splits them."
            : "Check its name, or give its whole path or `working_dir`.",
        "the program '%s' was not found%s", name, where);
}

static int plan_program(const char *name, const char *dir, const char *search_path,
                        const char *const *wrapper, struct words *steps)
{
    AUTO_FREE char *in_dir = *name == '/' || !dir ? xstrdup(name) : xasprintf("%s/%s", dir, name);
    AUTO_FREE char *found =
        *name ? find_program(strchr(name, '/') ? in_dir : name, search_path) : NULL;
    if (!found)
        return refuse_program(name, in_dir);
    AUTO_FREE char *path = absolute_path(found);
    words_printf(steps, "%c%s", STEP_PROGRAM, wrapper ? *wrapper : path);
    for (const char *const *word = wrapper; word && *word; word++)
        words_printf(steps, "%c%s", STEP_ARGUMENT, *word);
    words_printf(steps, "%c%s", STEP_ARGUMENT, wrapper ? path : name);
    return policy_check_program(path);
}

int launch_plan(const pmx_value *params, const char *const *env, const char *const *wrapper,
                struct words *steps)
{
    const char *name = value_text(value_next(pmx_get(params, "command"), NULL));
    const char *dir = pmx_text(params, "working_dir", NULL);
    if (!name)
        return fail(PMX_INVALID_ARGUMENT, "Give a command.", "there is no program to launch");
    if (dir && !is_dir(dir))
        return fail(PMX_NOT_FOUND, "Name a folder that exists.", "`working_dir` %s is no folder",
                    dir);
    AUTO_WORDS struct words entries = {0};
    int status = requested_env(params, &entries);
    if (status || (status = plan_program(name, dir, last_value(&entries, "PATH"), wrapper, steps)))
        return status;

    for (const pmx_value *word = value_next(pmx_get(params, "command"), NULL);
         (word = value_next(NULL, word));)
        words_printf(steps, "%c%s", STEP_ARGUMENT, value_text(word));
    AUTO_FREE char *here = getcwd(NULL, 0); /* a tool may have moved */
    if (dir || here)
        words_printf(steps, "%c%s", STEP_DIRECTORY, dir ? dir : here);
    if (dir && !pmx_flag(params, "full_env"))
        words_printf(steps, "%cPWD=%s", STEP_SET, dir);
    for (char **entry = environ; pmx_flag(params, "full_env") && *entry; entry++)
        words_printf(steps, "%c%s", STEP_DROP, *entry);
    for (size_t i = 0; i < entries.count; i++)
        words_printf(steps, "%c%s", STEP_SET, entries.items[i]);
    for (; env && *env; env++)
        words_printf(steps, "%c%s", same(*env, IN_PLACE) ? STEP_IN_PLACE : STEP_SET, *env);
    if (pmx_get(params, "affinity"))
        words_printf(steps, "%c%s", STEP_CPUS, pmx_text(params, "affinity", ""));
    if (under_launcher()) /* which signals the group that it made */
        words_printf(steps, "%c%d", STEP_JOIN_GROUP, (int)getpgrp());
    return PMX_OK;
}
