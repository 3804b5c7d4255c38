#include "plugin-api/sdk/analysis/renamed.h"

#include <profmux/sdk/text.h>

#include <string.h>

#define DIGITS "0123456789"
#define ALIAS_MARK " = "
#define FORTRAN_MARK "_MOD_"

/* ---- Plain names ---------------------------------------------------------------------------- */

/* The length of the first name in "a = b". Rust has that mark in types too: Iterator<Item = u8>. */
static size_t alias_length(const char *name)
{
    const char *at = name;
    for (int depth = 0; *at && (depth > 0 || !starts_with(at, ALIAS_MARK)); at++) {
        bool is_arrow = at > name && at[-1] == '-';
        depth += (*at == '<') - (*at == '>' && !is_arrow);
    }
    return (size_t)(at - name);
}

static bool is_folded(const char *name)
{
    return name[alias_length(name)];
}

/* Cuts "(int) const" or " (parse.c:12)" off the end. */
static void cut_parentheses(char *name)
{
    char *at = strrchr(name, ')');
    if (!at || ends_with(name, "operator()") || at[1 + strspn(at + 1, " &constvolatile")])
        return;
    for (int depth = 1; depth && at > name;) {
        at--;
        depth += (*at == ')') - (*at == '(');
    }
    if (at > name)
        *(at[-1] == ' ' ? at - 1 : at) = '\0';
}

/* Cuts the number off the end of "inner.3", and the line off "(anonymous) app.js:12". */
static void cut_number(char *name)
{
    char *mark = starts_with(name, "(anonymous) ") ? strrchr(name, ':') : strchr(name, '.');
    if (mark && mark[1] && !mark[1 + strspn(mark + 1, DIGITS)])
        *mark = '\0';
}

/* The length of the numbered name of a lambda or closure at `text`, or 0. */
static size_t closure_length(const char *text)
{
    static const char *const beginnings[] = {"{closure#", "{lambda#", "$_", "{{closure}}"};
    for (size_t i = 0; i < COUNT_OF(beginnings); i++) {
        if (starts_with(text, beginnings[i])) {
            size_t length = strlen(beginnings[i]);
            size_t digits = strspn(text + length, DIGITS);
            return length + digits + (digits && text[length + digits] == '}');
        }
    }
    return 0;
}

static uint32_t intern_plain_name(struct strings *texts, const char *alias, size_t length)
{
    AUTO_FREE char *name = xstrndup(alias, length);
    cut_parentheses(name); /* the place, */
    cut_parentheses(name); /* and the parameters */
    cut_number(name);
    AUTO_BUF struct buf plain = {0};
    const char *at = name, *procedure = strstr(name, FORTRAN_MARK);
    if (procedure && starts_with(name, "__")) {
        buf_printf(&plain, "%.*s::", (int)(procedure - name - 2), name + 2);
        at = procedure + strlen(FORTRAN_MARK);
    }
    while (*at) {
        size_t closure = closure_length(at);
        if (closure)
            buf_puts(&plain, "{closure}");
        else
            buf_putc(&plain, *at);
        at += closure ? closure : 1;
    }
    return strings_intern(texts, buf_text(&plain));
}

/* ---- Groups --------------------------------------------------------------------------------- */

/* The functions of one module with one plain name: those of one file, or with file 0 all. */
struct family {
    struct family_key {
        uint32_t module, name, file;
    } key;
    bool on_side[SIDES];
    bool ignores_files; /* since a member's file says nothing */
    size_t first_member;
};

struct membership {
    size_t function;
    uint32_t whole, of_file; /* families */
};

static uint32_t join_family(struct records *families, struct family_key key,
                            const struct unmatched *functions, size_t index)
{
    uint32_t known = families->count, id = records_intern(families, &key);
    struct family *family = records_at(families, id);
    const struct unmatched *function = &functions[index];
    if (id > known)
        family->first_member = index;
    family->on_side[function->side] = true;
    family->ignores_files |=
        function->merges_namesakes || is_folded(function->name) || !*function->file;
    return id;
}

static size_t first_of(struct unmatched *functions, size_t index)
{
    while (functions[index].first != index)
        index = functions[index].first = functions[functions[index].first].first;
    return index;
}

static void unite(struct unmatched *functions, size_t one, size_t other)
{
    one = first_of(functions, one);
    other = first_of(functions, other);
    if (one < other)
        functions[other].first = one;
    else
        functions[one].first = other;
}

/* A group of two gets the candidate's name. A larger one gets the name that the linker's folding
 * made ("a = b"), or else the plain name. */
static void name_groups(struct unmatched *functions, size_t count, struct strings *texts)
{
    AUTO_FREE size_t *sizes = xcalloc(count + 1, sizeof *sizes);
    for (size_t i = 0; i < count; i++) {
        functions[i].first = first_of(functions, i);
        sizes[functions[i].first]++;
    }
    for (size_t i = 0; i < count; i++) {
        struct unmatched *first = &functions[functions[i].first];
        const char *name = functions[i].name;
        size_t size = sizes[functions[i].first];
        if (size > 1 && (is_folded(name) || (size == 2 && functions[i].side == CANDIDATE)))
            first->group_name = name;
        else if (size > 1 && !first->group_name)
            first->group_name = strings_at(texts, intern_plain_name(texts, name, strlen(name)));
    }
}

void group_renamed(struct unmatched *functions, size_t count, struct strings *texts)
{
    struct records families = RECORDS(struct family, sizeof(struct family_key));
    AUTO_FREE struct membership *memberships = NULL;
    size_t membership_count = 0, capacity = 0;
    for (size_t i = 0; i < count; i++) {
        functions[i].first = i;
        uint32_t file = strings_intern(texts, base_name(functions[i].file));
        for (const char *alias = functions[i].name; *alias;) {
            size_t length = alias_length(alias);
            struct family_key key = {functions[i].module, intern_plain_name(texts, alias, length),
                                     0};
            struct membership added = {i, join_family(&families, key, functions, i), 0};
            key.file = file;
            added.of_file = join_family(&families, key, functions, i);
            GROW(memberships, capacity, membership_count + 1);
            memberships[membership_count++] = added;
            alias += alias[length] ? length + strlen(ALIAS_MARK) : length;
        }
    }
    for (size_t i = 0; i < membership_count; i++) {
        const struct family *family = records_at(&families, memberships[i].whole);
        if (!family->ignores_files)
            family = records_at(&families, memberships[i].of_file);
        if (family->on_side[BASELINE] && family->on_side[CANDIDATE])
            unite(functions, family->first_member, memberships[i].function);
    }
    records_free(&families);
    name_groups(functions, count, texts);
}
