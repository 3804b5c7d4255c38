#include "plugins/native/unwinding/steps.h"

#include "plugins/native/naming/loaded_files.h"
#include "plugins/native/unwinding/cfi.h"
#include "plugins/native/unwinding/go_frames.h"
#include "plugins/native/unwinding/unwind.h"
#include <profmux/sdk/alloc.h>

#include <string.h>

#define ENTRY_CODE_BYTES 128 /* the dynamic loader's entry code, which has no unwind table */

struct jit_call {
    uint64_t return_address;
    bool read, is_trampoline;
};

struct unwind_tables {
    struct go_table go;
    struct cfi *cfi;
    struct prologues *prologues; /* NULL until they are needed */
    struct records jit_calls;
    bool has_trampolines;
};

static struct unwind_tables *tables_of(struct module *module)
{
    if (module->tables)
        return module->tables;
    struct unwind_tables *tables = module->tables = xcalloc(1, sizeof *tables);
    tables->jit_calls = RECORDS(struct jit_call, sizeof(uint64_t));
    if (module->kind == MODULE_ELF) {
        tables->cfi = cfi_new(module);
        if (!module_overwritten(module))
            go_table_read(module->elf, &tables->go);
    }
    return tables;
}

static struct prologues *prologues_of(struct module *module)
{
    if (!module->tables->prologues)
        module->tables->prologues = prologues_new(module);
    return module->tables->prologues;
}

void unwind_release(struct module *module)
{
    struct unwind_tables *tables = module->tables;
    if (!tables)
        return;
    if (tables->cfi)
        cfi_free(tables->cfi);
    prologues_free(tables->prologues);
    records_free(&tables->jit_calls);
    free(tables);
}

/* Under `python -X perf`, each function is called through a few generated instructions without a
 * frame record. Once the process has ended, its earlier ones tell. */
static bool in_trampoline(struct walk *walk)
{
    static const unsigned char ending[] = {0x48, 0x83, 0xc4, 0x08, 0xc3}; /* add $8,%rsp; ret */
    if (!IS_X86_64 || walk->interrupted || walk->site.module->kind != MODULE_JIT)
        return false;
    struct unwind_tables *tables = tables_of(walk->site.module);
    uint64_t address = walk->registers.values[REGISTER_PC];
    struct jit_call *call =
        records_at(&tables->jit_calls, records_intern(&tables->jit_calls, &address));
    if (!call->read) {
        unsigned char code[sizeof ending];
        call->read = true;
        call->is_trampoline = read_process_memory(walk->process->pid, address, code, sizeof code)
                                  ? !memcmp(code, ending, sizeof code)
                                  : tables->has_trampolines;
        tables->has_trampolines |= call->is_trampoline;
    }
    return call->is_trampoline;
}

/* Code without a table may use the frame pointer's register for anything. */
static enum step try_frame_pointer(struct walk *walk)
{
    const struct registers *registers = &walk->registers;
    if (registers->values[REGISTER_FP] < registers->values[REGISTER_SP])
        return STEP_FAILED;
    return follow_frame_pointer(&walk->stack, &walk->registers);
}

static enum step step_out_of_file(struct walk *walk)
{
    struct module *module = walk->site.module;
    struct unwind_tables *tables = tables_of(module);
    uint64_t address = walk->site.address;
    enum step step = go_step(&tables->go, address, &walk->stack, &walk->registers);
    if (step != STEP_NO_TABLE)
        return step;
    if (!is_known(&walk->registers, REGISTER_FP) &&
        cfi_frame_kind(tables->cfi, address) == FRAME_WITH_RECORD)
        recover_frame_pointer(prologues_of(module), walk);
    step = cfi_step(tables->cfi, address, &walk->stack, &walk->registers);
    if (step != STEP_NO_TABLE)
        return step;
    if (module->entry && address - module->entry < ENTRY_CODE_BYTES &&
        !walk->registers.values[REGISTER_FP])
        return STEP_OUTERMOST;
    step = prologue_step(prologues_of(module), walk);
    return step != STEP_NO_TABLE ? step : try_frame_pointer(walk);
}

enum step step_out(struct walk *walk)
{
    if (walk->site.module->kind == MODULE_ELF)
        return step_out_of_file(walk);
    if (in_trampoline(walk))
        return return_through(&walk->stack, walk->registers.values[REGISTER_SP] + WORD_BYTES,
                              &walk->registers);
    return try_frame_pointer(walk);
}

enum frame_kind frame_kind_at(struct site site)
{
    struct unwind_tables *tables = tables_of(site.module);
    if (site.module->kind != MODULE_ELF)
        return tables->has_trampolines ? FRAME_WITHOUT_RECORD : FRAME_UNKNOWN;
    enum frame_kind kind = go_frame_kind(&tables->go, site.address);
    if (kind == FRAME_UNKNOWN)
        kind = cfi_frame_kind(tables->cfi, site.address);
    return kind != FRAME_UNKNOWN ? kind
                                 : prologue_frame_kind(prologues_of(site.module), site.address);
}
