/* Names the addresses of an ELF module. */
#ifndef NATIVE_NAMING_ELF_NAMES_H
#define NATIVE_NAMING_ELF_NAMES_H

#include "plugins/native/naming/debug_files.h"
#include "plugins/native/naming/places.h"

/* Reading lines from a separate debug file is slow, as distributions compress these. So that is
 * done only `thoroughly`. */
void elf_names_add(struct debug_search *search, struct module *module, bool thoroughly,
                   const uint64_t *addresses, size_t count, struct places *places);
void elf_names_release(struct module *module);

#endif
