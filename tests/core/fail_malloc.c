/* Preloaded: in each process, the allocations after the first ALLOCATIONS fail. */
#include <errno.h>
#include <stdlib.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);

static int exhausted(void)
{
    static long made;
    const char *allowed = getenv("ALLOCATIONS");
    if (!allowed || made++ < atol(allowed))
        return 0;
    errno = ENOMEM;
    return 1;
}

void *malloc(size_t size)
{
    return exhausted() ? NULL : __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
    return exhausted() ? NULL : __libc_calloc(count, size);
}

void *realloc(void *memory, size_t size)
{
    return exhausted() ? NULL : __libc_realloc(memory, size);
}
