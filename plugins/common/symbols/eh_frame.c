#include "plugins/common/symbols/eh_frame.h"

#include "plugins/common/symbols/elf_file.h"

#include <profmux/sdk/intern.h>

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <string.h>

/* A common information entry, and how the entries that refer to it write addresses. */
struct common {
    Dwarf_Off offset;
    uint8_t encoding;
};

/* 0 for the encodings of variable length, which no linker uses for addresses. */
static size_t encoded_size(uint8_t encoding, size_t address_size)
{
    switch (encoding & 7) {
    case DW_EH_PE_absptr:
        return address_size;
    case DW_EH_PE_udata4:
        return 4;
    case DW_EH_PE_udata8:
        return 8;
    default:
        return 0;
    }
}

static uint8_t address_encoding(const Dwarf_CIE *cie, size_t address_size)
{
    size_t at = 0;
    for (const char *letter = cie->augmentation; *letter && at < cie->augmentation_data_size;
         letter++) {
        if (*letter == 'R')
            return cie->augmentation_data[at];
        if (*letter == 'P')
            at += 1 + encoded_size(cie->augmentation_data[at], address_size);
        else if (*letter == 'L')
            at++;
    }
    return DW_EH_PE_absptr;
}

/* `here` is the address of the entry's first field. */
static void add_function(struct spans *functions, const Dwarf_FDE *fde, uint8_t encoding,
                         size_t address_size, uint64_t here)
{
    size_t size = encoded_size(encoding, address_size);
    uint64_t start = 0, length = 0;
    if (!size || (size_t)(fde->end - fde->start) < 2 * size)
        return;
    memcpy(&start, fde->start, size);
    memcpy(&length, fde->start + size, size);
    if (size == 4 && (encoding & DW_EH_PE_signed))
        start = (uint64_t)(int64_t)(int32_t)start;
    if ((encoding & 0x70) == DW_EH_PE_pcrel)
        start += here;
    spans_add(functions, start, start + length, 0, 0);
}

/* An image from a process's memory has no sections, but the table's index points to it. */
static Elf_Data find_table(Elf *elf, uint64_t *address)
{
    GElf_Shdr header;
    const Elf_Data *section = elf_rawdata(find_section(elf, ".eh_frame", &header), NULL);
    if (section) {
        *address = header.sh_addr;
        return *section;
    }
    Elf_Data table = {0};
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        struct {
            uint8_t version, pointer_encoding, other_encodings[2];
            int32_t pointer;
        } index;
        size_t size;
        const unsigned char *bytes = loaded_bytes(elf, segment.p_vaddr, 0, &size);
        if (segment.p_type != PT_GNU_EH_FRAME || !bytes || size < sizeof index)
            continue;
        memcpy(&index, bytes, sizeof index);
        *address = segment.p_vaddr + offsetof(__typeof__(index), pointer) + index.pointer;
        if (index.pointer_encoding == (DW_EH_PE_pcrel | DW_EH_PE_sdata4))
            table.d_buf = (void *)loaded_bytes(elf, *address, 0, &table.d_size);
    }
    return table;
}

void eh_frame_functions(Elf *elf, struct spans *functions)
{
    uint64_t address = 0;
    Elf_Data table = find_table(elf, &address);
    const unsigned char *identity = (const unsigned char *)elf_getident(elf, NULL);
    if (!table.d_buf || !identity)
        return;
    size_t address_size = gelf_getclass(elf) == ELFCLASS32 ? 4 : 8;
    struct records commons = RECORDS(struct common, sizeof(Dwarf_Off));
    Dwarf_CFI_Entry entry;
    for (Dwarf_Off at = 0, next; !dwarf_next_cfi(identity, &table, true, at, &next, &entry);
         at = next) {
        if (dwarf_cfi_cie_p(&entry)) {
            struct common *common = records_at(&commons, records_intern(&commons, &at));
            common->encoding = address_encoding(&entry.cie, address_size);
            continue;
        }
        uint32_t id = records_find(&commons, &entry.fde.CIE_pointer);
        if (id)
            add_function(functions, &entry.fde,
                         ((struct common *)records_at(&commons, id))->encoding, address_size,
                         address + (entry.fde.start - (const uint8_t *)table.d_buf));
    }
    records_free(&commons);
    spans_sort(functions);
}
