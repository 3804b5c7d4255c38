/* Three functions that retire a known number of AArch64 instructions. Prints those as JSON. */
#include <stdio.h>

#define INSTRUCTIONS_PER_TURN 4

#define DEFINE_LOOP(name, turns)                                                                   \
    __attribute__((noinline)) static long name(void)                                               \
    {                                                                                              \
        long left = (turns), sum = 0;                                                              \
        __asm__ volatile("1: add %1, %1, %0; eor %1, %1, %0; subs %0, %0, 1; b.ne 1b"              \
                         : "+r"(left), "+r"(sum)                                                   \
                         :                                                                         \
                         : "cc");                                                                  \
        return (long)(turns)*INSTRUCTIONS_PER_TURN;                                                \
    }
DEFINE_LOOP(large, 125000000)
DEFINE_LOOP(medium, 75000000)
DEFINE_LOOP(small, 50000000)

int main(void)
{
    long in_large = large(), in_medium = medium(), in_small = small();
    printf("{\"large\": %ld, \"medium\": %ld, \"small\": %ld}\n", in_large, in_medium, in_small);
    return 0;
}
