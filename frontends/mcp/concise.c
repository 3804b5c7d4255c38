#include "frontends/mcp/concise.h"

#include "frontends/mcp/fit.h"
#include <profmux/sdk/values.h>

#include <math.h>
#include <stdio.h>

#define SHOWN_DIGITS 4
#define SHOWN_AS_WHOLE 1000 /* has all of SHOWN_DIGITS before its point */
#define FUNCTION_BYTES 120

static double with_digits(double number, int digits)
{
    char text[32];
    snprintf(text, sizeof text, "%.*g", digits, number);
    return strtod(text, NULL);
}

static double rounded(double number, const char *key)
{
    /* These are passed back to select a part of the run, which may be short and late. */
    if (same(key, "from_sec") || same(key, "to_sec"))
        return round(number * 1e6) / 1e6;
    if (key && (ends_with(key, "percent") || ends_with(key, "_pct")))
        return fabs(number) < 1 ? with_digits(number, 3) : round(number * 100) / 100;
    return fabs(number) >= SHOWN_AS_WHOLE ? round(number) : with_digits(number, SHOWN_DIGITS);
}

static bool has_children(const pmx_value *value)
{
    return pmx->value_next(value, NULL);
}

static const char *key_in(const pmx_value *parent, const pmx_value *child)
{
    return pmx->value_type(parent) == PMX_MAP ? pmx->value_key(child) : NULL;
}

pmx_value *rounded_copy(const pmx_value *value)
{
    double number = pmx->value_number(value);
    if (pmx->value_type(value) == PMX_NUMBER)
        return pmx->value_new(PMX_NUMBER, rounded(number, pmx->value_key(value)), NULL);
    if (!has_children(value))
        return pmx->value_copy(value);
    pmx_value *copy = pmx->value_new(pmx->value_type(value), 0, NULL);
    PMX_EACH (child, value)
        pmx->value_put(copy, key_in(value, child), rounded_copy(child));
    return copy;
}

static bool is_empty(const pmx_value *value)
{
    uint32_t type = pmx->value_type(value);
    if (type == PMX_LIST || type == PMX_MAP)
        return !has_children(value);
    return type == PMX_NULL || same(pmx->value_text(value), "");
}

static bool is_path(const pmx_value *member)
{
    const char *key = pmx->value_key(member);
    return pmx->value_text(member) && (same(key, "file") || ends_with(key, "_path"));
}

static bool has_text(const pmx_value *row, const char *text)
{
    PMX_EACH (member, row)
        if (same(pmx->value_text(member), text))
            return true;
    return false;
}

/* A path that was already given shrinks to the file's name, or is left out where the row has that
 * name anyway, as in `module`. `paths` maps each name to the path last given for it. */
static void put_path(pmx_value *copy, const pmx_value *row, const pmx_value *member,
                     pmx_value *paths)
{
    const char *key = pmx->value_key(member), *path = pmx->value_text(member);
    const char *name = base_name(path);
    if (name == path || !same(pmx_text(paths, name, NULL), path)) {
        pmx_put_text(paths, name, path);
        pmx_put_text(copy, key, path);
    } else if (!has_text(row, name)) {
        pmx_put_text(copy, key, name);
    }
}

static pmx_value *copy_concisely(const pmx_value *value, bool is_row, pmx_value *paths)
{
    if (!has_children(value))
        return pmx->value_copy(value);
    bool is_list = pmx->value_type(value) == PMX_LIST;
    is_row = is_row && !is_list;
    pmx_value *copy = pmx->value_new(pmx->value_type(value), 0, NULL);
    PMX_EACH (child, value) {
        if (is_row && is_empty(child))
            continue;
        if (is_row && is_path(child))
            put_path(copy, value, child, paths);
        else if (is_row && same(pmx->value_key(child), "function"))
            pmx->value_put(copy, "function", fit_value(child, FUNCTION_BYTES));
        else
            pmx->value_put(copy, key_in(value, child), copy_concisely(child, is_list, paths));
    }
    return copy;
}

pmx_value *concise_copy(const pmx_value *reply)
{
    AUTO_VALUE pmx_value *paths = pmx_new_map();
    return copy_concisely(reply, false, paths);
}
