#include "plugins/perf/binaries.h"

#include "plugins/common/symbols/symbols.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/intern.h>
#include <profmux/sdk/text.h>

#include <stddef.h>
#include <string.h>

struct binary {
    uint32_t path;     /* the key; like the next, an id in `texts` */
    uint32_t build_id; /* as perf recorded it */
    struct symbol_file *file;
    bool sought;
};

/* The code of a module in a process. */
struct mapping {
    uint32_t address_space, path; /* the key */
    uint64_t start, size, file_offset;
};

struct binaries {
    struct symbols *symbols;
    struct strings texts;
    struct records files, mappings;
};

static struct binary *binary_of(struct binaries *binaries, const char *path)
{
    uint32_t key = strings_intern(&binaries->texts, path);
    return records_at(&binaries->files, records_intern(&binaries->files, &key));
}

struct binaries *binaries_new(char *build_ids)
{
    struct binaries *binaries = xmalloc(sizeof *binaries);
    *binaries =
        (struct binaries){.files = RECORDS(struct binary, sizeof(uint32_t)),
                          .mappings = RECORDS(struct mapping, offsetof(struct mapping, start))};
    for (char *line; (line = strsep(&build_ids, "\n"));) {
        const char *id = strsep(&line, " ");
        if (line && *id && !id[strspn(id, "0123456789abcdef")])
            binary_of(binaries, trim(line))->build_id = strings_intern(&binaries->texts, id);
    }
    return binaries;
}

void binaries_free(struct binaries *binaries)
{
    if (!binaries)
        return;
    if (binaries->symbols)
        symbols_free(binaries->symbols);
    strings_free(&binaries->texts);
    records_free(&binaries->files);
    records_free(&binaries->mappings);
    free(binaries);
}

/* "PID/TID: [0xSTART(0xSIZE) @ 0xOFFSET DEVICE INODE GENERATION]: r-xp PATH" */
void binaries_add_mapping(struct binaries *binaries, uint32_t address_space, const char *record)
{
    const char *start = strchr(record, '['), *size = strchr(record, '(');
    const char *offset = strstr(record, " @ "), *rights = strstr(record, "]: r-x");
    const char *path = rights ? strchr(rights + strlen("]: "), ' ') : NULL;
    if (!start || !size || !offset || !path)
        return;
    struct mapping mapping = {.address_space = address_space,
                              .path = strings_intern(&binaries->texts, path + 1),
                              .start = strtoull(start + 1, NULL, 16),
                              .size = strtoull(size + 1, NULL, 16),
                              .file_offset = strtoull(offset + strlen(" @ "), NULL, 16)};
    uint32_t id = records_intern(&binaries->mappings, &mapping);
    *(struct mapping *)records_at(&binaries->mappings, id) = mapping;
}

/* perf pads or cuts a build id to 20 bytes. */
static struct symbol_file *open_build(struct binaries *binaries, const char *path, const char *id)
{
    if (!binaries->symbols)
        binaries->symbols = symbols_new();
    struct symbol_file *file = is_file(path) ? symbols_open(binaries->symbols, path) : NULL;
    const char *own = file ? symbol_file_build_id(file) : "";
    return starts_with(own, id) || (*own && starts_with(id, own)) ? file : NULL;
}

/* `perf record` keeps a copy of each build in the user's home. */
static struct symbol_file *find_file(struct binaries *binaries, const char *path, const char *id)
{
    struct symbol_file *file = *path == '/' ? open_build(binaries, path, id) : NULL;
    if (file || strlen(id) < 3 || *path != '/' || !env_text("HOME"))
        return file;
    AUTO_FREE char *copy =
        xasprintf("%s/.debug/.build-id/%.2s/%s/elf", env_text("HOME"), id, id + 2);
    return open_build(binaries, copy, id);
}

/* Whether that address of the file lies as far into its function as perf says. */
static bool fits(struct symbol_file *file, uint64_t address, int64_t symbol_offset)
{
    uint64_t start, size;
    if (!symbol_file_code(file, address, &(size_t){0}))
        return false;
    return symbol_offset < 0 || !symbol_file_function(file, address, &start, &size) ||
           address - start == (uint64_t)symbol_offset;
}

/* 0 if neither reading of the printed address fits the file. */
static uint64_t address_in_file(struct binaries *binaries, const struct binary *binary,
                                struct printed_address printed)
{
    struct mapping key = {.address_space = printed.address_space, .path = binary->path};
    uint32_t id = records_find(&binaries->mappings, &key);
    const struct mapping *mapping = id ? records_at(&binaries->mappings, id) : &key;
    uint64_t into_mapping = printed.address - mapping->start;
    uint64_t mapped = symbol_file_address(binary->file, mapping->file_offset + into_mapping);
    if (into_mapping < mapping->size && fits(binary->file, mapped, printed.symbol_offset))
        return mapped;
    uint64_t direct = symbol_file_address(binary->file, printed.address);
    return fits(binary->file, direct, printed.symbol_offset) ? direct : 0;
}

void binaries_locate(struct binaries *binaries, struct printed_address printed,
                     struct pmx_frame *frame)
{
    struct binary *binary = binary_of(binaries, frame->module);
    frame->build_id = strings_at(&binaries->texts, binary->build_id);
    if (!binary->sought)
        binary->file = find_file(binaries, frame->module, frame->build_id);
    binary->sought = true;
    if (!binary->file)
        return;
    frame->build_id = symbol_file_build_id(binary->file);
    uint64_t address = address_in_file(binaries, binary, printed);
    if (!address)
        return;
    frame->address = address - printed.follows_call;
    struct source_place place = symbol_file_place(binary->file, frame->address, false);
    frame->file = place.file;
    frame->line = place.line;
}

void binaries_keep_code(struct binaries *binaries, pmx_result *result)
{
    if (binaries->symbols)
        keep_code(binaries->symbols, result);
}
