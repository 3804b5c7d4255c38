/* Tells apart the functions of a module that have one name: overloads by their parameters, as
 * "ns::f(int) const", and others by where they are, as "step (parse.c)". A function whose name is
 * its own keeps it plain. Starts as {0}. */
#ifndef COMMON_SYMBOLS_NAMESAKES_H
#define COMMON_SYMBOLS_NAMESAKES_H

#include <profmux/sdk/intern.h>

struct identity {
    const char *name;
    const char *parameters; /* NULL if unknown */
    const char *origin;     /* the file to which it is local; NULL for a global function */
    uint32_t line;          /* of its definition there; 0 if unknown */
};

struct namesakes {
    struct strings names, texts;
    uint32_t *first_of_name; /* by the id of the name */
    struct namesake *functions;
    size_t name_capacity, count, capacity;
};

uint32_t namesakes_add(struct namesakes *namesakes, struct identity identity); /* its id, from 1 */
/* Adding a namesake may change it. It lasts until namesakes_free(). */
const char *namesakes_name(struct namesakes *namesakes, uint32_t id);
void namesakes_free(struct namesakes *namesakes);

#endif
