/* Reads the Python stack of a thread. */
#ifndef NATIVE_PYTHON_STACK_H
#define NATIVE_PYTHON_STACK_H

#include "plugins/native/python/code.h"

/* A CPython in one process. */
struct runtime {
    uint64_t address; /* of _PyRuntime; 0 if there is none */
    struct layout layout;
};

struct python_frame {
    const struct code *code;
    int64_t offset; /* of its instruction in the bytecode */
    /* An address in the C frame of the evaluator that runs it. Before 3.11, 0. */
    uint64_t evaluator;
};

/* Starts as {0}. */
struct python_stack {
    struct python_frame *frames; /* innermost first; none if the thread runs no Python code */
    size_t count, capacity;
    bool cut; /* it goes on past the depth that was asked for */
};

/* For one thread of ours. The frames that it reads point into it. */
struct stack_reader {
    struct memory memory;
    struct codes codes;
    struct records threads;
    uint32_t last_pid;
    size_t depth;
};

void stack_reader_init(struct stack_reader *reader, size_t depth);
void stack_reader_free(struct stack_reader *reader);
/* False if the frames make no sense, or moved while they were read. */
bool stack_read(struct stack_reader *reader, const struct runtime *runtime, uint32_t pid,
                uint32_t tid, struct python_stack *stack);
/* Has the next read look for the thread's state, however often it had none. */
void stack_reader_expect(struct stack_reader *reader, uint32_t tid);

#endif
