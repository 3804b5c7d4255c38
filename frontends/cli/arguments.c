#include "frontends/cli/arguments.h"

#include "frontends/cli/request.h"
#include "frontends/cli/syntax.h"
#include "frontends/cli/terminal.h"

#include <string.h>

/* Fails with a hint that offers `suggestion`, or else the help. */
PRINTF_LIKE(3, 4)
static int misuse(const struct invocation *call, const char *suggestion, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    AUTO_FREE char *message = xvasprintf(format, args);
    va_end(args);
    AUTO_BUF struct buf hint = {0};
    if (suggestion)
        buf_printf(&hint, "Did you mean `%s`? ", suggestion);
    if (call->operation)
        buf_printf(&hint, "See `profmux %s --help`.", command_name(call->operation));
    else
        buf_puts(&hint, "See `profmux --help`.");
    return pmx->fail(PMX_INVALID_ARGUMENT, hint.data, "%s", message);
}

static const char *nearest_word(const char *word, const struct words *candidates)
{
    struct nearest nearest = {.word = word};
    for (size_t i = 0; i < candidates->count; i++)
        nearest_offer(&nearest, candidates->items[i]);
    return nearest.best;
}

static int unknown_command(const struct invocation *call)
{
    AUTO_WORDS struct words names = {0};
    PMX_EACH (operation, pmx->describe(NULL))
        words_add(&names, command_name(operation));
    AUTO_VALUE pmx_value *frontends = plugins_of_kind("frontend");
    if (same(call->command, "serve"))
        return misuse(call, NULL, "serve takes the name of a frontend");
    if (list_find(frontends, "name", call->command)) {
        AUTO_FREE char *line =
            xasprintf("profmux %s%s", call->command, call->help ? " --help" : "");
        return misuse(call, line, "`%s` is a frontend, with options of its own", call->command);
    }
    PMX_EACH (frontend, frontends)
        words_add(&names, pmx_text(frontend, "name", ""));
    words_add(&names, "help");
    const char *suggestion = nearest_word(call->command, &names);
    AUTO_FREE char *profile = xasprintf("profmux profile -- %s", call->command);
    if (!suggestion && strchr(call->command, '/'))
        suggestion = profile;
    return misuse(call, suggestion, "unknown command `%s`", call->command);
}

/* For an operation whose parameters are unknown: calls it, so that the core gives the cause. */
static int fail_as_unusable(const pmx_value *operation)
{
    AUTO_VALUE pmx_value *answer = ask(pmx_text(operation, "name", ""), NULL);
    const pmx_value *error = pmx_get(answer, "error");
    return pmx->fail(PMX_UNAVAILABLE, pmx_text(error, "hint", ""), "%s",
                     pmx_text(error, "message", ""));
}

static int unknown_flag(const struct invocation *call, const char *word)
{
    AUTO_WORDS struct words flags = {0};
    PMX_EACH (param, pmx_get(call->operation, "params"))
        add_flags(&flags, param);
    for (const struct global_option *option = global_options; option->flag; option++)
        words_add(&flags, option->flag);
    words_add(&flags, "--help");
    words_add(&flags, "--version");
    /* Flags are compared without their dashes, which would make any two short ones look alike. */
    AUTO_WORDS struct words names = {0};
    for (size_t i = 0; i < flags.count; i++)
        words_add(&names, flags.items[i] + 2);
    AUTO_FREE char *flag = xstrndup(word, strcspn(word, "="));
    const char *name = nearest_word(flag + strspn(flag, "-"), &names);
    AUTO_FREE char *suggestion = name ? flag_for(name) : NULL;
    return misuse(call, suggestion, "unknown option `%s`%s", flag,
                  call->operation || name ? "" : " before the command");
}

/* False if a quote is left open. `syntax` is that of take_shell_word(). */
static bool split_command(const char *text, pmx_value *argv, char *syntax)
{
    while (*(text += strspn(text, " \t\n\v\f\r"))) {
        AUTO_BUF struct buf word = {0};
        text = take_shell_word(text, &word, syntax);
        if (!text)
            return false;
        pmx_put_text(argv, NULL, buf_text(&word));
    }
    return true;
}

static int set_command(const struct invocation *call, const char *flag, const char *text,
                       pmx_value *argv)
{
    char syntax = '\0';
    if (!split_command(text, argv, &syntax))
        return misuse(call, NULL, "%s has a quote that is not closed: %s", flag, text);
    if (!pmx_count(argv))
        return misuse(call, NULL, "%s names no program", flag);
    if (syntax) {
        AUTO_FREE char *warning = xasprintf(
            "No shell runs %s, so its `%c` is plain text. For a shell, write: %s \"sh -c '...'\"",
            flag, syntax, flag);
        put_labelled(&err, YELLOW, "warning", warning);
        stream_flush(&err);
    }
    return PMX_OK;
}

/* A flag that is given twice, such as --pid, fills the list that its `plural` names. */
static const pmx_value *pluralize(struct invocation *call, const pmx_value *param)
{
    const pmx_value *plural = plural_of(call->operation, param);
    const char *one = pmx_text(param, "name", ""), *several = pmx_text(plural, "name", "");
    const pmx_value *first = pmx_get(call->params, one);
    if (!plural || (!first && !pmx_get(call->params, several)))
        return param;
    if (first)
        pmx_put_copy(pmx_list(call->params, several), NULL, first);
    pmx->value_put(call->params, one, NULL);
    return plural;
}

/* The core checks bounds and choices; here text only gets its type. */
static int set_param(struct invocation *call, const pmx_value *param, const char *text)
{
    const char *key = pmx_text(param, "name", "");
    AUTO_FREE char *flag = param_label(param);
    pmx_value *parent = call->params;
    if (takes_several(param)) {
        parent = pmx_list(parent, key);
        key = NULL;
    } else if (pmx_flag(param, "positional") && pmx_get(parent, key)) {
        return misuse(call, NULL, "%s is given twice", flag);
    }
    double number;
    if (has_type(param, "integer") || has_type(param, "number")) {
        if (!parse_number(text, &number))
            return misuse(call, NULL, "%s takes a number, not `%s`", flag, text);
        pmx_put_number(parent, key, number);
    } else if (has_type(param, "boolean")) {
        if (!same(text, "true") && !same(text, "false"))
            return misuse(call, NULL, "%s takes true or false, not `%s`", flag, text);
        pmx_put_flag(parent, key, same(text, "true"));
    } else if (has_type(param, "command")) {
        return set_command(call, flag, text, pmx->value_put(parent, key, pmx_new_list()));
    } else {
        pmx_put_text(parent, key, text);
    }
    return PMX_OK;
}

/* These move `*at` to the last word that they use. */

static int skip_global(const struct invocation *call, char ***at)
{
    const struct global_option *option = global_option(**at);
    if (!option->value || strchr(**at, '='))
        return PMX_OK;
    if (!(*at)[1] || same((*at)[1], "--"))
        return misuse(call, NULL, "%s needs a value", option->flag);
    ++*at;
    return PMX_OK;
}

static int read_flag(struct invocation *call, char ***at)
{
    const char *word = **at;
    const pmx_value *param = param_for_flag(call->operation, word);
    const char *value = strchr(word, '=') ? strchr(word, '=') + 1 : NULL;
    if (word[1] != '-' && word[2] != '=')
        value = word[2] ? word + 2 : NULL;
    bool is_switch = has_type(param, "boolean");
    /* "-output" is a long flag that lacks a dash, and not "-o utput". */
    AUTO_FREE char *long_flag = xasprintf("-%s", word);
    bool glued = word[1] != '-' && word[2] && word[2] != '=';
    if (!param || (glued && (is_switch || param_for_flag(call->operation, long_flag))))
        return unknown_flag(call, word);
    if (!value && is_switch)
        value = "true";
    if (!value) {
        const char *next = (*at)[1];
        if (!next || same(next, "--") || global_option(next))
            return misuse(call, NULL, "%s needs a value", word);
        value = *++*at;
    }
    return set_param(call, pluralize(call, param), value);
}

static int read_program(struct invocation *call, char ***at, bool after_dashes)
{
    for (char **word = *at; *word && !after_dashes; word++)
        if (looks_like_flag(*word))
            return pmx->fail(PMX_INVALID_ARGUMENT,
                             "Put profmux's options first, then `--`, then the program.",
                             "`%s` could be an option of profmux or of %s", *word, **at);
    put_words(pmx->value_put(call->params, "command", pmx_new_list()), (const char *const *)*at);
    while ((*at)[1])
        ++*at;
    return PMX_OK;
}

static int read_bare_word(struct invocation *call, char ***at, bool after_dashes)
{
    if (!call->command && (same(**at, "help") || (call->help && same(**at, "serve")))) {
        call->help = true;
        return PMX_OK;
    }
    if (!call->command) {
        call->command = **at;
        call->operation = pmx->describe(call->command);
        if (!call->operation)
            return unknown_command(call);
        return is_usable(call->operation) ? PMX_OK : fail_as_unusable(call->operation);
    }
    const pmx_value *param = next_positional(call->operation, call->params);
    if (program_param(call->operation) && (after_dashes || !param))
        return read_program(call, at, after_dashes);
    if (!param)
        return misuse(call, NULL, "unexpected argument `%s`", **at);
    return set_param(call, param, **at);
}

static int check_required(const struct invocation *call)
{
    PMX_EACH (param, pmx_get(call->operation, "params")) {
        const char *name = pmx_text(param, "name", "");
        if (!pmx_flag(param, "required") || pmx_get(call->params, name))
            continue;
        AUTO_FREE char *what =
            param == program_param(call->operation) ? xstrdup("-- PROGRAM") : param_label(param);
        const char *example = pmx_text(call->operation, "example", NULL);
        if (!example)
            return misuse(call, NULL, "%s needs %s", call->command, what);
        AUTO_FREE char *hint = xasprintf("For example: %s", example);
        return pmx->fail(PMX_INVALID_ARGUMENT, hint, "%s needs %s", call->command, what);
    }
    return PMX_OK;
}

bool asks_for_json(char **words)
{
    for (; *words && !same(*words, "--"); words++)
        if (same(*words, "--json"))
            return true;
    return false;
}

int read_arguments(char **words, struct invocation *call)
{
    *call = (struct invocation){.params = pmx_new_map()};
    bool after_dashes = false;
    for (char **at = words; *at; at++) {
        int status = PMX_OK;
        if (after_dashes || !looks_like_flag(*at))
            status = read_bare_word(call, &at, after_dashes);
        else if (same(*at, "--"))
            after_dashes = true;
        else if (global_option(*at))
            status = skip_global(call, &at);
        else if (same(*at, "--help") || (same(*at, "-h") && !param_for_flag(call->operation, *at)))
            call->help = true;
        else if (same(*at, "--version") && !param_for_flag(call->operation, *at))
            call->version = true;
        else
            status = read_flag(call, &at);
        if (status != PMX_OK)
            return status;
    }
    if (call->help || call->version)
        return PMX_OK;
    return call->operation ? check_required(call) : misuse(call, NULL, "no command was given");
}
