// Overloads and lambdas. With -DEXTRA, a lambda in another function comes first.
#include "tests/workloads/burn.h"

namespace shapes
{
VISIBLE void area(int)
{
    BURN(0.03);
}

VISIBLE void area(double)
{
    BURN(0.04);
}

VISIBLE void draw(int)
{
    BURN(0.03);
}
} // namespace shapes

#ifdef EXTRA
VISIBLE void extra()
{
    []() __attribute__((noinline))
    {
        BURN(0);
    }
    ();
}
#endif

int main()
{
    shapes::area(1);
    shapes::area(1.0);
    shapes::draw(1);
    []() __attribute__((noinline))
    {
        BURN(0.03);
    }
    ();
    []() __attribute__((noinline))
    {
        BURN(0.04);
    }
    ();
}
