/* What the ways of unwinding share. Each turns the registers of a frame into those of its caller,
 * and leaves them alone if it fails. */
#ifndef NATIVE_UNWINDING_FRAME_H
#define NATIVE_UNWINDING_FRAME_H

#include "plugins/native/sampling/sample.h"

/* A frame pointer points to a frame record: the caller's frame pointer, then the return address. */
#define WORD_BYTES sizeof(uint64_t)
#define FRAME_RECORD_BYTES (2 * WORD_BYTES)
#define WINDOW_BYTES 4096

enum step {
    STEP_CALLER,      /* the program counter is a return address */
    STEP_INTERRUPTED, /* it is where a signal struck */
    STEP_OUTERMOST,
    STEP_FAILED,
    STEP_NO_TABLE
};

enum frame_kind { FRAME_UNKNOWN, FRAME_WITH_RECORD, FRAME_WITHOUT_RECORD, FRAME_OUTERMOST };

struct registers {
    uint64_t values[REGISTER_COUNT];
    uint64_t known; /* a bit for each */
};

static inline bool is_known(const struct registers *registers, unsigned number)
{
    return registers->known >> number & 1;
}

static inline void set_register(struct registers *registers, unsigned number, uint64_t value)
{
    registers->values[number] = value;
    registers->known |= 1ULL << number;
}

/* A sample's copy of the stack and, while its thread stands still, the rest of its memory. */
struct stack {
    const struct snapshot *snapshot;
    bool ran_past_copy;    /* a word was wanted that lies above the copy */
    uint64_t window_start; /* 0 while the window is empty */
    unsigned char window[WINDOW_BYTES];
};

bool read_stack_word(struct stack *stack, uint64_t address, uint64_t *word);
/* Returns to the address in the word at `slot`, as x86-64's `ret` does. */
enum step return_through(struct stack *stack, uint64_t slot, struct registers *registers);
enum step follow_frame_pointer(struct stack *stack, struct registers *registers);

#endif
