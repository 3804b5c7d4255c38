/* Exports what marks an interpreter, with a version that does not exist. */
#include <time.h>

const unsigned long Py_Version = 0x036300f0;
char _PyRuntime[4096];
static volatile unsigned sink;

__attribute__((noinline)) void _PyEval_EvalFrameDefault(void)
{
    for (unsigned i = 0; i < 1000000; i++)
        sink++;
}

int main(void)
{
    while (clock() < CLOCKS_PER_SEC / 10)
        _PyEval_EvalFrameDefault();
}
