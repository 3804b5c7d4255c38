#include "core/base/params.h"

#include "core/base/error.h"
#include "core/base/value.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/user_file.h>
#include <profmux/sdk/values.h>

#include <math.h>
#include <strings.h>

#define LARGEST_INTEGER 9007199254740991.0

static const struct type {
    const char *name, *wanted;
    uint32_t holds;
} types[] = {
    {"string", "a string", PMX_STRING},        {"path", "a path", PMX_STRING},
    {"result", "a result's name", PMX_STRING}, {"command", "a string", PMX_STRING},
    {"integer", "a whole number", PMX_NUMBER}, {"number", "a number", PMX_NUMBER},
    {"boolean", "true or false", PMX_BOOL},
};

static const struct type *type_of(const pmx_value *param)
{
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (same(types[i].name, pmx_text(param, "type", "string")))
            return &types[i];
    return NULL;
}

static bool has_type(const pmx_value *param, const char *name)
{
    return same(type_of(param)->name, name);
}

static bool is_list(const pmx_value *param)
{
    return pmx_flag(param, "list") || has_type(param, "command");
}

static pmx_value *refuse(const pmx_value *param, const pmx_value *given, const char *wanted,
                         const struct nearest *nearest)
{
    const char *name = pmx_text(param, "name", "");
    AUTO_BUF struct buf shown = {0};
    buf_json(&shown, given);
    AUTO_FREE char *hint = xasprintf("Give %s. %s", wanted, pmx_text(param, "help", ""));
    fail_near(PMX_INVALID_ARGUMENT, nearest ? nearest : &(struct nearest){0}, trim(hint),
              "`%s` must be %s, not %.80s", name, wanted, shown.data);
    return NULL;
}

static pmx_value *check_number(const pmx_value *param, const pmx_value *given)
{
    double number = value_number(given);
    bool whole = has_type(param, "integer");
    double least = pmx_number(param, "minimum", whole ? -LARGEST_INTEGER : -INFINITY);
    double most = pmx_number(param, "maximum", whole ? LARGEST_INTEGER : INFINITY);
    if (whole && number != floor(number))
        return refuse(param, given, type_of(param)->wanted, NULL);
    if ((number >= least && number <= most) || pmx_flag(param, "clamp"))
        return value_new(PMX_NUMBER, fmin(fmax(number, least), most), NULL);
    AUTO_BUF struct buf wanted = {0};
    buf_puts(&wanted, number < least ? "at least " : "at most ");
    buf_number(&wanted, number < least ? least : most);
    return refuse(param, given, wanted.data, NULL);
}

static pmx_value *check_choice(const pmx_value *param, const pmx_value *given)
{
    AUTO_BUF struct buf wanted = {0};
    struct nearest nearest = {.word = value_text(given)};
    PMX_EACH (choice, pmx_get(param, "choices")) {
        if (!strcasecmp(value_text(choice), value_text(given)))
            return value_copy(choice);
        nearest_offer(&nearest, value_text(choice));
        buf_printf(&wanted, "%s%s", wanted.length ? ", " : "one of ", value_text(choice));
    }
    return refuse(param, given, wanted.data, &nearest);
}

static pmx_value *check_item(const pmx_value *param, const pmx_value *given, const char *base)
{
    const struct type *type = type_of(param);
    const char *text = value_text(given);
    if (value_type(given) != type->holds)
        return refuse(
            param, given,
            is_list(param) && type->holds == PMX_STRING ? "a list of strings" : type->wanted, NULL);
    if (type->holds == PMX_NUMBER)
        return check_number(param, given);
    if (text && pmx_count(pmx_get(param, "choices")))
        return check_choice(param, given);
    if (text && !*text && (has_type(param, "path") || has_type(param, "result")))
        return refuse(param, given, type->wanted, NULL);
    if (!text || !has_type(param, "path") || *text == '/')
        return value_copy(given);
    AUTO_FREE char *path = base ? xasprintf("%s/%s", base, text) : absolute_path(text);
    return value_new(PMX_STRING, 0, path);
}

static pmx_value *check_value(const pmx_value *param, const pmx_value *given, const char *base)
{
    if (!is_list(param))
        return check_item(param, given, base);
    if (value_type(given) != PMX_LIST)
        return refuse(param, given,
                      has_type(param, "command") ? "a list of words, such as [\"./app\", \"input\"]"
                                                 : "a list",
                      NULL);
    pmx_value *list = pmx_new_list();
    PMX_EACH (item, given) {
        if (!value_put(list, NULL, check_item(param, item, base))) {
            value_free(list);
            return NULL;
        }
    }
    return list;
}

const pmx_value *param_find(const pmx_value *declared, const char *name, const char *noun,
                            const char *owner)
{
    const pmx_value *found = list_find(declared, "name", name);
    if (found)
        return found;
    struct nearest nearest = {.word = name};
    AUTO_BUF struct buf names = {0};
    PMX_EACH (param, declared) {
        nearest_offer(&nearest, pmx_text(param, "name", ""));
        buf_join(&names, ", ", pmx_text(param, "name", ""));
    }
    AUTO_FREE char *hint = xasprintf("It takes: %s.", names.length ? names.data : "none");
    fail_near(PMX_INVALID_ARGUMENT, &nearest, hint, "%s has no %s '%.80s'", owner, noun, name);
    return NULL;
}

static bool is_given(const pmx_value *param, const pmx_value *value)
{
    if (value_type(value) == PMX_LIST && is_list(param))
        return value_next(value, NULL);
    return value_type(value) != PMX_NULL;
}

pmx_value *params_check(const pmx_value *declared, const pmx_value *given, const char *owner)
{
    if (value_type(given) != PMX_NULL && value_type(given) != PMX_MAP) {
        fail(PMX_INVALID_ARGUMENT, "Give them by name, in an object.",
             "the parameters of %s are not an object", owner);
        return NULL;
    }
    PMX_EACH (member, given)
        if (!param_find(declared, value_key(member), "parameter", owner))
            return NULL;
    AUTO_VALUE pmx_value *checked = pmx_new_map();
    PMX_EACH (param, declared) {
        const char *name = pmx_text(param, "name", "");
        if (is_given(param, pmx_get(given, name))) {
            if (!value_put(checked, name, check_value(param, pmx_get(given, name), NULL)))
                return NULL;
        } else if (pmx_flag(param, "required")) {
            AUTO_FREE char *hint = xasprintf("Give `%s`. %s", name, pmx_text(param, "help", ""));
            fail(PMX_INVALID_ARGUMENT, hint, "%s needs `%s`", owner, name);
            return NULL;
        } else {
            pmx_put_copy(checked, name, pmx_get(param, "default"));
        }
    }
    return value_copy(checked);
}

/* Text that does not fit the type stays text, for the check to refuse. */
static pmx_value *read_item(const pmx_value *param, const char *text)
{
    static const char *const truths[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};
    double number;
    if (type_of(param)->holds == PMX_NUMBER && parse_number(text, &number))
        return value_new(PMX_NUMBER, number, NULL);
    for (size_t i = 0; type_of(param)->holds == PMX_BOOL && i < COUNT_OF(truths); i++)
        if (!strcasecmp(text, truths[i]))
            return value_new(PMX_BOOL, (double)(i % 2), NULL);
    return value_new(PMX_STRING, 0, text);
}

pmx_value *param_from_text(const pmx_value *param, const char *text, const char *base)
{
    AUTO_VALUE pmx_value *value = is_list(param) ? pmx_new_list() : read_item(param, text);
    AUTO_WORDS struct words items = {0};
    if (is_list(param))
        words_split(&items, text, has_type(param, "path") ? ",:" : ",");
    for (size_t i = 0; i < items.count; i++)
        value_put(value, NULL, read_item(param, unquote(items.items[i])));
    return check_value(param, value, base);
}

char *param_to_text(const pmx_value *value)
{
    struct buf text = {0};
    if (value_text(value))
        buf_puts(&text, value_text(value));
    else if (value_type(value) == PMX_NUMBER || value_type(value) == PMX_BOOL)
        buf_json(&text, value);
    PMX_EACH (item, value) {
        AUTO_FREE char *part = param_to_text(item);
        buf_join(&text, ", ", part);
    }
    return buf_take(&text);
}

int params_check_declared(const pmx_value *declared)
{
    PMX_EACH (param, declared) {
        bool sound = pmx_text(param, "name", NULL) && type_of(param);
        PMX_EACH (choice, pmx_get(param, "choices"))
            sound = sound && value_text(choice);
        if (!sound)
            return fail(PMX_BAD_INPUT, "See profmux-plugin(3).",
                        "the parameter '%s' lacks a name, or has an unknown type or bad choices",
                        pmx_text(param, "name", ""));
    }
    return PMX_OK;
}
