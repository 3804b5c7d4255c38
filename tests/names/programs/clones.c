/* Functions with the symbols that a compiler gives to its copies and parts, and to other
 * languages' procedures. */
#include "tests/workloads/burn.h"

#define SYMBOL(function, symbol)                                                                   \
    static VISIBLE void function(void) __asm__(symbol);                                            \
    static void function(void)

SYMBOL(split_off, "solve.part.0")
{
    BURN(0.03);
}

SYMBOL(copy, "solve.constprop.3.isra.0")
{
    BURN(0.03);
}

SYMBOL(nested, "inner.7")
{
    BURN(0.03);
}

static VISIBLE void solve(void)
{
    split_off();
    NO_TAIL_CALL();
}

int main(void)
{
    solve();
    copy();
    nested();
    return 0;
}
