#include "plugins/native/unwinding/frame.h"

#include "plugins/native/naming/loaded_files.h"

#include <string.h>

#define LARGEST_STACK_BYTES (1 << 30) /* an address further up is on another stack, or wrong */

bool read_stack_word(struct stack *stack, uint64_t address, uint64_t *word)
{
    const struct snapshot *snapshot = stack->snapshot;
    uint64_t offset = address - snapshot->registers[REGISTER_SP];
    if (snapshot->stack_size >= WORD_BYTES && offset <= snapshot->stack_size - WORD_BYTES) {
        memcpy(word, snapshot->stack + offset, WORD_BYTES);
        return true;
    }
    stack->ran_past_copy |= !snapshot->still_tid && offset < LARGEST_STACK_BYTES;
    uint64_t start = address - address % WINDOW_BYTES;
    if (!snapshot->still_tid || !start || address % WORD_BYTES)
        return false;
    if (stack->window_start != start) {
        bool read = read_process_memory(snapshot->still_tid, start, stack->window, WINDOW_BYTES);
        stack->window_start = read ? start : 0;
        if (!read)
            return false;
    }
    memcpy(word, stack->window + (address - start), WORD_BYTES);
    return true;
}

enum step return_through(struct stack *stack, uint64_t slot, struct registers *registers)
{
    uint64_t address;
    if (!read_stack_word(stack, slot, &address))
        return STEP_FAILED;
    set_register(registers, REGISTER_PC, address);
    set_register(registers, REGISTER_SP, slot + WORD_BYTES);
    return STEP_CALLER;
}

enum step follow_frame_pointer(struct stack *stack, struct registers *registers)
{
    uint64_t record = registers->values[REGISTER_FP], next;
    if (!is_known(registers, REGISTER_FP) || record % WORD_BYTES ||
        !read_stack_word(stack, record, &next) ||
        return_through(stack, record + WORD_BYTES, registers) == STEP_FAILED)
        return STEP_FAILED;
    /* Only on x86-64 is the record at the top of its frame, so that it gives the stack pointer. */
    registers->known = 1ULL << REGISTER_PC | (uint64_t)IS_X86_64 << REGISTER_SP;
    set_register(registers, REGISTER_FP, next);
    return STEP_CALLER;
}
