#include "plugins/common/symbols/symbol_file.h"

#include "plugins/common/symbols/eh_frame.h"
#include "plugins/common/symbols/elf_file.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/text.h>

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <sys/stat.h>

struct entry {
    struct symbol_file *file; /* NULL if the path could not be read */
    uint32_t earlier;         /* the entry before it with that path, from 1 */
};

struct latest {
    uint32_t path, entry;
};

struct symbols {
    struct debug_search *search;
    struct strings paths;
    struct records latest;
    struct entry *entries;
    size_t count, capacity;
};

struct symbols *symbols_new(void)
{
    struct symbols *symbols = xcalloc(1, sizeof *symbols);
    symbols->search = debug_search_new();
    symbols->latest = RECORDS(struct latest, sizeof(uint32_t));
    return symbols;
}

static void file_free(struct symbol_file *file)
{
    if (!file)
        return;
    strings_free(&file->texts);
    records_free(&file->functions);
    namesakes_free(&file->namesakes);
    units_free(&file->units);
    spans_free(&file->unwind_entries);
    symbol_table_free(&file->table);
    debug_session_close(&file->session);
    elf_end(file->elf);
    free(file->build_id);
    free(file->path);
    free(file);
}

void symbols_free(struct symbols *symbols)
{
    for (size_t i = 0; i < symbols->count; i++)
        file_free(symbols->entries[i].file);
    free(symbols->entries);
    records_free(&symbols->latest);
    strings_free(&symbols->paths);
    debug_search_free(symbols->search);
    free(symbols);
}

static uint32_t *latest_entry(struct symbols *symbols, const char *path)
{
    uint32_t key = strings_intern(&symbols->paths, path);
    uint32_t id = records_intern(&symbols->latest, &key);
    return &((struct latest *)records_at(&symbols->latest, id))->entry;
}

static void add_entry(struct symbols *symbols, const char *path, struct symbol_file *file)
{
    uint32_t *latest = latest_entry(symbols, path);
    GROW(symbols->entries, symbols->capacity, symbols->count + 1);
    symbols->entries[symbols->count++] = (struct entry){.file = file, .earlier = *latest};
    *latest = symbols->count;
}

static char *read_build_id(Elf *elf)
{
    struct buf text = {0};
    const void *bytes;
    for (ssize_t i = 0, length = dwelf_elf_gnu_build_id(elf, &bytes); i < length; i++)
        buf_printf(&text, "%02x", ((const unsigned char *)bytes)[i]);
    return buf_take(&text);
}

struct symbol_file *symbols_adopt(struct symbols *symbols, const char *path, Elf *elf,
                                  struct timespec modified)
{
    struct symbol_file *file = xcalloc(1, sizeof *file);
    file->path = xstrdup(path);
    file->elf = elf_begin(-1, ELF_C_READ_MMAP, elf);
    file->build_id = read_build_id(elf);
    file->modified = modified;
    go_table_read(elf, &file->go);
    debug_session_open(&file->session, symbols->search, file->path, elf);
    dwfl_module_getelf(file->session.handle, &file->bias);
    add_entry(symbols, path, file);
    return file;
}

struct symbol_file *symbols_open(struct symbols *symbols, const char *path)
{
    uint32_t known = *latest_entry(symbols, path);
    if (known)
        return symbols->entries[known - 1].file;
    struct stat status;
    AUTO_CLOSE int fd = is_file(path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    Elf *elf = fd >= 0 && !fstat(fd, &status) ? map_elf(fd) : NULL;
    if (!elf) {
        add_entry(symbols, path, NULL);
        return NULL;
    }
    struct symbol_file *file = symbols_adopt(symbols, path, elf, status.st_mtim);
    elf_end(elf);
    return file;
}

struct symbol_file *symbols_of_frame(struct symbols *symbols, const struct pmx_frame *frame)
{
    if (*frame->module == '/')
        symbols_open(symbols, frame->module);
    bool has_id = frame->build_id && *frame->build_id;
    struct symbol_file *found = NULL;
    for (uint32_t id = *latest_entry(symbols, frame->module); id;
         id = symbols->entries[id - 1].earlier) {
        struct symbol_file *file = symbols->entries[id - 1].file;
        if (!file || (has_id && !same(file->build_id, frame->build_id)))
            continue;
        if (found && !has_id)
            return NULL;
        found = file;
    }
    return found && !found->overwritten ? found : NULL;
}

const char *symbol_file_build_id(const struct symbol_file *file)
{
    return file->build_id;
}

uint64_t symbol_file_address(const struct symbol_file *file, uint64_t file_offset)
{
    return address_of_offset(file->elf, file_offset);
}

const unsigned char *symbol_file_code(const struct symbol_file *file, uint64_t address,
                                      size_t *size)
{
    return loaded_bytes(file->elf, address, PF_X, size);
}

bool symbol_file_text(const struct symbol_file *file, uint64_t *address, uint64_t *size)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++) {
        if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X)) {
            *address = segment.p_vaddr;
            *size = segment.p_memsz;
            return true;
        }
    }
    return false;
}

bool symbol_file_function(struct symbol_file *file, uint64_t address, uint64_t *start,
                          uint64_t *size)
{
    struct extent extent = symbol_file_extent(file, address);
    *start = extent.start;
    *size = extent.end - extent.start;
    return extent.span && *size;
}

struct units *symbol_file_units(struct symbol_file *file)
{
    GElf_Shdr header;
    if (!file->tried_dwarf &&
        (!file->skips_separate_lines || find_section(file->elf, ".debug_info", &header))) {
        file->tried_dwarf = true;
        units_init(&file->units,
                   debug_session_dwarf(&file->session, &file->dwarf_bias, &file->obstacle));
    }
    return file->units.dwarf ? &file->units : NULL;
}

/* A label reaches to the end of its unwind entry. Without one it reaches to the next symbol, which
 * only a full table can tell. */
static const struct span *label_for(const struct symbol_table *table, const struct span *entry,
                                    uint64_t address)
{
    const struct span *label = spans_before(&table->labels, address);
    const struct span *symbol = spans_before(&table->sized, address);
    if (!label || (symbol && symbol->start >= label->start))
        return NULL;
    bool reaches = entry ? label->start >= entry->start : table->has_local_symbols;
    return reaches ? label : NULL;
}

struct extent symbol_file_extent(struct symbol_file *file, uint64_t address)
{
    if (!file->read_symbols)
        symbol_table_read(&file->table, file->session.handle, file->bias);
    file->read_symbols = true;
    const struct span *symbol = spans_around(&file->table.sized, address);
    if (symbol)
        return (struct extent){symbol->start, symbol->end, symbol};
    struct go_function function;
    if (go_function_at(&file->go, address, &function))
        return (struct extent){function.start, function.end, NULL};

    if (!file->read_unwind_entries)
        eh_frame_functions(file->elf, &file->unwind_entries);
    file->read_unwind_entries = true;
    const struct span *entry = spans_around(&file->unwind_entries, address);
    struct extent extent = {.span = label_for(&file->table, entry, address)};
    if (entry) {
        extent.start = entry->start;
        extent.end = entry->end;
    }
    return extent;
}
