#include "plugins/native/unwinding/cfi.h"

#include <profmux/sdk/alloc.h>

#include <dwarf.h>
#include <elfutils/libdw.h>

#define EXPRESSION_DEPTH 16

/* How to compute one of the caller's registers, or the canonical frame address (CFA). */
struct rule {
    uint32_t first_op, op_count;
    uint32_t target;
};

/* Its first rule gives the CFA. A register without a rule keeps its value. */
struct row {
    uint64_t address;
    uint32_t first_rule, rule_count;
    uint32_t return_register;
    int32_t record_offset; /* of its frame record from the CFA; 0 if it has none */
    bool read, signal_frame, outermost, cfa_from_fp;
};

struct op {
    uint8_t code;
    uint64_t number, second;
};

struct cfi {
    const struct module *module;
    Dwarf_CFI *eh_frame;
    Dwarf *dwarf; /* for .debug_frame */
    bool tried_dwarf;
    struct records rows;
    struct rule *rules;
    struct op *ops;
    size_t rule_count, rule_capacity, op_count, op_capacity;
};

static Dwarf_Frame *find_frame(struct cfi *tables, uint64_t address)
{
    const struct module *module = tables->module;
    Dwarf_Frame *frame;
    GElf_Shdr header;
    if (tables->eh_frame && !dwarf_cfi_addrframe(tables->eh_frame, address, &frame))
        return frame;
    if (!tables->tried_dwarf && (find_section(module->elf, ".debug_frame", &header) ||
                                 find_section(module->elf, ".zdebug_frame", &header)))
        tables->dwarf = dwarf_begin_elf(module->elf, DWARF_C_READ, NULL);
    tables->tried_dwarf = true;
    Dwarf_CFI *debug_frame = dwarf_getcfi(tables->dwarf);
    return debug_frame && !dwarf_cfi_addrframe(debug_frame, address, &frame) ? frame : NULL;
}

static void add_rule(struct cfi *tables, uint32_t target, const Dwarf_Op *ops, size_t count)
{
    GROW(tables->rules, tables->rule_capacity, tables->rule_count + 1);
    GROW(tables->ops, tables->op_capacity, tables->op_count + count);
    tables->rules[tables->rule_count++] = (struct rule){tables->op_count, count, target};
    for (size_t i = 0; i < count; i++)
        tables->ops[tables->op_count++] = (struct op){ops[i].atom, ops[i].number, ops[i].number2};
}

static bool uses_register(const Dwarf_Op *op, unsigned number)
{
    return op->atom == DW_OP_breg0 + number || (op->atom == DW_OP_bregx && op->number == number);
}

/* x86-64 code may save the frame pointer's register just to use it for something else. */
static int32_t record_offset(const struct row *row, const Dwarf_Op *saved_fp, size_t count)
{
    if (IS_X86_64)
        return row->cfa_from_fp ? -(int32_t)FRAME_RECORD_BYTES : 0;
    bool at_offset = count == 2 && saved_fp[0].atom == DW_OP_call_frame_cfa &&
                     saved_fp[1].atom == DW_OP_plus_uconst;
    return at_offset ? (int32_t)saved_fp[1].number : 0;
}

static void read_row(struct cfi *tables, struct row *row)
{
    row->read = true;
    AUTO_FREE Dwarf_Frame *frame =
        module_overwritten(tables->module) ? NULL : find_frame(tables, row->address);
    Dwarf_Op room[3], *ops;
    size_t count;
    int return_register = frame ? dwarf_frame_info(frame, NULL, NULL, &row->signal_frame) : -1;
    if (return_register < 0 || return_register >= REGISTER_COUNT ||
        dwarf_frame_cfa(frame, &ops, &count) || !count)
        return;
    row->return_register = return_register;
    row->cfa_from_fp = uses_register(&ops[0], REGISTER_FP);
    row->first_rule = tables->rule_count;
    add_rule(tables, REGISTER_SP, ops, count);
    for (int target = 0; target < REGISTER_COUNT; target++) {
        if (dwarf_frame_register(frame, target, room, &ops, &count))
            continue;
        if (target == REGISTER_FP)
            row->record_offset = record_offset(row, ops, count);
        if (count)
            add_rule(tables, target, ops, count);
        else if (ops && target == return_register) /* "undefined", as opposed to "same value" */
            row->outermost = true;
    }
    row->rule_count = tables->rule_count - row->first_rule;
}

/* A DWARF expression under way. */
struct machine {
    struct stack *stack_memory;
    const struct registers *registers;
    uint64_t cfa;
    uint64_t stack[EXPRESSION_DEPTH];
    size_t depth;
    bool is_value; /* the result is the register's value, not the address where it was saved */
};

static bool push(struct machine *machine, uint64_t value)
{
    if (machine->depth == EXPRESSION_DEPTH)
        return false;
    machine->stack[machine->depth++] = value;
    return true;
}

static bool push_register(struct machine *machine, uint64_t number, uint64_t offset)
{
    return number < REGISTER_COUNT && is_known(machine->registers, number) &&
           push(machine, machine->registers->values[number] + offset);
}

static bool combine(uint8_t code, uint64_t *left, uint64_t right)
{
    switch (code) {
    case DW_OP_plus:
        *left += right;
        return true;
    case DW_OP_minus:
        *left -= right;
        return true;
    case DW_OP_mul:
        *left *= right;
        return true;
    case DW_OP_and:
        *left &= right;
        return true;
    case DW_OP_shl:
        *left <<= right & 63;
        return true;
    case DW_OP_ge:
        *left = (int64_t)*left >= (int64_t)right;
        return true;
    case DW_OP_drop:
        return true;
    default:
        return false;
    }
}

static bool execute(struct machine *machine, const struct op *op)
{
    if (op->code == DW_OP_call_frame_cfa)
        return push(machine, machine->cfa);
    if (op->code == DW_OP_bregx)
        return push_register(machine, op->number, op->second);
    if (op->code >= DW_OP_breg0 && op->code <= DW_OP_breg31)
        return push_register(machine, op->code - DW_OP_breg0, op->number);
    if (op->code >= DW_OP_lit0 && op->code <= DW_OP_lit31)
        return push(machine, op->code - DW_OP_lit0);
    if (op->code >= DW_OP_const1u && op->code <= DW_OP_consts)
        return push(machine, op->number);
    machine->is_value = op->code == DW_OP_regx || op->code == DW_OP_stack_value;
    if (op->code == DW_OP_regx)
        return push_register(machine, op->number, 0);
    if (!machine->depth)
        return false;

    uint64_t *top = &machine->stack[machine->depth - 1];
    switch (op->code) {
    case DW_OP_stack_value:
        return true;
    case DW_OP_plus_uconst:
        return combine(DW_OP_plus, top, op->number);
    case DW_OP_deref:
        return read_stack_word(machine->stack_memory, *top, top);
    default:
        return --machine->depth && combine(op->code, top - 1, *top);
    }
}

static bool evaluate(struct machine *machine, const struct cfi *tables, const struct rule *rule,
                     uint64_t *result)
{
    machine->depth = 0;
    machine->is_value = false;
    for (uint32_t i = 0; i < rule->op_count; i++)
        if (!execute(machine, &tables->ops[rule->first_op + i]))
            return false;
    if (!machine->depth)
        return false;
    *result = machine->stack[machine->depth - 1];
    return true;
}

static bool find_cfa(struct machine *machine, const struct cfi *tables, const struct row *row)
{
    const struct registers *registers = machine->registers;
    if (!is_known(registers, REGISTER_SP) && is_known(registers, REGISTER_FP) &&
        row->record_offset) {
        machine->cfa = registers->values[REGISTER_FP] - row->record_offset;
        return true;
    }
    return evaluate(machine, tables, &tables->rules[row->first_rule], &machine->cfa);
}

static enum step apply_row(const struct cfi *tables, const struct row *row, struct stack *stack,
                           struct registers *registers)
{
    struct machine machine = {.stack_memory = stack, .registers = registers};
    if (!find_cfa(&machine, tables, row))
        return STEP_FAILED;
    struct registers caller = *registers;
    set_register(&caller, REGISTER_SP, machine.cfa);
    const struct rule *rules = &tables->rules[row->first_rule];
    for (const struct rule *rule = rules + 1; rule < rules + row->rule_count; rule++) {
        /* In an epilogue, a register that is restored already has its slot below the copy. */
        uint64_t value;
        if (evaluate(&machine, tables, rule, &value) &&
            (machine.is_value || read_stack_word(stack, value, &value)))
            set_register(&caller, rule->target, value);
        else if (rule->target == row->return_register)
            return STEP_FAILED;
    }
    if (!is_known(&caller, row->return_register))
        return STEP_FAILED;
    set_register(&caller, REGISTER_PC, caller.values[row->return_register]);
    *registers = caller;
    if (row->signal_frame)
        return STEP_INTERRUPTED;
    return caller.values[REGISTER_PC] ? STEP_CALLER : STEP_OUTERMOST;
}

struct cfi *cfi_new(const struct module *module)
{
    struct cfi *tables = xcalloc(1, sizeof *tables);
    tables->module = module;
    tables->rows = RECORDS(struct row, sizeof(uint64_t));
    tables->eh_frame = module_overwritten(module) ? NULL : dwarf_getcfi_elf(module->elf);
    return tables;
}

static const struct row *row_at(struct cfi *tables, uint64_t address)
{
    struct row *row = records_at(&tables->rows, records_intern(&tables->rows, &address));
    if (!row->read)
        read_row(tables, row);
    return row;
}

enum step cfi_step(struct cfi *tables, uint64_t address, struct stack *stack,
                   struct registers *registers)
{
    const struct row *row = row_at(tables, address);
    if (row->outermost)
        return STEP_OUTERMOST;
    return row->rule_count ? apply_row(tables, row, stack, registers) : STEP_NO_TABLE;
}

enum frame_kind cfi_frame_kind(struct cfi *tables, uint64_t address)
{
    const struct row *row = row_at(tables, address);
    if (row->outermost)
        return FRAME_OUTERMOST;
    if (!row->rule_count)
        return FRAME_UNKNOWN;
    return row->record_offset ? FRAME_WITH_RECORD : FRAME_WITHOUT_RECORD;
}

void cfi_free(struct cfi *tables)
{
    dwarf_cfi_end(tables->eh_frame);
    dwarf_end(tables->dwarf);
    records_free(&tables->rows);
    free(tables->rules);
    free(tables->ops);
    free(tables);
}
