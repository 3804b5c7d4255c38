/* The database has no build ids, so a file counts as the one that was profiled if its symbols lie
 * where uProf saw them. */
#include "plugins/uprof/database/catalog.h"

#include <profmux/sdk/file.h>

struct evidence {
    struct symbol_file *file;
    uint64_t base;
    bool confirmed, refuted;
};

static struct evidence open_binary(const struct catalog *catalog, const struct module *module,
                                   struct symbols *symbols)
{
    const char *path = strings_at(&catalog->texts, module->path);
    struct symbol_file *file = *path == '/' && is_file(path) ? symbols_open(symbols, path) : NULL;
    uint64_t start, size;
    if (!file || !symbol_file_text(file, &start, &size))
        return (struct evidence){0};
    uint64_t base = start - start % PAGE_BYTES;
    uint64_t mapped = (start - base + size + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES;
    return (struct evidence){.file = file, .base = base, .confirmed = mapped == module->size};
}

static void weigh_symbol(struct evidence *evidence, const struct symbol *symbol)
{
    uint64_t address = evidence->base + symbol->offset, start, size;
    if (!evidence->file || !symbol_file_function(evidence->file, address, &start, &size))
        return;
    if (start == address && (size == symbol->size || !symbol->size))
        evidence->confirmed = true;
    else
        evidence->refuted = true;
}

void find_binaries(struct catalog *catalog, struct symbols *symbols)
{
    AUTO_FREE struct evidence *of = xcalloc(catalog->modules.count + 1, sizeof *of);
    for (uint32_t id = 1; id <= catalog->functions.count; id++)
        module_at(catalog, function_at(catalog, id)->module)->is_sampled =
            !is_stub_function(catalog, id);
    for (uint32_t id = 1; id <= catalog->modules.count; id++)
        if (module_at(catalog, id)->is_sampled)
            of[id] = open_binary(catalog, module_at(catalog, id), symbols);
    for (uint32_t id = 1; id <= catalog->symbols.count; id++) {
        const struct symbol *symbol = records_at(&catalog->symbols, id);
        weigh_symbol(&of[function_at(catalog, symbol->function)->module], symbol);
    }
    for (uint32_t id = 1; id <= catalog->modules.count; id++) {
        struct module *module = module_at(catalog, id);
        module->has_changed = of[id].file && (of[id].refuted || !of[id].confirmed);
        if (!of[id].file || module->has_changed)
            continue;
        module->binary = of[id].file;
        module->base = of[id].base;
        module->base_known = true;
    }
}
