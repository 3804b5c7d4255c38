/* The compilation units of DWARF, by address, and the functions in them. Each is indexed on its
 * first use. */
#ifndef COMMON_SYMBOLS_UNITS_H
#define COMMON_SYMBOLS_UNITS_H

#include "plugins/common/symbols/spans.h"
#include <profmux/sdk/intern.h>

#include <elfutils/libdw.h>
#include <stdbool.h>

#define MAX_NESTING 256

/* A function, an inlined call, or a class or namespace. Scopes count from 1. */
struct scope {
    Dwarf_Die die;
    uint32_t parent;
};

enum language { LANGUAGE_C, LANGUAGE_CXX, LANGUAGE_RUST, LANGUAGE_OTHER };

struct unit {
    Dwarf_Die die;
    enum language language;
    struct scope *scopes; /* in the order of the file */
    size_t count, capacity;
    struct spans code;        /* its items are scopes */
    struct records instances; /* of functions that are also inlined */
};

struct units {
    Dwarf *dwarf;
    struct records used;
    bool listed, lacks_split_unit;
    Dwarf_Die *dies;
    struct spans code;
};

void units_init(struct units *units, Dwarf *dwarf);
void units_free(struct units *units);
bool units_find_die(struct units *units, uint64_t address, Dwarf_Die *die); /* without indexing */
struct unit *units_find(struct units *units, uint64_t address);             /* or NULL */

static inline struct scope *unit_scope(const struct unit *unit, uint32_t id)
{
    return &unit->scopes[id - 1];
}

/* The scope in which a function or class is declared; 0 if there is none in this unit. */
uint32_t unit_declaring_scope(const struct unit *unit, Dwarf_Die die);
/* Where the function of an inlined call also exists by itself; 0 if it does not. */
uint64_t unit_instance(struct unit *unit, Dwarf_Die *call);
/* A file's path, made absolute where the unit tells how. Yours to free; NULL for NULL. */
char *unit_path(Dwarf_Die *unit, const char *file);

/* Both follow a definition to its declaration. NULL or 0 if the attribute is not there. */
const char *text_attribute(Dwarf_Die *die, unsigned name);
Dwarf_Word number_attribute(Dwarf_Die *die, unsigned name);
const char *file_attribute(Dwarf_Die *die, unsigned name);

#endif
