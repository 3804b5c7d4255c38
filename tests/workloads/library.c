/* A shared library with one exported function, between two hidden ones that do its work 3:1. */
#include "burn.h"

void library_entry(double seconds);

static VISIBLE void hidden_major(double seconds)
{
    BURN(seconds * 0.75);
}

static VISIBLE void hidden_minor(double seconds);

void library_entry(double seconds)
{
    hidden_major(seconds);
    hidden_minor(seconds);
    NO_TAIL_CALL();
}

static VISIBLE void hidden_minor(double seconds)
{
    BURN(seconds * 0.25);
}
