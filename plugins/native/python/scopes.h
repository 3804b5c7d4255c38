/* Before 3.11 a code object knows only its bare name, so that every class's __init__ would be one
 * function. This finds the rest of the name in the source. */
#ifndef NATIVE_PYTHON_SCOPES_H
#define NATIVE_PYTHON_SCOPES_H

#include <profmux/sdk/intern.h>

struct source_line {
    uint32_t scope;   /* the id of a prefix such as "Parser." or "main.<locals>." */
    uint32_t defines; /* the id of the name that a def or class here, or its decorator, binds */
};

/* Starts as {0}. */
struct scopes {
    struct source_line *lines;
    size_t count, capacity;
    struct strings texts;
};

void scopes_scan(struct scopes *scopes, const char *source);
void scopes_free(struct scopes *scopes);
/* What goes before the name of the code that begins on that line; "" if the source disagrees. */
const char *scopes_prefix(const struct scopes *scopes, const char *name, uint32_t line);

#endif
