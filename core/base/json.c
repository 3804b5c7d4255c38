#include "core/base/json.h"

#include "core/base/error.h"
#include "core/base/value.h"
#include <profmux/sdk/intern.h>
#include <profmux/sdk/values.h>

#include <cJSON.h>
#include <ctype.h>
#include <math.h>
#include <string.h>

#define DEEPEST 64
#define FEW_KEYS 24
#define DIGITS "0123456789"

/* The scanners find what cJSON would let pass. Each moves `*at` on, or says what is wrong there. */

static const char *scan_string(const char **at)
{
    for (++*at; **at != '"';) {
        size_t length = utf8_decode(*at, NULL);
        if (!**at)
            return "a string has no end";
        if (!length)
            return "invalid UTF-8";
        if ((unsigned char)**at < ' ')
            return "a control character in a string";
        if (starts_with(*at, "\\u0000"))
            return "\\u0000 in a string";
        if (starts_with(*at, "\\u") && strspn(*at + 2, DIGITS "abcdefABCDEF") < 4)
            return "an invalid \\u escape";
        *at += **at == '\\' && ((*at)[1] == '"' || (*at)[1] == '\\') ? 2 : length;
    }
    ++*at;
    return NULL;
}

static const char *scan_number(const char **at)
{
    const char *whole = *at + (**at == '-');
    size_t digits = strspn(whole, DIGITS);
    if (!digits || (digits > 1 && *whole == '0') ||
        (whole[digits] == '.' && !isdigit((unsigned char)whole[digits + 1])))
        return "a malformed number";
    *at += strspn(*at, DIGITS "+-.eE");
    return NULL;
}

static const char *scan(const char **at, const char *end)
{
    const char *fault = NULL;
    for (int depth = 0; *at < end && !fault;) {
        char next = **at;
        if (next == '"') {
            fault = scan_string(at);
        } else if (next == '-' || isdigit((unsigned char)next)) {
            fault = scan_number(at);
        } else if ((unsigned char)next < ' ' && next != '\t' && next != '\r' && next != '\n') {
            fault = "a control character";
        } else {
            depth += (next == '[' || next == '{') - (next == ']' || next == '}');
            fault = depth > DEEPEST ? "nesting past 64 levels" : NULL;
            ++*at;
        }
    }
    return fault;
}

static bool repeats_a_key(const pmx_value *map)
{
    struct strings seen = {0};
    bool few = pmx_count(map) <= FEW_KEYS, repeated = false;
    PMX_EACH (member, map) {
        uint32_t before = seen.count;
        if (few || !*value_key(member))
            repeated = value_get(map, value_key(member)) != member;
        else
            repeated = strings_intern(&seen, value_key(member)) <= before;
        if (repeated)
            break;
    }
    strings_free(&seen);
    return repeated;
}

static const char *inspect(const pmx_value *value)
{
    if (!isfinite(value_number(value)))
        return "a number is too large";
    if (value_type(value) == PMX_MAP && repeats_a_key(value))
        return "a key is repeated";
    PMX_EACH (child, value) {
        const char *fault = inspect(child);
        if (fault)
            return fault;
    }
    return NULL;
}

static void use_our_allocator(void)
{
    cJSON_InitHooks(&(cJSON_Hooks){xmalloc, free});
}

pmx_value *json_parse_own(const char *json, size_t length)
{
    use_our_allocator();
    return (pmx_value *)cJSON_ParseWithLength(json, length);
}

pmx_value *json_parse(const char *json, size_t length)
{
    static const char hint[] = "Give one complete JSON value, in UTF-8.";
    AUTO_BUF struct buf text = {0};
    buf_add(&text, json, length);
    const char *at = text.data;
    const char *fault = scan(&at, text.data + length);
    use_our_allocator();
    pmx_value *value = fault ? NULL : (pmx_value *)cJSON_ParseWithOpts(text.data, &at, 1);
    if (!value) {
        fail(PMX_BAD_INPUT, hint, "invalid JSON at byte %td: %s", at - text.data + 1,
             fault ? fault
             : *at ? "unexpected text"
                   : "it ends too soon");
        return NULL;
    }
    fault = inspect(value);
    if (!fault)
        return value;
    value_free(value);
    fail(PMX_BAD_INPUT, hint, "invalid JSON: %s", fault);
    return NULL;
}

static void print_string(struct buf *out, const char *text)
{
    static const char escaped[] = "\"\\\n\r\t", letters[] = "\"\\nrt";
    buf_putc(out, '"');
    const char *plain = text;
    while (*text) {
        uint32_t code = (unsigned char)*text;
        size_t length = code < 0x80 ? 1 : utf8_decode(text, &code);
        bool control =
            code < ' ' || (code >= 0x7f && code < 0xa0) || code == 0x2028 || code == 0x2029;
        if (length && !control && code != '"' && code != '\\') {
            text += length;
            continue;
        }
        buf_add(out, plain, (size_t)(text - plain));
        const char *known = strchr(escaped, *text);
        if (known)
            buf_printf(out, "\\%c", letters[known - escaped]);
        else
            buf_printf(out, "\\u%04x", length ? code : 0xfffd);
        plain = text += length ? length : 1;
    }
    buf_add(out, plain, (size_t)(text - plain));
    buf_putc(out, '"');
}

static void print(struct buf *out, const pmx_value *value)
{
    uint32_t type = value_type(value);
    if (type == PMX_NUMBER) {
        buf_number(out, value_number(value));
    } else if (type == PMX_STRING) {
        print_string(out, value_text(value));
    } else if (type == PMX_LIST || type == PMX_MAP) {
        buf_putc(out, type == PMX_MAP ? '{' : '[');
        PMX_EACH (child, value) {
            if (type == PMX_MAP) {
                print_string(out, value_key(child));
                buf_putc(out, ':');
            }
            print(out, child);
            if (value_next(value, child))
                buf_putc(out, ',');
        }
        buf_putc(out, type == PMX_MAP ? '}' : ']');
    } else {
        buf_puts(out, type == PMX_NULL ? "null" : value_number(value) != 0 ? "true" : "false");
    }
}

char *json_print(const pmx_value *value)
{
    struct buf out = {0};
    print(&out, value);
    return buf_take(&out);
}
