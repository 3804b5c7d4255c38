/* See parse.c. With -DSTEP=NAME, its step has another name. */
#include "tests/workloads/burn.h"

#ifndef STEP
#define STEP step
#endif

void parse(void);

static VISIBLE void STEP(void)
{
    BURN(0.04);
}

int main(int count, char **words)
{
    (void)words;
    parse();
    if (count == 1)
        STEP();
    return 0;
}
