/* Small questions about an ELF file. */
#ifndef COMMON_SYMBOLS_ELF_FILE_H
#define COMMON_SYMBOLS_ELF_FILE_H

#include <gelf.h>

/* A handle that needs the descriptor no more; or NULL. */
Elf *map_elf(int fd);
Elf_Scn *find_section(Elf *elf, const char *name, GElf_Shdr *header); /* one with contents */
/* The address that the file's own tables give to a byte of its code. */
uint64_t address_of_offset(Elf *elf, uint64_t file_offset);
/* What is loaded at an address, and in `size` how much of its segment follows; or NULL. Only
 * segments with all of `flags`, such as PF_X, count. */
const unsigned char *loaded_bytes(Elf *elf, uint64_t address, uint32_t flags, size_t *size);

#endif
