/* What is at an address of a file, from its symbols and debug information together. */
#ifndef COMMON_SYMBOLS_FUNCTION_NAMES_H
#define COMMON_SYMBOLS_FUNCTION_NAMES_H

#include "plugins/common/symbols/symbol_file.h"

/* Adds the functions that are inlined at the address, and then the one around them. */
void symbol_file_add_places(struct symbol_file *file, uint64_t address, struct places *places);
/* Best asked once all places are added, as a later one may be a namesake. `address` is 0 for all
 * but the innermost place. */
struct pmx_frame symbol_file_frame(struct symbol_file *file, const struct place *place,
                                   uint64_t address);

#endif
