/* What a sampler saw of one thread at one moment. */
#ifndef NATIVE_SAMPLING_SAMPLE_H
#define NATIVE_SAMPLING_SAMPLE_H

#include "plugins/native/unwinding/arch.h"

#include <stdbool.h>
#include <stddef.h>

/* A thread's user-mode registers, and a copy of its stack from the stack pointer up. */
struct snapshot {
    uint64_t registers[REGISTER_COUNT];
    const unsigned char *stack;
    size_t stack_size;
    bool partial;       /* of the registers, only the stack pointer and program counter are known */
    uint32_t still_tid; /* the thread, while it stands still: more of its stack can be read */
};

struct sample {
    uint32_t pid, tid;
    uint32_t event;   /* its place in the plan */
    double weight;    /* seconds or occurrences */
    bool estimated;   /* the weight is to be scaled to the counted total */
    uint64_t time_ns; /* on the monotonic clock */
    uint64_t ip;
    bool in_kernel, has_snapshot;
    const unsigned char *chain; /* the kernel's call chain: 64-bit words, innermost first */
    size_t chain_length;
    struct snapshot snapshot;
};

/* Executable memory, as the kernel announces it. */
struct region {
    uint64_t start, end, offset;
    uint64_t inode; /* 0 if unknown */
    const char *path;
};

#endif
