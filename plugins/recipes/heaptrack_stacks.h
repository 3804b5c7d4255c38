/* The strings, instructions and traces of a heaptrack file, as stacks of a result.
 * The file numbers each kind from 1, in the order of their lines. */
#ifndef RECIPES_HEAPTRACK_STACKS_H
#define RECIPES_HEAPTRACK_STACKS_H

#include <profmux/sdk/buf.h>

#include <profmux/plugin.h>
#include <stdbool.h>

struct trace {
    uint32_t stack;
    uint32_t charged; /* the stack without its innermost frames in the C++ library */
};

/* Starts as {result}. */
struct heap_stacks {
    pmx_result *result;
    struct words strings, suppressions;
    uint32_t *frames; /* of one instruction after those of another, innermost first */
    size_t frame_count, frame_capacity;
    size_t *frames_end; /* of each instruction */
    size_t instruction_count, instruction_capacity;
    struct trace *traces;
    size_t trace_count, trace_capacity;
};

void heap_stacks_free(struct heap_stacks *stacks);
/* These take what follows the letter of a line, and are false if it is malformed. */
bool heap_stacks_add_string(struct heap_stacks *stacks, const char *fields);
bool heap_stacks_add_instruction(struct heap_stacks *stacks, const char *fields);
bool heap_stacks_add_trace(struct heap_stacks *stacks, const char *fields);
bool heap_stacks_add_suppression(struct heap_stacks *stacks, const char *fields);
/* Whether heaptrack would leave what this stack never freed out of its leaks. */
bool heap_stacks_suppress(const struct heap_stacks *stacks, uint32_t stack);

/* Takes a space and a hexadecimal number from the front of `*fields`. */
bool take_hex(const char **fields, uint64_t *number);

#endif
