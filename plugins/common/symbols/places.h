/* What an address turns out to be: a function, and those inlined into it there. */
#ifndef COMMON_SYMBOLS_PLACES_H
#define COMMON_SYMBOLS_PLACES_H

#include "plugins/common/symbols/namesakes.h"

#include <profmux/plugin.h>
#include <stdbool.h>

#define UNKNOWN_FUNCTION "[unknown]"

struct place {
    const char *function, *file;
    uint32_t line;
    uint32_t identity; /* in its module's namesakes, which may lengthen its name; or 0 */
    bool part;         /* the compiler split this code off its function, which calls it */
    bool unnamed;      /* for want of a symbol, its name is made up */
    bool inlined;      /* into the next place; else it is the last of its address */
};

/* The places of one address after those of another, innermost first. Starts as {0}. */
struct places {
    struct place *items;
    size_t count, capacity;
    struct strings texts;
};

void places_add(struct places *places, struct place place); /* copies its texts */
void places_free(struct places *places);

struct pmx_frame place_frame(const struct place *place, struct namesakes *namesakes,
                             const char *module);
/* The stack to put the frame of a `part` on: without the last frame where that is its own
 * function, since the two together are one call and no recursion. */
uint32_t stack_above_part(const pmx_result *result, uint32_t stack, uint32_t part);

#endif
