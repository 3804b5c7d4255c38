#include "frontends/common/span.h"

#include <profmux/sdk/values.h>

#include <string.h>

#define BLANKS " \t\r\n"
#define DIGITS "0123456789"
#define LONGEST_KEY 256

static bool is_one_of(char byte, const char *set)
{
    return byte && strchr(set, byte);
}

static const char *skip_blanks(const char *at, const char *end)
{
    while (at < end && is_one_of(*at, BLANKS))
        at++;
    return at;
}

/* The place after `mark`, if that comes next; else NULL. */
static const char *skip_mark(const char *at, const char *end, char mark)
{
    at = skip_blanks(at, end);
    return at < end && *at == mark ? at + 1 : NULL;
}

/* The value that starts at `at`. One that reaches `end` may have been cut, and does not count. */
static struct span value_at(const char *at, const char *end)
{
    const char *start = skip_blanks(at, end);
    size_t depth = 0;
    bool quoted = false, escaped = false;
    for (at = start; at < end; at++) {
        if (quoted) {
            quoted = escaped || *at != '"';
            escaped = !escaped && *at == '\\';
        } else if (!depth && is_one_of(*at, ",:]}" BLANKS)) {
            return (struct span){at > start ? start : NULL, (size_t)(at - start)};
        } else {
            quoted = *at == '"';
            depth += is_one_of(*at, "[{");
            depth -= is_one_of(*at, "]}");
        }
    }
    return (struct span){0};
}

static bool spells(struct span string, const char *text)
{
    if (string.length > LONGEST_KEY || *string.text != '"')
        return false;
    if (!memchr(string.text, '\\', string.length))
        return string.length == strlen(text) + 2 &&
               !memcmp(string.text + 1, text, string.length - 2);
    AUTO_VALUE pmx_value *decoded = pmx->value_parse(string.text, string.length);
    return same(pmx->value_text(decoded), text);
}

struct span span_member(struct span object, const char *key)
{
    if (!object.text)
        return object;
    const char *end = object.text + object.length;
    for (const char *at = skip_mark(object.text, end, '{'); at;) {
        struct span name = value_at(at, end);
        at = name.text ? skip_mark(name.text + name.length, end, ':') : NULL;
        struct span value = at ? value_at(at, end) : (struct span){0};
        if (!value.text || spells(name, key))
            return value;
        at = skip_mark(value.text + value.length, end, ',');
    }
    return (struct span){0};
}

struct span span_next(struct span array, struct span previous)
{
    const char *end = array.text + array.length;
    const char *at = previous.text ? skip_mark(previous.text + previous.length, end, ',')
                                   : skip_mark(array.text, end, '[');
    return at ? value_at(at, end) : (struct span){0};
}

static bool skip_digits(const char **at)
{
    size_t count = strspn(*at, DIGITS);
    *at += count;
    return count;
}

/* By JSON's grammar, which has no largest number. */
static bool is_number(const char *at)
{
    at += *at == '-';
    if (*at == '0')
        at++;
    else if (!skip_digits(&at))
        return false;
    if (*at == '.') {
        at++;
        if (!skip_digits(&at))
            return false;
    }
    if (is_one_of(*at, "eE")) {
        at += 1 + is_one_of(at[1], "+-");
        if (!skip_digits(&at))
            return false;
    }
    return !*at;
}

static bool is_string(const char *text)
{
    for (const char *at = text; *at; at++)
        if ((unsigned char)*at < ' ')
            return false;
    AUTO_VALUE pmx_value *value = *text == '"' ? pmx->value_parse(text, strlen(text)) : NULL;
    return pmx->value_type(value) == PMX_STRING;
}

char *span_id(struct span value)
{
    if (!value.text || value.length > MAX_ID_BYTES || memchr(value.text, '\0', value.length))
        return NULL;
    AUTO_FREE char *id = xstrndup(value.text, value.length);
    return is_number(id) || is_string(id) ? xstrdup(id) : NULL;
}

bool same_id(const char *a, const char *b)
{
    if (!a || !b || *a != '"' || *b != '"' || (!strchr(a, '\\') && !strchr(b, '\\')))
        return same(a, b);
    AUTO_VALUE pmx_value *first = pmx->value_parse(a, strlen(a));
    AUTO_VALUE pmx_value *second = pmx->value_parse(b, strlen(b));
    return same(pmx->value_text(first), pmx->value_text(second));
}
