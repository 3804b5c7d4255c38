/* Spends its time in a function that is inlined. */
#include "tests/workloads/burn.h"

static inline __attribute__((always_inline)) void stir(void)
{
    BURN(0.1); /* the hot line */
}

static VISIBLE void grind(void)
{
    stir();
}

int main(void)
{
    grind();
    return 0;
}
