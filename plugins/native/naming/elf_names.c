#include "plugins/native/naming/elf_names.h"

#include "plugins/native/naming/demangle.h"
#include "plugins/native/naming/source_lines.h"
#include "plugins/native/unwinding/eh_frame.h"
#include <profmux/sdk/text.h>

#include <inttypes.h>
#include <string.h>

#define SHED_EVERY 64 /* addresses */

struct elf_names {
    struct debug_session session;
    Dwarf_Addr bias, dwarf_bias; /* what libdwfl adds to the file's addresses */
    struct spans symbols;
    struct spans labels; /* symbols without a size, as assembly code has them */
    struct spans unwind_entries;
    bool has_local_symbols, read_unwind_entries, tried_dwarf;
    struct source_lines *lines;
};

/* Of several names for one function, programmers know the public one: malloc, not __libc_malloc. */
static uint32_t rank_of(const char *name, const GElf_Sym *symbol)
{
    size_t underscores = strspn(name, "_"), length = strcspn(name, "@");
    bool outdated = name[length] && name[length + 1] != '@';
    return (uint32_t)!outdated << 16 |
           (uint32_t)(GELF_ST_BIND(symbol->st_info) != STB_LOCAL) << 15 |
           (uint32_t)(underscores < 3 ? 3 - underscores : 0) << 12 |
           (uint32_t)(length < 0xfff ? 0xfff - length : 0);
}

static void read_symbols(struct elf_names *names)
{
    int count = dwfl_module_getsymtab(names->session.handle);
    for (int i = 1; i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr address;
        GElf_Word section;
        const char *name = dwfl_module_getsym_info(names->session.handle, i, &symbol, &address,
                                                   &section, NULL, NULL);
        if (!name || !*name || *name == '$' || section == SHN_UNDEF || section == SHN_ABS)
            continue;
        int type = GELF_ST_TYPE(symbol.st_info);
        if (type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE)
            continue;
        address -= names->bias;
        spans_add(symbol.st_size ? &names->symbols : &names->labels, address,
                  address + symbol.st_size, i, rank_of(name, &symbol));
        names->has_local_symbols |= GELF_ST_BIND(symbol.st_info) == STB_LOCAL;
    }
    spans_sort(&names->symbols);
    spans_sort(&names->labels);
}

static bool in_section(Elf *elf, const char *name, uint64_t address)
{
    GElf_Shdr header;
    return find_section(elf, name, &header) && address - header.sh_addr < header.sh_size;
}

/* A label reaches to the end of its unwind entry. Without one it reaches to the next symbol, which
 * only a full table can tell. */
static const struct span *label_for(const struct elf_names *names, const struct span *entry,
                                    uint64_t address)
{
    const struct span *label = spans_before(&names->labels, address);
    const struct span *symbol = spans_before(&names->symbols, address);
    if (!label || (symbol && symbol->start >= label->start))
        return NULL;
    return (entry ? label->start >= entry->start : names->has_local_symbols) ? label : NULL;
}

/* Yours to free. */
static char *function_at(struct module *module, uint64_t address, bool *unnamed)
{
    struct elf_names *names = module->names;
    const struct span *symbol = spans_around(&names->symbols, address), *entry = NULL;
    if (!symbol) {
        Elf *elf = module->naming_elf;
        if (in_section(elf, ".plt", address) || in_section(elf, ".plt.sec", address) ||
            in_section(elf, ".plt.got", address))
            return xstrdup("[plt]");
        if (!names->read_unwind_entries)
            eh_frame_functions(elf, &names->unwind_entries);
        names->read_unwind_entries = true;
        entry = spans_around(&names->unwind_entries, address);
        symbol = label_for(names, entry, address);
    }
    GElf_Sym details;
    GElf_Addr start;
    const char *text = symbol ? dwfl_module_getsym_info(names->session.handle, (int)symbol->item,
                                                        &details, &start, NULL, NULL, NULL)
                              : NULL;
    if (!text || !*text) {
        *unnamed = true;
        return entry ? xasprintf("[sub_%" PRIx64 "]", entry->start) : xstrdup(UNKNOWN_FUNCTION);
    }
    char *name = xstrdup(text);
    strip_suffixes(name);
    char *demangled = demangle(name);
    if (!demangled)
        return name;
    free(name);
    return demangled;
}

static void read_dwarf(struct module *module, bool thoroughly)
{
    struct elf_names *names = module->names;
    GElf_Shdr header;
    if (names->tried_dwarf ||
        !(thoroughly || find_section(module->naming_elf, ".debug_info", &header)))
        return;
    names->tried_dwarf = true;
    Dwarf *dwarf = dwfl_module_getdwarf(names->session.handle, &names->dwarf_bias);
    if (dwarf)
        names->lines = source_lines_new(dwarf);
}

void elf_names_add(struct debug_search *search, struct module *module, bool thoroughly,
                   const uint64_t *addresses, size_t count, struct places *places)
{
    if (!module->names) {
        module->names = xcalloc(1, sizeof *module->names);
        debug_session_open(&module->names->session, search, module);
        dwfl_module_getelf(module->names->session.handle, &module->names->bias);
        read_symbols(module->names);
    }
    read_dwarf(module, thoroughly);
    struct elf_names *names = module->names;
    for (size_t i = 0; i < count; i++) {
        struct place place = {0};
        AUTO_FREE char *function = function_at(module, addresses[i], &place.unnamed);
        place.function = function;
        if (names->lines)
            source_lines_add(names->lines, addresses[i] + names->bias - names->dwarf_bias, place,
                             places);
        else
            places_add(places, place);
        if ((count - i) % SHED_EVERY == 1)
            module_shed_pages(module);
    }
}

void elf_names_release(struct module *module)
{
    struct elf_names *names = module->names;
    if (!names)
        return;
    source_lines_free(names->lines);
    spans_free(&names->symbols);
    spans_free(&names->labels);
    spans_free(&names->unwind_entries);
    debug_session_close(&names->session);
    free(names);
}
