#include "plugins/export/brief.h"

#include <profmux/sdk/text.h>

#include <ctype.h>
#include <string.h>

#define OPERATOR "operator"
#define WHOLE_NAME_BYTES 48 /* what a table has room for */
#define EXCERPT_BYTES 28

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

struct long_name {
    const char *name;
    char *brief;
    size_t place;
};

static int by_brief_and_name(const void *left, const void *right)
{
    const struct long_name *a = left, *b = right;
    int order = strcmp(a->brief, b->brief);
    return order ? order : strcmp(a->name, b->name);
}

/* Where two names with one brief form begin to differ; else 0. */
static size_t first_difference(const struct long_name *a, const struct long_name *b)
{
    size_t at = 0;
    if (same(a->brief, b->brief) && !same(a->name, b->name))
        while (a->name[at] == b->name[at])
            at++;
    return at;
}

static bool continues_word(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_' || (unsigned char)byte >= 0x80;
}

static char *label_with_excerpt(const struct long_name *entry, size_t difference)
{
    const char *start = entry->name + difference;
    while (start > entry->name && continues_word(start[-1]))
        start--;
    const char *end = start + strnlen(start, EXCERPT_BYTES);
    while (continues_word(*end))
        end++;
    return xasprintf("%s [\u2026%.*s%s]", entry->brief, (int)(end - start), start,
                     *end ? "\u2026" : "");
}

char **table_labels(const char *const *names, size_t count)
{
    AUTO_FREE struct long_name *entries = xcalloc(count, sizeof *entries);
    size_t found = 0;
    for (size_t i = 0; i < count; i++)
        if (strlen(names[i]) > WHOLE_NAME_BYTES)
            entries[found++] = (struct long_name){names[i], brief_name(names[i]), i};
    qsort(entries, found, sizeof *entries, by_brief_and_name);

    char **labels = xcalloc(count, sizeof *labels);
    for (size_t i = 0; i < found; i++) {
        const struct long_name *entry = &entries[i];
        size_t from_last = i ? first_difference(entry, entry - 1) : 0;
        size_t from_next = i + 1 < found ? first_difference(entry, entry + 1) : 0;
        if (from_last || from_next)
            labels[entry->place] =
                label_with_excerpt(entry, from_last > from_next ? from_last : from_next);
        else if (!same(entry->brief, entry->name))
            labels[entry->place] = xstrdup(entry->brief);
    }
    for (size_t i = 0; i < found; i++)
        free(entries[i].brief);
    return labels;
}
