/* OpenMP regions. With -DEXTRA, an idle one comes first. */
#include "tests/workloads/burn.h"

#ifdef EXTRA
VISIBLE void extra(void)
{
#pragma omp parallel num_threads(1)
    BURN(0);
}
#endif

VISIBLE void assemble(void)
{
#pragma omp parallel num_threads(1)
    BURN(0.03);
}

VISIBLE void solve(void)
{
#pragma omp parallel num_threads(1)
    BURN(0.04);
#pragma omp parallel num_threads(1)
    BURN(0.05);
}

int main(void)
{
    assemble();
    solve();
    return 0;
}
