/* Two functions with the same code, which a linker can fold. Only one is called. */
#include <stdlib.h>

#define SPIN(turns)                                                                                \
    for (long turn = 0; turn < (turns); turn++)                                                    \
    __asm__ volatile("")

__attribute__((noinline)) void audit(long turns)
{
    SPIN(turns);
}

__attribute__((noinline)) void hash_rows(long turns)
{
    SPIN(turns);
}

int main(int count, char **words)
{
    if (count > 2)
        audit(1);
    hash_rows(strtol(words[1], NULL, 10));
    return 0;
}
