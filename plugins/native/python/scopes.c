#include "plugins/native/python/scopes.h"

#include <profmux/sdk/text.h>

#include <string.h>

#define MAX_NESTING 100 /* Python's own limit on indentation */

struct scanner {
    struct scopes *scopes;
    const char *at;
    struct {
        size_t indent;
        uint32_t prefix;
    } open[MAX_NESTING];
    size_t depth;
    size_t first_decorator; /* its line, while they last; else 0 */
};

static uint32_t current_scope(const struct scanner *scanner)
{
    return scanner->depth ? scanner->open[scanner->depth - 1].prefix : 0;
}

static void begin_line(struct scanner *scanner)
{
    struct scopes *scopes = scanner->scopes;
    GROW(scopes->lines, scopes->capacity, scopes->count + 1);
    scopes->lines[scopes->count++] = (struct source_line){.scope = current_scope(scanner)};
}

static void advance(struct scanner *scanner)
{
    if (*scanner->at && *scanner->at++ == '\n')
        begin_line(scanner);
}

/* Passes a backslash and what it escapes, or else one character. */
static void advance_escaped(struct scanner *scanner)
{
    if (*scanner->at == '\\')
        scanner->at += 1 + (scanner->at[1] == '\r');
    advance(scanner);
}

static void skip_string(struct scanner *scanner)
{
    const char quotes[] = {*scanner->at, *scanner->at, *scanner->at};
    size_t length = strncmp(scanner->at, quotes, sizeof quotes) ? 1 : sizeof quotes;
    scanner->at += length;
    while (*scanner->at && strncmp(scanner->at, quotes, length))
        advance_escaped(scanner);
    scanner->at += strnlen(scanner->at, length);
}

/* Goes to the end of the logical line, which strings, brackets and backslashes carry on. */
static void skip_statement(struct scanner *scanner)
{
    for (int brackets = 0; *scanner->at && (*scanner->at != '\n' || brackets > 0);) {
        char next = *scanner->at;
        brackets += (strchr("([{", next) != NULL) - (strchr(")]}", next) != NULL);
        if (next == '#')
            scanner->at += strcspn(scanner->at, "\n");
        else if (next == '"' || next == '\'')
            skip_string(scanner);
        else
            advance_escaped(scanner);
    }
}

static bool skip_keyword(const char **text, const char *keyword)
{
    size_t length = strlen(keyword);
    if (!starts_with(*text, keyword) || !strspn(*text + length, " \t"))
        return false;
    *text += length + strspn(*text + length, " \t");
    return true;
}

static void open_scope(struct scanner *scanner, size_t indent)
{
    struct scopes *scopes = scanner->scopes;
    const char *text = scanner->at;
    skip_keyword(&text, "async");
    bool is_function = skip_keyword(&text, "def");
    if ((!is_function && !skip_keyword(&text, "class")) || scanner->depth == MAX_NESTING)
        return;
    AUTO_FREE char *name = xstrndup(text, strcspn(text, " \t(:\\\r\n"));
    size_t first = scanner->first_decorator ? scanner->first_decorator : scopes->count;
    for (size_t line = first; line <= scopes->count; line++)
        scopes->lines[line - 1].defines = strings_intern(&scopes->texts, name);
    AUTO_FREE char *prefix =
        xasprintf("%s%s.%s", strings_at(&scopes->texts, current_scope(scanner)), name,
                  is_function ? "<locals>." : "");
    scanner->open[scanner->depth].indent = indent;
    scanner->open[scanner->depth++].prefix = strings_intern(&scopes->texts, prefix);
}

static void begin_statement(struct scanner *scanner, size_t indent)
{
    struct scopes *scopes = scanner->scopes;
    while (scanner->depth && scanner->open[scanner->depth - 1].indent >= indent)
        scanner->depth--;
    scopes->lines[scopes->count - 1].scope = current_scope(scanner);
    open_scope(scanner, indent);
    if (*scanner->at != '@')
        scanner->first_decorator = 0;
    else if (!scanner->first_decorator)
        scanner->first_decorator = scopes->count;
}

void scopes_scan(struct scopes *scopes, const char *source)
{
    struct scanner scanner = {.scopes = scopes, .at = source + bom_length(source)};
    for (begin_line(&scanner); *scanner.at; advance(&scanner)) {
        size_t indent = strspn(scanner.at, " \t\f");
        scanner.at += indent;
        if (!strchr("#\r\n", *scanner.at))
            begin_statement(&scanner, indent);
        skip_statement(&scanner);
    }
}

void scopes_free(struct scopes *scopes)
{
    free(scopes->lines);
    strings_free(&scopes->texts);
}

const char *scopes_prefix(const struct scopes *scopes, const char *name, uint32_t line)
{
    if (!line || line > scopes->count || same(name, "<module>"))
        return "";
    struct source_line found = scopes->lines[line - 1];
    bool anonymous = *name == '<';
    if (!anonymous && !same(name, strings_at(&scopes->texts, found.defines)))
        return "";
    return strings_at(&scopes->texts, found.scope);
}
