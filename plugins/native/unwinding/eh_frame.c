#include "plugins/native/unwinding/eh_frame.h"

#include "plugins/native/naming/modules.h"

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

void eh_frame_functions(Elf *elf, struct spans *functions)
{
    GElf_Shdr header;
    Elf_Data *data = elf_rawdata(find_section(elf, ".eh_frame", &header), NULL);
    const unsigned char *identity = (const unsigned char *)elf_getident(elf, NULL);
    if (!data || !data->d_buf || !identity)
        return;
    size_t address_size = gelf_getclass(elf) == ELFCLASS32 ? 4 : 8;
    struct records commons = RECORDS(struct common, sizeof(Dwarf_Off));
    Dwarf_CFI_Entry entry;
    for (Dwarf_Off at = 0, next; !dwarf_next_cfi(identity, data, true, at, &next, &entry);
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
                         header.sh_addr + (entry.fde.start - (const uint8_t *)data->d_buf));
    }
    records_free(&commons);
    spans_sort(functions);
}
