/* A function's name from its debug information. */
#ifndef COMMON_SYMBOLS_DWARF_NAMES_H
#define COMMON_SYMBOLS_DWARF_NAMES_H

#include "plugins/common/symbols/units.h"

const char *linkage_name(Dwarf_Die *function); /* or NULL */
/* For a function that has no symbol of its own. Yours to free. */
char *dwarf_name(const struct unit *unit, Dwarf_Die *function);
/* Where a compiler has numbered a lambda or an OpenMP region across its whole file, or not at all:
 * a name that numbers it within its function, in the order of the source. Yours to free; NULL if
 * `name` is good as it is. */
char *renumbered_name(const struct unit *unit, Dwarf_Die *function, const char *name);

#endif
