#include "frontends/common/span.h"

#include <profmux/sdk/values.h>

#include <cJSON.h>
#include <string.h>

#define BLANKS " \t\r\n"
#define FIRST_OF_AN_ID "\"-0123456789"

static const char *end_of(struct span span)
{
    return span.text + span.length;
}

static const char *skip_any(const char *at, const char *end, const char *set)
{
    while (at < end && *at && strchr(set, *at))
        at++;
    return at;
}

/* The next key or value after `at`, as far as cJSON reads it. One that reaches `end` may have been
 * cut, and does not count. */
static struct span next_part(const char *at, const char *end)
{
    const char *start = skip_any(at, end, BLANKS ",:"), *stop = NULL;
    cJSON *part = cJSON_ParseWithLengthOpts(start, (size_t)(end - start), &stop, false);
    bool whole = part && stop < end;
    cJSON_Delete(part);
    return whole ? (struct span){start, (size_t)(stop - start)} : (struct span){0};
}

/* The first part inside an object or an array, whichever `bracket` opens. */
static struct span first_part(struct span container, char bracket)
{
    const char *open = container.text ? container.text + strcspn(container.text, "{[") : NULL;
    if (!open || open >= end_of(container) || *open != bracket)
        return (struct span){0};
    return next_part(open + 1, end_of(container));
}

static bool spells(struct span string, const char *text)
{
    AUTO_VALUE pmx_value *decoded = pmx->value_parse(string.text, string.length);
    return same(pmx->value_text(decoded), text);
}

struct span span_member(struct span object, const char *key)
{
    for (struct span name = first_part(object, '{'); name.text;) {
        struct span value = next_part(end_of(name), end_of(object));
        if (!value.text || spells(name, key))
            return value;
        name = next_part(end_of(value), end_of(object));
    }
    return (struct span){0};
}

struct span span_next(struct span array, struct span previous)
{
    return previous.text ? next_part(end_of(previous), end_of(array)) : first_part(array, '[');
}

char *span_id(struct span value)
{
    if (!value.text || value.length > MAX_ID_BYTES || !strspn(value.text, FIRST_OF_AN_ID))
        return NULL;
    AUTO_VALUE pmx_value *id = pmx->value_parse(value.text, value.length);
    return id ? xstrndup(value.text, value.length) : NULL;
}

bool same_id(const char *a, const char *b)
{
    if (!a || !b || *a != '"' || *b != '"' || (!strchr(a, '\\') && !strchr(b, '\\')))
        return same(a, b);
    AUTO_VALUE pmx_value *first = pmx->value_parse(a, strlen(a));
    return spells((struct span){b, strlen(b)}, pmx->value_text(first));
}
