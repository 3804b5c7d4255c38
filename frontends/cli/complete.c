#include "frontends/cli/complete.h"

#include "frontends/cli/request.h"
#include "frontends/cli/syntax.h"
#include "frontends/cli/terminal.h"

#include <string.h>

#define NEWEST_RESULTS 200

/* What the words before the cursor have settled. */
struct position {
    const pmx_value *operation;
    pmx_value *frontend; /* what `operation` points to, where the command is a frontend's name */
    pmx_value *given;    /* a map with a key for each parameter */
    const char *flag;    /* the flag whose value is being typed */
    bool after_dashes, serving;
    int program; /* the word at which the program starts, or -1 */
};

static void offer(pmx_value *offers, const char *word, const char *description)
{
    if (word && *word)
        pmx_put_text(offers, word, description ? description : "");
}

static void offer_plugins(pmx_value *offers, const char *kind)
{
    AUTO_VALUE pmx_value *plugins = plugins_of_kind(kind);
    PMX_EACH (plugin, plugins)
        offer(offers, pmx_text(plugin, "name", NULL), pmx_text(plugin, "summary", NULL));
}

static void offer_commands(pmx_value *offers)
{
    PMX_EACH (operation, pmx->describe(NULL))
        offer(offers, command_name(operation), pmx_text(operation, "summary", NULL));
    offer(offers, "help", "Show the commands, or the options of one");
    offer(offers, "serve", "Start a frontend");
    offer_plugins(offers, "frontend");
}

static void offer_flags(pmx_value *offers, const struct position *at)
{
    const pmx_value *operation = at->operation;
    PMX_EACH (param, pmx_get(operation, "params")) {
        AUTO_WORDS struct words flags = {0};
        add_flags(&flags, param);
        for (size_t i = is_bare(operation, param); i < flags.count; i++)
            offer(offers, flags.items[i], pmx_text(param, "help", NULL));
    }
    for (const struct global_option *option = global_options; option->flag && !at->frontend;
         option++)
        offer(offers, option->flag, option->help);
    offer(offers, "--help", "Show the options.");
    if (!operation)
        offer(offers, "--version", "Show the version.");
}

/* Offers those `keys` of each stored result. */
static void offer_from_results(pmx_value *offers, const char *const *keys)
{
    AUTO_VALUE pmx_value *params = pmx_new_map();
    pmx_put_number(params, "limit", NEWEST_RESULTS);
    AUTO_VALUE pmx_value *answer = ask("list_results", params);
    PMX_EACH (result, pmx_get(pmx_get(answer, "reply"), "results"))
        for (const char *const *key = keys; *key; key++)
            offer(offers, pmx_text(result, *key, NULL), pmx_text(result, "target", NULL));
}

static void offer_configs(pmx_value *offers)
{
    AUTO_VALUE pmx_value *params = pmx_new_map();
    pmx_put_text(params, "list", "configs");
    AUTO_VALUE pmx_value *answer = ask("system_info", params);
    PMX_EACH (item, pmx_get(pmx_get(answer, "reply"), "items"))
        offer(offers, pmx_text(item, "name", NULL), pmx_text(item, "description", NULL));
}

/* Gives whether a file's name would do too. */
static bool offer_values(pmx_value *offers, const pmx_value *param, const char *typed)
{
    const char *name = pmx_text(param, "name", NULL);
    PMX_EACH (choice, pmx_get(param, "choices"))
        offer(offers, pmx->value_text(choice), NULL);
    if (same(name, "label"))
        offer_from_results(offers, KEYS("label"));
    if (same(name, "config"))
        offer_configs(offers);
    if (!has_type(param, "result"))
        return has_type(param, "path") || has_type(param, "command");
    offer(offers, "last", "The newest result");
    offer_from_results(offers, KEYS("result_id", "label", "group"));
    PMX_EACH (candidate, offers)
        if (starts_with(pmx->value_key(candidate), typed))
            return false;
    return true;
}

static bool takes_value(const pmx_value *operation, const char *word)
{
    if (strchr(word, '=') || (word[1] != '-' && word[2]))
        return false;
    const pmx_value *param = param_for_flag(operation, word);
    if (global_option(word))
        return global_option(word)->value != NULL;
    return param && !has_type(param, "boolean");
}

/* A frontend's options, declared as if it were an operation. NULL for any other name. */
static pmx_value *declare_frontend(const char *name)
{
    AUTO_VALUE pmx_value *frontends = plugins_of_kind("frontend");
    const pmx_value *frontend = list_find(frontends, "name", name);
    if (!frontend)
        return NULL;
    pmx_value *declaration = pmx_new_map();
    pmx_put_copy(declaration, "params", pmx_get(frontend, "options"));
    return declaration;
}

static void pass_word(struct position *at, const char *word, int index)
{
    const pmx_value *param = NULL;
    if (at->flag) {
        at->flag = NULL;
    } else if (!at->after_dashes && same(word, "--")) {
        at->after_dashes = true;
        at->program = program_param(at->operation) ? index + 1 : -1;
    } else if (!at->after_dashes && looks_like_flag(word)) {
        param = param_for_flag(at->operation, word);
        at->flag = takes_value(at->operation, word) ? word : NULL;
    } else if (!at->operation) {
        at->serving = same(word, "serve");
        at->operation = pmx->describe(word);
        if (!at->operation)
            at->operation = at->frontend = declare_frontend(word);
    } else {
        param = next_positional(at->operation, at->given);
        at->program = !param && program_param(at->operation) ? index : -1;
    }
    if (param)
        pmx_put_flag(at->given, pmx_text(param, "name", ""), true);
}

/* Gives whether a file's name would do too. */
static bool gather(pmx_value *offers, const struct position *at, const char *typed)
{
    if (same(at->flag, "--ini"))
        return true;
    if (same(at->flag, "--backend"))
        offer_plugins(offers, "backend");
    else if (at->flag)
        return offer_values(offers, param_for_flag(at->operation, at->flag), typed);
    else if (*typed == '-' && !at->after_dashes)
        offer_flags(offers, at);
    else if (at->serving)
        offer_plugins(offers, "frontend");
    else if (!at->operation)
        offer_commands(offers);
    else
        return offer_values(offers, next_positional(at->operation, at->given), typed);
    return false;
}

static void print_offers(const pmx_value *offers, const char *typed)
{
    PMX_EACH (candidate, offers) {
        const char *word = pmx->value_key(candidate);
        AUTO_BUF struct buf visible = {0};
        buf_visible(&visible, word);
        if (!starts_with(word, typed) || !same(word, visible.data))
            continue;
        put(&out, PLAIN, "%s", word);
        buf_putc(&out.pending, '\t');
        put(&out, PLAIN, "%s", pmx->value_text(candidate));
        put_newline(&out);
    }
}

void complete(char **words)
{
    AUTO_VALUE pmx_value *given = pmx_new_map();
    struct position at = {.given = given, .program = -1};
    int index = 0;
    for (; at.program < 0 && words[index] && words[index + 1]; index++)
        pass_word(&at, words[index], index);
    const char *typed = words[index] ? words[index] : "";
    if (at.program < 0 && !at.flag && *typed != '-' && program_param(at.operation) &&
        !next_positional(at.operation, given))
        at.program = index;
    AUTO_FREE char *flag = NULL;
    if (!at.flag && !at.after_dashes && starts_with(typed, "--") && strchr(typed, '=')) {
        at.flag = flag = xstrndup(typed, strcspn(typed, "="));
        typed += strlen(flag) + 1;
    }
    AUTO_VALUE pmx_value *offers = pmx_new_map();
    if (at.program >= 0)
        put(&out, PLAIN, "program %d", at.program);
    else
        put(&out, PLAIN, "%s", gather(offers, &at, typed) ? "files" : "words");
    put_newline(&out);
    print_offers(offers, typed);
    pmx->value_free(at.frontend);
}
