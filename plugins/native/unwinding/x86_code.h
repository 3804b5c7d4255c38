/* The little that unwinding needs to read of x86-64 machine code. Safe on any bytes. */
#ifndef NATIVE_UNWINDING_X86_CODE_H
#define NATIVE_UNWINDING_X86_CODE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define LONGEST_CALL 7 /* bytes */

struct prologue {
    uint64_t height;   /* how far it has moved the stack pointer below the return address */
    uint64_t saved_fp; /* how far below that it has saved the frame pointer; 0 if it has not */
    bool sets_fp;
};

/* What the code at the start of a function does before it first calls, jumps or returns. */
struct prologue read_prologue(const unsigned char *code, size_t size);
/* Whether the code has "push %rbp; mov %rsp,%rbp" anywhere. */
bool has_frame_setup(const unsigned char *code, size_t size);

enum call { CALL_NONE, CALL_DIRECT, CALL_INDIRECT };

/* The call, if any, with which these bytes end. `distance` is from their end to its target. */
enum call read_call(const unsigned char code[LONGEST_CALL], int32_t *distance);
/* Whether the instruction at `at` calls, or takes the address of, other code that looks like the
 * start of a function; then `start` is where that is. `at` need not be an instruction's start. */
bool refers_to_function(const unsigned char *code, size_t size, size_t at, size_t *start);

#endif
