#include "plugins/native/naming/missing_lines.h"

#include "plugins/common/symbols/cells.h"
#include "plugins/common/symbols/symbol_file.h"
#include <profmux/sdk/text.h>

#include <math.h>
#include <string.h>

char *describe_obstacle(const struct symbol_file *file)
{
    const char *name = base_name(file->path), *version = dwfl_version(NULL);
    switch (file->obstacle) {
    case OBSTACLE_SIZE:
        return xasprintf(
            "%s has no lines or inlined functions here, as its debug file would take %.0f MB of "
            "memory: to read it, set debug_limit_mb = %.0f under [backend.native].",
            name, ceil(file->session.inflated_mb), ceil(file->session.inflated_mb));
    case OBSTACLE_ZSTD:
        return xasprintf(
            "%s has no lines or inlined functions here, as its debug information is compressed "
            "with zstd, which this elfutils (%s) cannot read: run objcopy "
            "--decompress-debug-sections on the file that holds it.",
            name, version);
    case OBSTACLE_SPLIT:
        return xasprintf(
            "%s lacks inlined functions here, as its .dwo files are not where they were built. "
            "Keep them there, or build without -gsplit-dwarf; a package (%s.dwp) needs "
            "elfutils 0.191, and this is %s.",
            name, name, version);
    case OBSTACLE_NONE:
        break;
    }
    return NULL;
}

static char *explain_file(const struct symbol_file *file)
{
    const char *name = base_name(file->path);
    if (file->obstacle == OBSTACLE_SIZE || file->obstacle == OBSTACLE_ZSTD)
        return describe_obstacle(file);
    if (file->units.dwarf)
        return xasprintf("This part of %s has no debug information: compile its source with -g, "
                         "and collect again.",
                         name);
    bool is_installed = starts_with(file->path, "/usr/") || starts_with(file->path, "/lib");
    const char *remedy = is_installed && !starts_with(file->path, "/usr/local/")
                             ? "install its debug package"
                             : "build it with -g and do not strip it";
    if (file->tried_dwarf)
        return xasprintf("%s has no debug information: %s, and collect again.", name, remedy);
    return xasprintf("%s has no debug information, and too few samples for a separate debug file "
                     "to be read: %s, and collect more samples in it.",
                     name, remedy);
}

/* Yours to free; NULL where there is nothing to say. */
static char *explain_module(const struct module *module)
{
    if (module->kind == MODULE_JIT)
        return xstrdup(runtime_advice(module->runtime)->lines);
    if (module->kind == MODULE_KERNEL || same(module->path, VDSO_PATH))
        return xstrdup("The kernel's code has no lines here, as it is named by its symbols alone.");
    if (module->kind == MODULE_SCRIPT || module->kind == MODULE_MARK)
        return NULL;
    if (!module->names || module->recovered || module_overwritten(module))
        return xasprintf("%s could not be read, or was deleted or replaced during the run: keep it "
                         "in place and readable.",
                         base_name(module->path));
    return explain_file(module->names);
}

void list_missing_lines(const struct modules *modules, pmx_result *result)
{
    struct strings paths = {0};
    struct pmx_frame frame = {.size = sizeof frame};
    for (uint32_t id = 1; pmx->get_frame(result, id, &frame); id++)
        if (!frame.line || same(frame.module, JIT_PATH))
            strings_intern(&paths, frame.module);

    /* Several modules can have one path, as the JIT code of all processes does. */
    AUTO_FREE struct buf *reasons = xcalloc((size_t)paths.count + 1, sizeof *reasons);
    for (size_t i = 0; i < modules->count; i++) {
        uint32_t path = modules->all[i]->samples ? strings_find(&paths, modules->all[i]->path) : 0;
        AUTO_FREE char *reason = path ? explain_module(modules->all[i]) : NULL;
        if (reason && !strstr(buf_text(&reasons[path]), reason))
            buf_join(&reasons[path], " ", reason);
    }
    for (uint32_t path = 1, row = 0; path <= paths.count; path++) {
        AUTO_FREE char *reason = reasons[path].data;
        if (!reason)
            continue;
        pmx_table *table = pmx->add_table(result, "no_lines");
        set_text_cell(table, row, "module", strings_at(&paths, path));
        set_text_cell(table, row++, "reason", reason);
    }
    strings_free(&paths);
}
