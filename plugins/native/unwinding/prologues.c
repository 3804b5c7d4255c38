#include "plugins/native/unwinding/prologues.h"

#include "plugins/common/symbols/eh_frame.h"
#include "plugins/native/unwinding/x86_code.h"
#include <profmux/sdk/text.h>

#define LONGEST_PROLOGUE 256
#define LATEST_FRAME_SETUP 2048
#define LONGEST_UNSIZED 1024        /* a symbol of assembly code may have no size */
#define LONGEST_UNLISTED (32 << 10) /* a function that has no symbol at all */
#define LARGEST_SEARCHED_CODE (4 << 20)
#define PUSHED_ARGUMENT_WORDS 8
#define SEARCH_WORDS 2048

enum { ORDINARY, BEGINS_STACK };

struct prologues {
    const struct module *module;
    struct spans functions;
    bool searched_code;
};

static void add_symbols(Elf *elf, const char *table, struct spans *functions)
{
    GElf_Shdr header;
    GElf_Sym symbol;
    Elf_Data *data = elf_getdata(find_section(elf, table, &header), NULL);
    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
        if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF)
            continue;
        const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
        bool begins = same(name, "_start") || same(name, "_dlstart") || same(name, "__clone");
        uint64_t size = symbol.st_size ? symbol.st_size : LONGEST_UNSIZED;
        spans_add(functions, symbol.st_value, symbol.st_value + size,
                  begins ? BEGINS_STACK : ORDINARY, begins);
    }
}

struct prologues *prologues_new(const struct module *module)
{
    struct prologues *prologues = xcalloc(1, sizeof *prologues);
    prologues->module = module;
    if (!module_overwritten(module)) {
        eh_frame_functions(module->elf, &prologues->functions);
        add_symbols(module->elf, ".symtab", &prologues->functions);
        add_symbols(module->elf, ".dynsym", &prologues->functions);
        spans_sort(&prologues->functions);
    }
    return prologues;
}

void prologues_free(struct prologues *prologues)
{
    if (prologues)
        spans_free(&prologues->functions);
    free(prologues);
}

/* Stripped code has only its calls to tell where its functions start. */
static void add_called_functions(const struct module *module, struct spans *functions)
{
    struct spans called = {0};
    for (size_t i = 0; i < module->code_count; i++) {
        size_t size = 0, start;
        uint64_t base = module->code[i].p_vaddr;
        const unsigned char *code = loaded_bytes(module->elf, base, PF_X, &size);
        for (size_t at = 0; at < size && size <= LARGEST_SEARCHED_CODE; at++)
            if (refers_to_function(code, size, at, &start) &&
                !spans_around(functions, base + start))
                spans_add(&called, base + start, base + start + LONGEST_UNLISTED, ORDINARY, 0);
    }
    for (size_t i = 0; i < called.count; i++)
        spans_add(functions, called.items[i].start, called.items[i].end, ORDINARY, 0);
    spans_free(&called);
    spans_sort(functions);
}

static const struct span *function_at(struct prologues *prologues, uint64_t address)
{
    const struct span *function = spans_before(&prologues->functions, address);
    if (function && address < function->end)
        return function;
    if (!IS_X86_64 || prologues->searched_code)
        return NULL;
    prologues->searched_code = true;
    add_called_functions(prologues->module, &prologues->functions);
    return function_at(prologues, address);
}

/* Of the function at `start`, as far as it has run when it is at `address`. */
static struct prologue prologue_of(const struct module *module, uint64_t start, uint64_t address)
{
    size_t size = 0;
    const unsigned char *code = loaded_bytes(module->elf, start, PF_X, &size);
    size = size < address - start ? size : address - start;
    return read_prologue(code, size < LONGEST_PROLOGUE ? size : LONGEST_PROLOGUE);
}

/* Some functions set up their frame only after early exits, beyond where a prologue can be read.
 * V8's interpreter is one. */
static bool has_late_frame(const struct module *module, uint64_t start, uint64_t address)
{
    size_t size = 0;
    const unsigned char *code = loaded_bytes(module->elf, start, PF_X, &size);
    size = size < address - start ? size : address - start;
    return has_frame_setup(code, size < LATEST_FRAME_SETUP ? size : LATEST_FRAME_SETUP);
}

/* ---- Return addresses ----------------------------------------------------------------------- */

struct candidate {
    enum call call;  /* that it follows */
    uint64_t target; /* of a direct call within the frame's own module; else 0 */
    bool in_jit;     /* whose code is not at hand, so that no call can be seen */
};

static struct candidate candidate_at(struct walk *walk, uint64_t slot)
{
    struct candidate candidate = {.call = CALL_NONE};
    uint64_t word;
    if (!read_stack_word(&walk->stack, slot, &word))
        return candidate;
    struct site site = tasks_locate(walk->tasks, walk->process, word);
    candidate.in_jit = site.module && site.module->kind == MODULE_JIT;
    if (!site.module || site.module->kind != MODULE_ELF)
        return candidate;
    size_t size = 0;
    int32_t distance;
    const unsigned char *code =
        loaded_bytes(site.module->elf, site.address - LONGEST_CALL, PF_X, &size);
    if (size >= LONGEST_CALL)
        candidate.call = read_call(code, &distance);
    if (candidate.call == CALL_DIRECT && site.module == walk->site.module)
        candidate.target = site.address + distance;
    return candidate;
}

/* Where the prologue says, any call fits, as it may have come through a pointer, a stub or a tail
 * call. Elsewhere, after alloca() or in an epilogue, only a call of this very function does.
 * 0 if there is none. */
static uint64_t slot_in_function(struct walk *walk, uint64_t start, uint64_t height)
{
    uint64_t bottom = walk->registers.values[REGISTER_SP];
    for (uint64_t words = 0; words < SEARCH_WORDS; words++) {
        uint64_t slot = bottom + height + words * WORD_BYTES;
        struct candidate candidate = candidate_at(walk, slot);
        bool expected = !words || (!walk->interrupted && words <= PUSHED_ARGUMENT_WORDS);
        if (candidate.target == start || (candidate.call != CALL_NONE && expected) ||
            (candidate.in_jit && !words))
            return slot;
    }
    for (uint64_t below = 0; below < height && below < SEARCH_WORDS * WORD_BYTES;
         below += WORD_BYTES)
        if (candidate_at(walk, bottom + below).target == start)
            return bottom + below;
    return 0;
}

/* Without a symbol: a call of code shortly before the site, whose prologue leads to that slot. */
static uint64_t slot_by_call(struct walk *walk, struct prologue *prologue)
{
    uint64_t bottom = walk->registers.values[REGISTER_SP], address = walk->site.address;
    for (uint64_t height = 0; height < SEARCH_WORDS * WORD_BYTES; height += WORD_BYTES) {
        struct candidate candidate = candidate_at(walk, bottom + height);
        if (!height && walk->interrupted && candidate.call != CALL_NONE)
            return bottom;
        if (!candidate.target || address - candidate.target > LONGEST_UNLISTED)
            continue;
        *prologue = prologue_of(walk->site.module, candidate.target, address);
        if (prologue->height == height)
            return bottom + height;
    }
    return 0;
}

static bool has_frame_record(struct walk *walk, uint64_t start, struct prologue prologue)
{
    if (!is_known(&walk->registers, REGISTER_FP))
        return false;
    if (prologue.sets_fp)
        return true;
    if (!has_late_frame(walk->site.module, start, walk->site.address))
        return false;
    /* An interrupted function may be on a path that builds no frame. */
    struct candidate top = candidate_at(walk, walk->registers.values[REGISTER_SP]);
    return !walk->interrupted || (top.call == CALL_NONE && !top.in_jit);
}

enum step prologue_step(struct prologues *prologues, struct walk *walk)
{
    const struct span *function = function_at(prologues, walk->site.address);
    if (function && function->item == BEGINS_STACK)
        return STEP_OUTERMOST;
    if (!IS_X86_64)
        return STEP_NO_TABLE;
    struct prologue prologue = {0};
    uint64_t slot = 0, saved;
    if (function) {
        prologue = prologue_of(prologues->module, function->start, walk->site.address);
        if (has_frame_record(walk, function->start, prologue))
            return STEP_NO_TABLE;
        slot = slot_in_function(walk, function->start, prologue.height);
    }
    if (!slot)
        slot = slot_by_call(walk, &prologue);
    if (!slot)
        return function ? STEP_FAILED : STEP_NO_TABLE;
    if (prologue.saved_fp && slot - prologue.saved_fp >= walk->registers.values[REGISTER_SP] &&
        read_stack_word(&walk->stack, slot - prologue.saved_fp, &saved))
        set_register(&walk->registers, REGISTER_FP, saved);
    return return_through(&walk->stack, slot, &walk->registers);
}

void recover_frame_pointer(struct prologues *prologues, struct walk *walk)
{
    const struct span *function = function_at(prologues, walk->site.address);
    if (!IS_X86_64 || !function)
        return;
    struct prologue prologue = prologue_of(prologues->module, function->start, walk->site.address);
    uint64_t slot = prologue.sets_fp ? slot_in_function(walk, function->start, prologue.height) : 0;
    if (slot)
        set_register(&walk->registers, REGISTER_FP, slot - WORD_BYTES);
}

enum frame_kind prologue_frame_kind(struct prologues *prologues, uint64_t address)
{
    const struct span *function = function_at(prologues, address);
    if (function && function->item == BEGINS_STACK)
        return FRAME_OUTERMOST;
    if (!IS_X86_64 || !function)
        return FRAME_UNKNOWN;
    bool has_record = prologue_of(prologues->module, function->start, address).sets_fp ||
                      has_late_frame(prologues->module, function->start, address);
    return has_record ? FRAME_WITH_RECORD : FRAME_WITHOUT_RECORD;
}
