/* The launch steps that a new process takes before it becomes the program. */
#include "core/base/value.h"
#include "core/run/launch_steps.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/host.h>
#include <profmux/sdk/values.h>

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

static bool redirect(int stream, const char *path, int flags)
{
    AUTO_CLOSE int fd = open(path, flags, 0666);
    return fd >= 0 && dup2(fd, stream) >= 0;
}

/* A map, since each putenv() searches the whole environment. */
static void change_variable(pmx_value *variables, char step, const char *entry)
{
    AUTO_FREE char *name = xstrdup(entry);
    char *value = name;
    strsep(&value, "=");
    const char *present = pmx_text(variables, name, NULL);
    if (!value || (step == STEP_DROP && same(present, value)))
        value_put(variables, name, NULL);
    else if (step == STEP_APPEND && present)
        put_printf(variables, name, "%s:%s", present, value);
    else if (step != STEP_DROP)
        pmx_put_text(variables, name, value);
}

char launch_arrange(const struct words *steps)
{
    static struct words environment;
    AUTO_VALUE pmx_value *variables = pmx_new_map();
    for (char **entry = environ; *entry; entry++)
        change_variable(variables, STEP_SET, *entry);
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    for (size_t i = 0; i < steps->count; i++) {
        char step = *steps->items[i];
        const char *text = steps->items[i] + 1;
        if (step == STEP_SET || step == STEP_DROP || step == STEP_APPEND)
            change_variable(variables, step, text);
        if (step == STEP_IGNORE_SIGNAL)
            signal(atoi(text), SIG_IGN);
        if ((step == STEP_DIRECTORY && chdir(text)) || (step == STEP_CPUS && !pin_to_cpus(text)) ||
            (step == STEP_INPUT && !redirect(STDIN_FILENO, text, O_RDONLY)) ||
            (step == STEP_OUTPUT && !redirect(STDOUT_FILENO, text, O_WRONLY | O_CREAT | O_TRUNC)))
            return step;
    }
    PMX_EACH (variable, variables)
        words_printf(&environment, "%s=%s", value_key(variable), value_text(variable));
    environ = (char **)words_argv(&environment);
    return 0;
}

const char *launch_step(const struct words *steps, enum step kind)
{
    for (size_t i = 0; i < steps->count; i++)
        if (*steps->items[i] == (char)kind)
            return steps->items[i] + 1;
    return NULL;
}
