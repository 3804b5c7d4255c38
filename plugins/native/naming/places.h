/* What an address turns out to be: a function, and those inlined into it there. */
#ifndef NATIVE_NAMING_PLACES_H
#define NATIVE_NAMING_PLACES_H

#include <profmux/sdk/intern.h>

#include <stdbool.h>

#define UNKNOWN_FUNCTION "[unknown]"

struct place {
    const char *function, *file;
    uint32_t line;
    bool unnamed; /* for want of a symbol, its name is made up */
    bool inlined; /* into the next place; else it is the last of its address */
};

/* The places of one address after those of another, innermost first. Starts as {0}. */
struct places {
    struct place *items;
    size_t count, capacity;
    struct strings texts;
};

void places_add(struct places *places, struct place place); /* copies its texts */
void places_free(struct places *places);

#endif
