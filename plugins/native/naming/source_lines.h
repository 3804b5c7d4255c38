/* Source lines and inlined functions, from DWARF. Each unit is indexed on its first use. */
#ifndef NATIVE_NAMING_SOURCE_LINES_H
#define NATIVE_NAMING_SOURCE_LINES_H

#include "plugins/native/naming/places.h"

#include <elfutils/libdw.h>

struct source_lines;

struct source_lines *source_lines_new(Dwarf *dwarf);
void source_lines_free(struct source_lines *lines);
/* Adds the functions that are inlined at the address, and then `outer` with its file and line. */
void source_lines_add(struct source_lines *lines, uint64_t address, struct place outer,
                      struct places *places);

#endif
