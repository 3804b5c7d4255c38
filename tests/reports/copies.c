/* Spends its time in the C library, called from one line. */
#include <string.h>

static char block[1 << 20];

__attribute__((noinline)) int search(int byte)
{
    return memchr(block, byte, sizeof block) != NULL; /* the caller */
}

int main(void)
{
    int found = 0;
    for (int i = 0; i < 8000; i++)
        found += search(1 + i % 100);
    return found;
}
