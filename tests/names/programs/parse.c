/* With check.c, a program that has two functions called step. */
#include "tests/workloads/burn.h"

void parse(void);

static VISIBLE void step(void)
{
    BURN(0.06);
}

void parse(void)
{
    step();
    NO_TAIL_CALL();
}
