#include "plugins/common/symbols/elf_file.h"

#include <profmux/sdk/text.h>

Elf *map_elf(int fd)
{
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    elf_cntl(elf, ELF_C_FDDONE);
    if (elf_kind(elf) == ELF_K_ELF && elf_rawfile(elf, NULL))
        return elf;
    elf_end(elf);
    return NULL;
}

Elf_Scn *find_section(Elf *elf, const char *name, GElf_Shdr *header)
{
    size_t names;
    if (elf_getshdrstrndx(elf, &names))
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, header) && header->sh_type != SHT_NOBITS &&
            same(elf_strptr(elf, names, header->sh_name), name))
            return section;
    return NULL;
}

uint64_t address_of_offset(Elf *elf, uint64_t file_offset)
{
    /* By the byte, not by the mapping's start: lld lets segments share a page of the file. */
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) &&
            file_offset - segment.p_offset < segment.p_filesz)
            return file_offset - segment.p_offset + segment.p_vaddr;
    return file_offset;
}

const unsigned char *loaded_bytes(Elf *elf, uint64_t address, uint32_t flags, size_t *size)
{
    size_t file_size;
    const unsigned char *bytes = (const unsigned char *)elf_rawfile(elf, &file_size);
    GElf_Phdr segment;
    for (int i = 0; bytes && gelf_getphdr(elf, i, &segment); i++) {
        uint64_t into = address - segment.p_vaddr;
        if (segment.p_type == PT_LOAD && (segment.p_flags & flags) == flags &&
            into < segment.p_filesz && segment.p_offset <= file_size &&
            segment.p_filesz <= file_size - segment.p_offset) {
            *size = segment.p_filesz - into;
            return bytes + segment.p_offset + into;
        }
    }
    return NULL;
}
