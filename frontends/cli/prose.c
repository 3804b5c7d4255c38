/* A word is taken for a name if it has a '_', or a '=' after it, or backquotes around it. It is the
 * user's if it is quoted, a part of a longer word, past the first line, or also among the request's
 * or the reply's data. */
#include "frontends/cli/prose.h"

#include "frontends/cli/syntax.h"

#include <ctype.h>
#include <string.h>

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789_"

struct context {
    const pmx_value *operation, *params, *reply;
    bool any_operation; /* listing them all loads every plugin */
};

static bool is_prose(const char *key)
{
    static const char *const keys[] = {"message", "hint", "notes", "warnings", "reason"};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (same(key, keys[i]))
            return true;
    return false;
}

/* Whether the word before `at` ends there, unlike that of "call_graph.c" or "call_graph(int)". */
static bool ends_word(const char *at)
{
    at += strspn(at, ".,:;)");
    return !*at || *at == '=' || isspace((unsigned char)*at);
}

static bool in_data(const pmx_value *value, const char *word)
{
    const char *text = pmx->value_text(value);
    for (const char *at = text; at && (at = strstr(at, word)); at++)
        if ((at == text || at[-1] == ' ') && ends_word(at + strlen(word)))
            return true;
    PMX_EACH (child, value)
        if (!is_prose(pmx->value_key(child)) && in_data(child, word))
            return true;
    return false;
}

static const pmx_value *param_named(const pmx_value *operation, const char *name)
{
    const pmx_value *param = list_find(pmx_get(operation, "params"), "name", name);
    return param == program_param(operation) ? NULL : param;
}

/* The command line's spelling of a name, or NULL. Yours to free. */
static char *spelling(const struct context *context, const char *name)
{
    if (in_data(context->params, name) || in_data(context->reply, name))
        return NULL;
    const pmx_value *param = param_named(context->operation, name);
    if (param)
        return param_label(param);
    const pmx_value *operations = context->any_operation ? pmx->describe(NULL) : NULL;
    PMX_EACH (operation, operations) {
        if (strchr(name, '_') && same(pmx_text(operation, "name", NULL), name))
            return xasprintf("`%s`", command_name(operation));
        param = param_named(operation, name);
        if (param && !pmx_flag(param, "positional"))
            return param_label(param);
    }
    return NULL;
}

/* The length of the word or the quotation at `text`. An apostrophe closes none. */
static size_t piece_length(const char *text)
{
    const char *end = text + (*text == '(');
    char quote = *end;
    if (quote == '\'' || quote == '"' || quote == '`')
        for (end++; *end && (*end != quote || isalnum((unsigned char)end[1]));)
            end++;
    return (size_t)(end - text) + strcspn(end, " \n");
}

/* Adds the spelling of the name at `text`, if that is one, and gives the length that it replaces.
 */
static size_t add_name(struct buf *buf, const struct context *context, const char *text,
                       bool expected)
{
    size_t marks = *text == '`', length = strspn(text + marks, NAME_CHARACTERS);
    const char *end = text + marks + length;
    if (!length || (marks && *end++ != '`') || !ends_word(end))
        return 0;
    AUTO_FREE char *name = xstrndup(text + marks, length);
    if (!expected && !marks && *end != '=' && !strchr(name, '_'))
        return 0;
    AUTO_FREE char *spelled = spelling(context, name);
    if (!spelled)
        return 0;
    buf_puts(buf, spelled);
    return (size_t)(end - text);
}

/* The refusal of a value starts with its parameter, which may be a plain word. */
static bool starts_with_given(const struct context *context, const char *message)
{
    AUTO_FREE char *word = xstrndup(message, strcspn(message, " "));
    return pmx_get(context->params, word) != NULL;
}

static void add_respelled(struct buf *buf, const struct context *context, const char *text,
                          bool is_message)
{
    bool expected = is_message && starts_with_given(context, text);
    for (; *text && *text != '\n'; expected = false) {
        size_t length = piece_length(text), replaced = add_name(buf, context, text, expected);
        length += strspn(text + length, " ");
        buf_add(buf, text + replaced, length - replaced);
        text += length;
    }
    buf_puts(buf, text);
}

void add_prose(struct buf *buf, const pmx_value *operation, const char *text)
{
    add_respelled(buf, &(struct context){.operation = operation, .any_operation = true}, text,
                  false);
}

/* A text, or a list of them. Yours to free. */
static pmx_value *respelled(const struct context *context, const pmx_value *value, bool is_message)
{
    if (pmx->value_type(value) == PMX_LIST) {
        pmx_value *list = pmx_new_list();
        PMX_EACH (item, value)
            pmx->value_put(list, NULL, respelled(context, item, false));
        return list;
    }
    if (!pmx->value_text(value))
        return pmx->value_copy(value);
    AUTO_BUF struct buf text = {0};
    add_respelled(&text, context, pmx->value_text(value), is_message);
    return pmx->value_new(PMX_STRING, 0, buf_text(&text));
}

static void respell_members(const struct context *context, pmx_value *map)
{
    AUTO_VALUE pmx_value *changed = pmx_new_map();
    PMX_EACH (member, map) {
        const char *key = pmx->value_key(member);
        if (is_prose(key))
            pmx->value_put(changed, key, respelled(context, member, same(key, "message")));
    }
    put_all(map, changed);
}

void respell_answer(const pmx_value *operation, const pmx_value *params, pmx_value *answer)
{
    pmx_value *reply = pmx_get(answer, "reply"), *error = pmx_get(answer, "error");
    /* A measurement speaks of its own parameters, and its user counts the milliseconds. */
    struct context context = {operation, params, reply, error || !pmx_flag(operation, "measures")};
    respell_members(&context, error);
    respell_members(&context, reply);
    respell_members(&context, pmx_get(reply, "error"));
    respell_members(&context, pmx_get(reply, "verdict"));
}
