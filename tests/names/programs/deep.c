/* Usage: deep buffer | deep DEPTH. Either way, main is further up than a sample copies. */
#include "tests/workloads/burn.h"

#include <stdlib.h>

static VISIBLE void leaf(void)
{
    BURN(0.1);
}

static VISIBLE int with_buffer(void)
{
    volatile char buffer[100 << 10];
    buffer[0] = 0;
    leaf();
    return buffer[0];
}

static VISIBLE int descend(long depth) // NOLINT(misc-no-recursion)
{
    volatile char buffer[1 << 10];
    buffer[0] = 0;
    if (depth)
        descend(depth - 1);
    else
        leaf();
    return buffer[0];
}

static VISIBLE void phase(long depth)
{
    if (depth)
        descend(depth);
    else
        with_buffer();
    NO_TAIL_CALL();
}

int main(int count, char **words)
{
    phase(strtol(words[count - 1], NULL, 10));
    return 0;
}
