#include "plugins/export/brief.h"

#include <profmux/sdk/text.h>

#include <ctype.h>
#include <string.h>

#define OPERATOR "operator"

/* The length of "operator<< " or the like at `at`, whose brackets open nothing; else 0. */
static size_t operator_length(const char *at)
{
    if (!starts_with(at, OPERATOR))
        return 0;
    const char *end = at + strlen(OPERATOR);
    if (starts_with(end, "()"))
        end += strlen("()");
    else
        end += strspn(end, *end == '<' ? "<=>" : "+-*/%^&|~!=>,[]");
    return (size_t)(end - at) + starts_with(end, " <");
}

/* The bracket that closes the one at `at`, or NULL. */
static const char *closing(const char *at)
{
    char open = *at, close = open == '<' ? '>' : ')';
    for (size_t depth = 0; *at; at++) {
        depth += *at == open;
        if (*at == close && (close == ')' || at[-1] != '-') && !--depth)
            return at;
    }
    return NULL;
}

/* Arguments follow a name, unlike the brackets of Python's <module>, Rust's <T as Trait>::f and
 * Go's main.(*T).f. */
char *brief_name(const char *name)
{
    struct buf brief = {0};
    bool after_name = false;
    buf_puts(&brief, "");
    for (const char *at = name; at && *at;) {
        size_t length = operator_length(at);
        if (length) {
            buf_add(&brief, at, length);
            at += length;
            after_name = true;
        } else if (after_name && (*at == '<' || (*at == '(' && at[1] != ')'))) {
            buf_printf(&brief, "%c\u2026", *at);
            at = closing(at);
        } else {
            after_name = isalnum((unsigned char)*at) || *at == '_' || *at == '>';
            buf_putc(&brief, *at++);
        }
    }
    return buf_take(&brief);
}
