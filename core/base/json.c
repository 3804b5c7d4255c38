#include "core/base/json.h"

#include "core/base/error.h"
#include "core/base/value.h"
#include <profmux/sdk/values.h>

#include <cJSON.h>
#include <ctype.h>
#include <math.h>
#include <string.h>

#define DEEPEST 64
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
        bool is_code = **at == '\\' && (*at)[1] == 'u';
        if (is_code && starts_with(*at + 2, "0000"))
            return "\\u0000 in a string";
        if (is_code && strspn(*at + 2, DIGITS "abcdefABCDEF") < 4)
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

static const char *inspect(const pmx_value *value)
{
    if (!isfinite(value_number(value)))
        return "a number is too large";
    PMX_EACH (child, value) {
        if (value_key(child) && value_get(value, value_key(child)) != child)
            return "a key is repeated";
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
        if (!fault)
            fault = *at ? "unexpected text" : "it ends too soon";
        fail(PMX_BAD_INPUT, hint, "invalid JSON at byte %td: %s", at - text.data + 1, fault);
        return NULL;
    }
    fault = inspect(value);
    if (!fault)
        return value;
    value_free(value);
    fail(PMX_BAD_INPUT, hint, "invalid JSON: %s", fault);
    return NULL;
}

/* cJSON rounds what it prints, so while it does, each number is a raw text of ours. */
static void swap_numbers(cJSON *node)
{
    struct buf digits = {0};
    if (cJSON_IsNumber(node) || cJSON_IsRaw(node)) {
        if (cJSON_IsNumber(node))
            buf_number(&digits, node->valuedouble);
        free(node->valuestring);
        node->valuestring = digits.data;
        node->type = digits.data ? cJSON_Raw : cJSON_Number;
    }
    for (cJSON *child = node->child; child; child = child->next)
        swap_numbers(child);
}

/* cJSON lets through invalid UTF-8, and characters that steer a terminal or end a line. */
static char *repaired(const char *json)
{
    struct buf out = {0};
    const char *plain = json;
    while (*json) {
        uint32_t code = (unsigned char)*json;
        size_t length = code < 0x80 ? 1 : utf8_decode(json, &code);
        if (!length || (code >= 0x7f && code < 0xa0) || code == 0x2028 || code == 0x2029) {
            buf_add(&out, plain, (size_t)(json - plain));
            buf_printf(&out, "\\u%04x", length ? code : 0xfffd);
            plain = json + (length ? length : 1);
        }
        json += length ? length : 1;
    }
    buf_puts(&out, plain);
    return buf_take(&out);
}

char *json_print(const pmx_value *value)
{
    if (!value)
        return xstrdup("null");
    swap_numbers((cJSON *)value);
    AUTO_FREE char *json = cJSON_PrintUnformatted((const cJSON *)value);
    swap_numbers((cJSON *)value);
    if (!json)
        out_of_memory();
    return repaired(json);
}
