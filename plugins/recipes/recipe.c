#include "plugins/recipes/recipe.h"

#include <profmux/sdk/file.h>
#include <profmux/sdk/tool.h>

#include <string.h>

#define WHILE_MEASURING (ONE(OUTPUT) | ONE(FREQUENCY_HZ) | ONE(TOOL_ARGS))

/* `binary` is for the tool that `command` begins with, in whichever step that is. */
static char *find_step_tool(const struct recipe *recipe, const char *word, const char *setting)
{
    const char *binary = pmx_text(pmx->settings(recipe->name), "binary", "");
    bool is_main_tool = same(word, recipe->launch.command.words.items[0]);
    AUTO_FREE char *binary_setting = xasprintf("binary in [backend.%s]", recipe->name);
    AUTO_FREE char *hint = xasprintf("Install %s, or give its path as %s.", base_name(word),
                                     is_main_tool ? binary_setting : setting);
    struct tool_search search = {
        .setting = binary_setting, .names = KEYS(base_name(word)), .hint = hint};
    if (is_main_tool && *binary) {
        search.configured = binary;
    } else if (strchr(word, '/')) {
        search.configured = word;
        search.setting = setting;
    }
    return find_tool(&search);
}

static int load_step(const struct recipe *recipe, const char *key, struct command_rules rules,
                     struct step *step)
{
    const char *text = pmx_text(pmx->settings(recipe->name), key, "");
    AUTO_FREE char *setting = xasprintf("%s in [backend.%s]", key, recipe->name);
    if (!*text && step != &recipe->launch)
        return PMX_OK;
    if (command_parse(&step->command, text, setting, rules))
        return pmx->status();
    step->tool = find_step_tool(recipe, step->command.words.items[0], setting);
    return step->tool ? PMX_OK : pmx->status();
}

static const char *text_or_null(const pmx_value *settings, const char *key)
{
    const char *text = pmx_text(settings, key, "");
    return *text ? text : NULL;
}

int recipe_load(struct recipe *recipe)
{
    recipe->name = pmx->backend_name();
    const pmx_value *settings = pmx->settings(recipe->name);
    recipe->metric = text_or_null(settings, "metric");
    recipe->unit = text_or_null(settings, "unit");
    recipe->frequency_hz = pmx_number(settings, "frequency_hz", 0);
    recipe->follows_children = pmx_flag(settings, "follows_children");
    struct command_rules launch = {ONE(PROGRAM), WHILE_MEASURING};
    struct command_rules attach = {ONE(PID), WHILE_MEASURING | ONE(DURATION_SEC)};
    struct command_rules convert = {0, ONE(INPUT) | ONE(OUTPUT)};
    if (load_step(recipe, "command", launch, &recipe->launch) ||
        load_step(recipe, "attach_command", attach, &recipe->attach) ||
        load_step(recipe, "convert_command", convert, &recipe->convert))
        return pmx->status();
    return PMX_OK;
}

static void step_free(struct step *step)
{
    words_free(&step->command.words);
    free(step->tool);
}

void recipe_free(struct recipe *recipe)
{
    step_free(&recipe->launch);
    step_free(&recipe->attach);
    step_free(&recipe->convert);
}

const struct step *recipe_step(const struct recipe *recipe, const pmx_value *params)
{
    return pmx_get(params, "command") ? &recipe->launch : &recipe->attach;
}

/* The first parameter that is given and that the step cannot honour; or NULL. */
static const char *unsupported(const struct step *step, const pmx_value *params)
{
    if (pmx_flag(params, "system_wide"))
        return "system_wide";
    if (pmx_flag(params, "kernel_symbols"))
        return "kernel_symbols";
    if (pmx_count(pmx_get(params, "extra_events")))
        return "extra_events";
    if (pmx_number(params, "start_delay_sec", 0) > 0)
        return "start_delay_sec";
    if (!same(pmx_text(params, "config", "tbp"), "tbp"))
        return "config";
    if (pmx_get(params, "affinity") && !pmx_get(params, "command"))
        return "affinity";
    if (pmx_count(pmx_get(params, "tool_args")) && !command_has(&step->command, TOOL_ARGS))
        return "tool_args";
    return NULL;
}

int recipe_accepts(const struct recipe *recipe, const pmx_value *params)
{
    const struct step *step = recipe_step(recipe, params);
    const char *parameter = unsupported(step, params);
    if (parameter)
        return pmx->fail(PMX_INVALID_ARGUMENT, "Leave it out, or use another backend.",
                         "the recipe of %s has no place for `%s`", recipe->name, parameter);
    if (step->tool)
        return PMX_OK;
    return pmx->fail(PMX_UNAVAILABLE, "Launch the program under it, or use another backend.",
                     "%s cannot attach to a process: [backend.%s] has no attach_command",
                     recipe->name, recipe->name);
}
