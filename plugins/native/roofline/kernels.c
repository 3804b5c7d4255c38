#include "plugins/native/roofline/kernels.h"

/* The assembler repeats `text` with each of these numbers in the place of \n. */
#define EACH(numbers, text) ".irp n," numbers "\n" text "\n.endr\n"
#define EIGHT "0,1,2,3,4,5,6,7"

#if defined(__x86_64__)

#include <cpuid.h>
#include <stdbool.h>

/* clang-format off */
#define VECTOR_REGISTERS                                                                           \
    "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10",       \
    "xmm11", "xmm12", "xmm13", "xmm14", "xmm15"

/* Fourteen operations a round, none of which waits for another. */
#define ARITHMETIC(function, first, second, leave)                                                 \
    static void function(size_t rounds)                                                            \
    {                                                                                              \
        __asm__ volatile(EACH(EIGHT ",8,9,10,11,12,13,14,15", "pxor %%xmm\\n, %%xmm\\n")           \
                         ".p2align 6\n1:\n"                                                        \
                         EACH("0,1,2,3,4,5,6", first) EACH("7,8,9,10,11,12,13", second)            \
                         "dec %0\n jnz 1b\n" leave                                                 \
                         : "+r"(rounds) : : "cc", VECTOR_REGISTERS);                               \
    }
#define FUSED(function, type, vector)                                                              \
    ARITHMETIC(function, "vfmadd231" type " %%" vector "14, %%" vector "15, %%" vector "\\n",      \
               "vfmadd231" type " %%" vector "14, %%" vector "15, %%" vector "\\n", "vzeroupper")
#define AVX_PAIRS(function, type)                                                                  \
    ARITHMETIC(function, "vmul" type " %%ymm14, %%ymm\\n, %%ymm\\n",                               \
               "vadd" type " %%ymm15, %%ymm\\n, %%ymm\\n", "vzeroupper")
#define SSE_PAIRS(function, type)                                                                  \
    ARITHMETIC(function, "mul" type " %%xmm14, %%xmm\\n", "add" type " %%xmm15, %%xmm\\n", "")

#define SWEEP(function, streams, width, moves, leave)                                              \
    static void function(char *data, size_t length, size_t passes)                                 \
    {                                                                                              \
        char *at;                                                                                  \
        __asm__ volatile("1: mov %[data], %[at]\n"                                                 \
                         ".p2align 6\n2:\n" EACH(EIGHT, moves)                                     \
                         "add $8*" width ", %[at]\n cmp %[end], %[at]\n jb 2b\n"                   \
                         "dec %[passes]\n jnz 1b\n" leave                                          \
                         : [at] "=&r"(at), [passes] "+&r"(passes)                                  \
                         : [data] "r"(data), [end] "r"(data + length / (streams)),                 \
                           [gap] "r"(length / (streams))                                           \
                         : "cc", "memory", VECTOR_REGISTERS);                                      \
    }
#define LOAD(move, vector, width, stream) move " \\n*" width "(%[at]" stream "), %%" vector "\\n\n"
#define STORE(move, vector, width) move " %%" vector "\\n, \\n*" width "(%[at])\n"
#define OTHER_STREAMS(move, vector, width)                                                         \
    LOAD(move, vector, width, ",%[gap]") LOAD(move, vector, width, ",%[gap],2")
#define ALL_SWEEPS(prefix, move, vector, width, leave)                                             \
    SWEEP(prefix##_one, 1, width, LOAD(move, vector, width, ""), leave)                            \
    SWEEP(prefix##_three, 3, width,                                                                \
          OTHER_STREAMS(move, vector, width) LOAD(move, vector, width, ""), leave)                 \
    SWEEP(prefix##_triad, 3, width,                                                                \
          OTHER_STREAMS(move, vector, width) STORE(move, vector, width), leave)

FUSED(avx512_doubles, "pd", "zmm")
FUSED(avx512_singles, "ps", "zmm")
FUSED(fma_doubles, "pd", "ymm")
FUSED(fma_singles, "ps", "ymm")
AVX_PAIRS(avx_doubles, "pd")
AVX_PAIRS(avx_singles, "ps")
SSE_PAIRS(sse_doubles, "pd")
SSE_PAIRS(sse_singles, "ps")
ALL_SWEEPS(avx512, "vmovaps", "zmm", "64", "vzeroupper")
ALL_SWEEPS(avx, "vmovaps", "ymm", "32", "vzeroupper")
ALL_SWEEPS(sse, "movaps", "xmm", "16", "")

static const struct kernels
    avx512 = {"AVX-512", 14 * 8 * 2, avx512_doubles, avx512_singles,
              {avx512_one, avx512_three, avx512_triad}},
    avx2 = {"AVX2", 14 * 4 * 2, fma_doubles, fma_singles, {avx_one, avx_three, avx_triad}},
    avx = {"AVX", 14 * 4, avx_doubles, avx_singles, {avx_one, avx_three, avx_triad}},
    sse2 = {"SSE2", 14 * 2, sse_doubles, sse_singles, {sse_one, sse_three, sse_triad}};
/* clang-format on */

#define YMM_STATE 0x06U
#define ZMM_STATE 0xe6U

static bool system_saves(unsigned state)
{
    unsigned low, high;
    __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    return (low & state) == state;
}

/* __builtin_cpu_supports() would ask the CPU each time that the plugin is loaded, which is slow in
 * a virtual machine. */
const struct kernels *best_kernels(void)
{
    unsigned features = 0, later_features = 0, unused;
    __get_cpuid(1, &unused, &unused, &features, &unused);
    __get_cpuid_count(7, 0, &unused, &later_features, &unused, &unused);
    if (!(features & bit_OSXSAVE) || !(features & bit_AVX) || !system_saves(YMM_STATE))
        return &sse2;
    if (later_features & bit_AVX512F && system_saves(ZMM_STATE))
        return &avx512;
    return features & bit_FMA ? &avx2 : &avx;
}

#elif defined(__aarch64__)

/* clang-format off */
#define VECTOR_REGISTERS                                                                           \
    "v0", "v1", "v2", "v3", "v4", "v5", "v6", "v7", "v8", "v9", "v10", "v11", "v12", "v13",        \
    "v14", "v15", "v16", "v17", "v18", "v19", "v20", "v21", "v22", "v23", "v24", "v25"
#define TWENTY_FOUR EIGHT ",8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23"

/* Twenty-four operations a round, none of which waits for another. */
#define FUSED(function, lanes)                                                                     \
    static void function(size_t rounds)                                                            \
    {                                                                                              \
        __asm__ volatile(EACH(TWENTY_FOUR ",24,25", "movi v\\n\\().2d, #0")                        \
                         ".p2align 6\n1:\n"                                                        \
                         EACH(TWENTY_FOUR, "fmla v\\n\\()." lanes ", v24." lanes ", v25." lanes)   \
                         "subs %0, %0, #1\n b.ne 1b\n"                                             \
                         : "+r"(rounds) : : "cc", VECTOR_REGISTERS);                               \
    }

#define SWEEP(function, streams, moves)                                                            \
    static void function(char *data, size_t length, size_t passes)                                 \
    {                                                                                              \
        char *at, *second, *third;                                                                 \
        __asm__ volatile("1: mov %[at], %[data]\n"                                                 \
                         ".p2align 6\n2:\n"                                                        \
                         "add %[second], %[at], %[gap]\n add %[third], %[at], %[gap], lsl #1\n"    \
                         EACH(EIGHT, moves)                                                        \
                         "add %[at], %[at], #8*32\n cmp %[at], %[end]\n b.lo 2b\n"                 \
                         "subs %[passes], %[passes], #1\n b.ne 1b\n"                               \
                         : [at] "=&r"(at), [second] "=&r"(second), [third] "=&r"(third),           \
                           [passes] "+&r"(passes)                                                  \
                         : [data] "r"(data), [end] "r"(data + length / (streams)),                 \
                           [gap] "r"(length / (streams))                                           \
                         : "cc", "memory", VECTOR_REGISTERS);                                      \
    }
#define PAIR(move, stream) move " q0, q1, [%[" stream "], #\\n*32]\n"

FUSED(neon_doubles, "2d")
FUSED(neon_singles, "4s")
SWEEP(neon_one, 1, PAIR("ldp", "at"))
SWEEP(neon_three, 3, PAIR("ldp", "second") PAIR("ldp", "third") PAIR("ldp", "at"))
SWEEP(neon_triad, 3, PAIR("ldp", "second") PAIR("ldp", "third") PAIR("stp", "at"))
/* clang-format on */

const struct kernels *best_kernels(void)
{
    static const struct kernels neon = {
        "NEON", 24 * 2 * 2, neon_doubles, neon_singles, {neon_one, neon_three, neon_triad}};
    return &neon;
}

#else

const struct kernels *best_kernels(void)
{
    return NULL;
}

#endif
