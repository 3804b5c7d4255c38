#include "plugins/native/python/interpreter.h"

#include <profmux/sdk/text.h>

static void note_symbol(struct interpreter *interpreter, const char *name, const GElf_Sym *symbol)
{
    bool is_old_evaluator = same(name, "PyEval_EvalFrameEx") && !interpreter->evaluator;
    if (same(name, "_PyEval_EvalFrameDefault") || is_old_evaluator) {
        interpreter->evaluator = symbol->st_value;
        interpreter->evaluator_size = symbol->st_size;
    } else if (same(name, "_PyRuntime")) {
        interpreter->runtime = symbol->st_value;
    } else if (same(name, "Py_Version")) {
        interpreter->version = symbol->st_value;
    } else if (same(name, "PyIter_Send")) { /* new in 3.10 */
        interpreter->minor = 10;
    } else if (same(name, "PyCMethod_New") && !interpreter->minor) { /* new in 3.9 */
        interpreter->minor = 9;
    }
}

/* Extensions link against these symbols, so even a stripped interpreter exports them. */
struct interpreter interpreter_in(const struct module *module)
{
    struct interpreter interpreter = {.module = module};
    GElf_Shdr header;
    GElf_Sym symbol;
    if (module->kind != MODULE_ELF || gelf_getclass(module->elf) != ELFCLASS64)
        return interpreter;
    Elf_Data *table = elf_getdata(find_section(module->elf, ".dynsym", &header), NULL);
    for (int i = 0; table && gelf_getsym(table, i, &symbol); i++) {
        const char *name = elf_strptr(module->elf, header.sh_link, symbol.st_name);
        if (name && symbol.st_shndx != SHN_UNDEF && starts_with(name + (*name == '_'), "Py"))
            note_symbol(&interpreter, name, &symbol);
    }
    if (interpreter.version)
        interpreter.minor = 0;
    return interpreter;
}

bool is_evaluator(const struct interpreter *interpreter, struct site site)
{
    return site.module == interpreter->module &&
           site.address - interpreter->evaluator < interpreter->evaluator_size;
}

bool is_python_itself(const struct module *module)
{
    const char *name = base_name(module->path);
    return starts_with(name, "python") || starts_with(name, "libpython") ||
           starts_with(name, "platform-python");
}
