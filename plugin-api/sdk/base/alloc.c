#include <profmux/sdk/alloc.h>

#include <stdio.h>
#include <string.h>
#include <unistd.h>

void out_of_memory(void)
{
    fputs("profmux: out of memory: free some, or raise the limit (ulimit -v)\n", stderr);
    _exit(EXIT_NO_MEMORY);
}

static void *checked(void *memory)
{
    if (!memory)
        out_of_memory();
    return memory;
}

/* Asked for no bytes, the C library may give NULL, which would look like a failure. */
static size_t at_least_one(size_t number)
{
    return number ? number : 1;
}

void *xmalloc(size_t size)
{
    return checked(malloc(at_least_one(size)));
}

void *xcalloc(size_t count, size_t size)
{
    return checked(calloc(at_least_one(count), at_least_one(size)));
}

void *xrealloc(void *memory, size_t count, size_t size)
{
    return checked(reallocarray(memory, at_least_one(count), at_least_one(size)));
}

char *xstrdup(const char *text)
{
    return checked(strdup(text));
}

char *xstrndup(const char *text, size_t length)
{
    return checked(strndup(text, length));
}

char *xvasprintf(const char *format, va_list args)
{
    char *text;
    if (vasprintf(&text, format, args) < 0)
        out_of_memory();
    return text;
}

char *xasprintf(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = xvasprintf(format, args);
    va_end(args);
    return text;
}

void *grow(void *items, size_t *capacity, size_t needed, size_t item_size)
{
    if (items && needed <= *capacity)
        return items;
    size_t larger = *capacity + *capacity / 2 + 8;
    *capacity = larger > needed ? larger : needed;
    return xrealloc(items, *capacity, item_size);
}

void free_indirect(void *pointer)
{
    free(*(void **)pointer);
}
