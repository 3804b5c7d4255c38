#include "plugins/recipes/command.h"

#include <profmux/sdk/values.h>

#include <string.h>

#define BLANKS " \t\n\v\f\r"

static const char *const names[PLACEHOLDERS] = {
    "{program}", "{tool_args}", "{output}", "{input}", "{pid}", "{duration_sec}", "{frequency_hz}"};

/* The placeholder that the text starts with, or PLACEHOLDERS. */
static enum placeholder placeholder_at(const char *text)
{
    enum placeholder found = 0;
    while (found < PLACEHOLDERS && !starts_with(text, names[found]))
        found++;
    return found;
}

static bool is_shell_syntax(const char *word)
{
    static const char *const starts[] = {">", "<", "2>", "|", "&", ";", "$(", "`"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (starts_with(word, starts[i]))
            return true;
    return false;
}

static int split(struct words *words, const char *text, const char *setting)
{
    while (*(text += strspn(text, BLANKS))) {
        AUTO_BUF struct buf word = {0};
        if (is_shell_syntax(text))
            return pmx->fail(PMX_BAD_INPUT,
                             "Without {output}, what the tool prints is imported; convert_command "
                             "is a second step. To pass the word itself, put it in quotes.",
                             "%s has the shell syntax '%.*s', but no shell reads it", setting,
                             (int)strcspn(text, BLANKS), text);
        text = take_shell_word(text, &word, NULL);
        if (!text)
            return pmx->fail(PMX_BAD_INPUT, "Close it.", "%s has a quote that is left open",
                             setting);
        words_add(words, buf_text(&word));
    }
    return PMX_OK;
}

static char *list_names(unsigned set)
{
    struct buf list = {0};
    for (enum placeholder i = 0; i < PLACEHOLDERS; i++)
        if (set & ONE(i))
            buf_join(&list, ", ", names[i]);
    return buf_take(&list);
}

/* Braces may belong to the tool, as in a script for awk, unless they nearly spell a name. */
static bool is_mistyped(const char *text, size_t length)
{
    AUTO_FREE char *name = xstrndup(text, length);
    struct nearest nearest = {.word = name};
    for (enum placeholder i = 0; i < PLACEHOLDERS; i++)
        nearest_offer(&nearest, names[i]);
    return nearest.best && nearest.distance <= length / 4;
}

static int note_placeholders(struct command *command, const char *word, const char *setting,
                             unsigned allowed)
{
    for (const char *at = word; (at = strchr(at, '{')); at++) {
        enum placeholder found = placeholder_at(at);
        size_t length = strcspn(at, "}") + 1;
        if (found == PLACEHOLDERS && !(at[length - 1] && is_mistyped(at, length)))
            continue;
        if (!(allowed & ONE(found))) {
            AUTO_FREE char *list = list_names(allowed);
            AUTO_FREE char *hint = xasprintf("Its placeholders are %s.", list);
            return pmx->fail(PMX_BAD_INPUT, hint, "%s cannot have %.*s", setting, (int)length, at);
        }
        if (found <= TOOL_ARGS && (!same(word, names[found]) || command_has(command, found)))
            return pmx->fail(PMX_BAD_INPUT,
                             "Write it once, with a space on each side and no quotes.",
                             "in %s, %s stands for several words, and must be a word of its own",
                             setting, names[found]);
        command->placeholders |= ONE(found);
    }
    return PMX_OK;
}

int command_parse(struct command *command, const char *text, const char *setting,
                  struct command_rules rules)
{
    if (split(&command->words, text, setting))
        return pmx->status();
    const char *tool = *words_argv(&command->words);
    if (!tool || strchr(tool, '{') || tool[strcspn(tool, "=/")] == '=')
        return pmx->fail(PMX_BAD_INPUT,
                         "Begin with the tool; to set a variable, with `env NAME=VALUE`.",
                         "%s does not begin with the name of a program", setting);
    for (size_t i = 1; i < command->words.count; i++)
        if (note_placeholders(command, command->words.items[i], setting,
                              rules.required | rules.optional))
            return pmx->status();
    AUTO_FREE char *missing = list_names(rules.required & ~command->placeholders);
    if (*missing)
        return pmx->fail(PMX_BAD_INPUT, "Put it where the tool expects it.", "%s lacks %s", setting,
                         missing);
    return PMX_OK;
}

bool command_has(const struct command *command, enum placeholder placeholder)
{
    return command->placeholders & ONE(placeholder);
}

void filling_free(struct filling *filling)
{
    for (enum placeholder i = 0; i < PLACEHOLDERS; i++)
        words_free(&filling->of[i]);
}

static void fill_word(const char *word, const struct filling *filling, struct words *argv)
{
    AUTO_BUF struct buf filled = {0};
    while (*word) {
        enum placeholder found = placeholder_at(word);
        if (found == PLACEHOLDERS) {
            buf_putc(&filled, *word++);
        } else {
            buf_puts(&filled, filling->of[found].items[0]);
            word += strlen(names[found]);
        }
    }
    words_add(argv, buf_text(&filled));
}

void command_fill(const struct command *command, const char *tool, const struct filling *filling,
                  struct words *argv)
{
    words_add(argv, tool);
    for (size_t i = 1; i < command->words.count; i++) {
        enum placeholder found = placeholder_at(command->words.items[i]);
        if (found > TOOL_ARGS) {
            fill_word(command->words.items[i], filling, argv);
            continue;
        }
        for (size_t j = 0; j < filling->of[found].count; j++)
            words_add(argv, filling->of[found].items[j]);
    }
}
