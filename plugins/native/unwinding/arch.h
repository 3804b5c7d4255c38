/* What differs between processors. Registers have their DWARF numbers. */
#ifndef NATIVE_UNWINDING_ARCH_H
#define NATIVE_UNWINDING_ARCH_H

#include <stdint.h>

/* PERF_REGISTER_MASK asks the kernel for REGISTER_COUNT registers, which come in its own order. */
#if defined(__x86_64__)

enum { REGISTER_FP = 6, REGISTER_SP = 7, REGISTER_PC = 16, REGISTER_COUNT = 17 };
enum { IS_X86_64 = 1, REGISTER_RETURN = REGISTER_PC };
#define PERF_REGISTER_MASK 0xff01ffULL
#define CODE_ADDRESS_MASK UINT64_MAX

static inline unsigned register_of_perf(unsigned position)
{
    static const uint8_t numbers[] = {0, 3, 2, 1, 4, 5, 6, 7, 16, 8, 9, 10, 11, 12, 13, 14, 15};
    return numbers[position];
}

#else

enum { REGISTER_FP = 29, REGISTER_SP = 31, REGISTER_PC = 32, REGISTER_COUNT = 33 };
enum { IS_X86_64 = 0, REGISTER_RETURN = 30 }; /* the link register */
#if defined(__aarch64__)
#define PERF_REGISTER_MASK 0x1ffffffffULL
#else
#define PERF_REGISTER_MASK 0ULL /* no unwinder: the kernel follows frame pointers */
#endif
#define CODE_ADDRESS_MASK 0xffffffffffffULL /* less the pointer authentication code */

static inline unsigned register_of_perf(unsigned position)
{
    return position;
}

#endif
#endif
