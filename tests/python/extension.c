/* C code for Python to call through ctypes, and that calls back. */
static volatile unsigned sink;

void c_left(unsigned rounds)
{
    for (unsigned i = 0; i < rounds; i++)
        sink = sink * 69069 + 1;
}

void c_right(unsigned rounds)
{
    for (unsigned i = 0; i < rounds; i++)
        sink = sink * 69069 + 3;
}

void c_relay(void (*callback)(void))
{
    callback();
    sink++; /* so that the call is no jump */
}
