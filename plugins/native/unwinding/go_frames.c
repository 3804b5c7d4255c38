#include "plugins/native/unwinding/go_frames.h"

#include <profmux/sdk/text.h>

/* Above the scheduler, frame pointers lead into a goroutine that may be running elsewhere. */
static bool begins_stack(const struct go_function *function)
{
    return function->outermost || same(function->name, "runtime.mcall") ||
           same(function->name, "runtime.goschedImpl");
}

enum frame_kind go_frame_kind(const struct go_table *table, uint64_t address)
{
    struct go_function function;
    if (!go_function_at(table, address, &function))
        return FRAME_UNKNOWN;
    if (begins_stack(&function))
        return FRAME_OUTERMOST;
    /* One that switches stacks may have no record, but leaves its caller's in the frame pointer. */
    return function.switches_stack || go_frame_size(table, &function, address) > 0
               ? FRAME_WITH_RECORD
               : FRAME_WITHOUT_RECORD;
}

static enum step leave_frame(uint64_t size, struct stack *stack, struct registers *registers)
{
    uint64_t bottom = registers->values[REGISTER_SP], top = bottom + size;
    if (IS_X86_64)
        return return_through(stack, top, registers);
    uint64_t address = registers->values[REGISTER_RETURN];
    if (size ? !read_stack_word(stack, bottom, &address) : !is_known(registers, REGISTER_RETURN))
        return STEP_FAILED;
    set_register(registers, REGISTER_PC, address);
    set_register(registers, REGISTER_SP, top);
    return STEP_CALLER;
}

enum step go_step(const struct go_table *table, uint64_t address, struct stack *stack,
                  struct registers *registers)
{
    struct go_function function;
    if (!go_function_at(table, address, &function))
        return STEP_NO_TABLE;
    if (begins_stack(&function))
        return STEP_OUTERMOST;
    int32_t size = go_frame_size(table, &function, address);
    if (function.switches_stack || size < 0 || !is_known(registers, REGISTER_SP)) {
        if (is_known(registers, REGISTER_FP) && !registers->values[REGISTER_FP])
            return STEP_OUTERMOST;
        return follow_frame_pointer(stack, registers);
    }

    /* In a prologue, the frame pointer is still the caller's and its slot is not yet filled. */
    uint64_t slot = registers->values[REGISTER_SP] + (IS_X86_64 ? size : 0) - WORD_BYTES, saved;
    bool restores = size &&
                    (!is_known(registers, REGISTER_FP) || registers->values[REGISTER_FP] == slot) &&
                    read_stack_word(stack, slot, &saved);
    if (leave_frame(size, stack, registers) == STEP_FAILED)
        return STEP_FAILED;
    if (restores)
        set_register(registers, REGISTER_FP, saved);
    return same(function.name, "runtime.asyncPreempt") ? STEP_INTERRUPTED : STEP_CALLER;
}
