#include "core/run/launch_steps.h"

#include "core/base/error.h"
#include "core/base/value.h"
#include "core/config/policy.h"
#include "core/run/current_run.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/parallel_job.h>
#include <profmux/sdk/values.h>

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *requested_variable(const pmx_value *params, const char *name)
{
    const char *value = NULL;
    PMX_EACH (entry, pmx_get(params, "env"))
        if (starts_with(value_text(entry), name) && value_text(entry)[strlen(name)] == '=')
            value = value_text(entry) + strlen(name) + 1;
    return value;
}

const char *launch_getenv(const char *name)
{
    const char *value = requested_variable(run_params(), name);
    return value || pmx_flag(run_params(), "full_env") ? value : getenv(name);
}

static int refuse_program(const char *name, const char *in_dir)
{
    if (errno == EACCES)
        return fail(PMX_PERMISSION_DENIED,
                    "Make it executable (chmod +x), or name its interpreter first.",
                    "'%s' is not an executable file", name);
    const char *hint = "Check its name, or give its whole path or `working_dir`.";
    AUTO_FREE char *local = xasprintf("For the one in the working folder, write ./%s.", name);
    AUTO_FREE char *path = absolute_path(in_dir);
    if (strchr(name, ' '))
        hint = "Give the program and each argument as a word of its own: no shell splits them.";
    if (!strchr(name, '/'))
        return fail(PMX_NOT_FOUND, is_file(in_dir) ? local : hint,
                    "the program '%s' was not found in PATH", name);
    if (same(name, path))
        return fail(PMX_NOT_FOUND, hint, "the program '%s' was not found", name);
    return fail(PMX_NOT_FOUND, hint, "the program '%s' was not found at %s", name, path);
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

static void plan_environment(const pmx_value *params, const char *const *env, struct words *steps)
{
    bool inherits = !pmx_flag(params, "full_env");
    if (inherits && pmx_get(params, "working_dir"))
        words_printf(steps, "%cPWD=%s", STEP_SET, pmx_text(params, "working_dir", ""));
    for (char **entry = environ; !inherits && *entry; entry++)
        words_printf(steps, "%c%s", STEP_DROP, *entry);
    PMX_EACH (entry, pmx_get(params, "env"))
        if (!starts_with(value_text(entry), "LD_PRELOAD=") &&
            !starts_with(value_text(entry), "LD_LIBRARY_PATH="))
            words_printf(steps, "%c%s", STEP_SET, value_text(entry));
    /* A tool may put its agent into these two, which the request's value must not push out. */
    for (const char *const *name = KEYS("LD_PRELOAD", "LD_LIBRARY_PATH"); *name; name++) {
        const char *value = requested_variable(params, *name), *inherited = getenv(*name);
        if (value && inherited)
            words_printf(steps, "%c%s=%s", STEP_DROP, *name, inherited);
        if (value)
            words_printf(steps, "%c%s=%s", STEP_APPEND, *name, value);
    }
    for (; env && *env; env++) {
        if (same(*env, "PROFMUX_STUB=exec"))
            words_printf(steps, "%c", STEP_IN_PLACE);
        else
            words_printf(steps, "%c%s", same(*env, "PROFMUX_STUB=none") ? STEP_NO_STUB : STEP_SET,
                         *env);
    }
}

static int plan_streams(const pmx_value *params, struct words *steps)
{
    const char *input = pmx_text(params, "stdin", NULL), *output = pmx_text(params, "stdout", NULL);
    struct stat from, to;
    bool input_exists = input && !stat(input, &from);
    if (input_exists && output && !stat(output, &to) && S_ISREG(to.st_mode) &&
        from.st_dev == to.st_dev && from.st_ino == to.st_ino)
        return fail(PMX_INVALID_ARGUMENT, "Give `stdout` another file.",
                    "`stdin` and `stdout` are one file, which would be emptied before it is read");
    if (input_exists && (S_ISDIR(from.st_mode) || S_ISFIFO(from.st_mode)))
        return fail(PMX_INVALID_ARGUMENT, "Name a file, which each run can read from its start.",
                    "`stdin` %s is a %s", input, S_ISDIR(from.st_mode) ? "folder" : "pipe");
    if (input)
        words_printf(steps, "%c%s", STEP_INPUT, input);
    if (output && !launch_step(steps, STEP_NO_STUB))
        words_printf(steps, "%c%s", STEP_OUTPUT, output);
    return PMX_OK;
}

int launch_plan(const pmx_value *params, const char *const *env, const char *const *wrapper,
                struct words *steps)
{
    const pmx_value *word = value_next(pmx_get(params, "command"), NULL);
    const char *dir = pmx_text(params, "working_dir", NULL);
    if (!word)
        return fail(PMX_INVALID_ARGUMENT, "Give a command.", "there is no program to launch");
    if (dir && !is_dir(dir))
        return fail(PMX_NOT_FOUND, "Name a folder that exists.", "`working_dir` %s is no folder",
                    dir);
    if (plan_program(value_text(word), dir, requested_variable(params, "PATH"), wrapper, steps))
        return error_status();
    while ((word = value_next(NULL, word)))
        words_printf(steps, "%c%s", STEP_ARGUMENT, value_text(word));
    AUTO_FREE char *here = getcwd(NULL, 0); /* a tool may have moved */
    if (dir || here)
        words_printf(steps, "%c%s", STEP_DIRECTORY, dir ? dir : here);
    plan_environment(params, env, steps);
    struct sigaction action;
    for (int number = 1; number < NSIG; number++)
        if (!sigaction(number, NULL, &action) && action.sa_handler == SIG_IGN)
            words_printf(steps, "%c%d", STEP_IGNORE_SIGNAL, number);
    if (pmx_get(params, "affinity"))
        words_printf(steps, "%c%s", STEP_CPUS, pmx_text(params, "affinity", ""));
    if (under_launcher()) /* which signals the group that it made */
        words_printf(steps, "%c%d", STEP_JOIN_GROUP, (int)getpgrp());
    return plan_streams(params, steps);
}
