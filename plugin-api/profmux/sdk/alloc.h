/* Memory. Running out ends the process with EXIT_NO_MEMORY; in a worker that fails one request. */
#ifndef PROFMUX_SDK_ALLOC_H
#define PROFMUX_SDK_ALLOC_H

#include <stdarg.h>
#include <stdlib.h>

#define EXIT_NO_MEMORY 71
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define PRINTF_LIKE(string, first) __attribute__((format(printf, string, first)))

_Noreturn void out_of_memory(void);
__attribute__((returns_nonnull)) void *xmalloc(size_t size);
__attribute__((returns_nonnull)) void *xcalloc(size_t count, size_t size);
__attribute__((returns_nonnull)) void *xrealloc(void *memory, size_t count, size_t size);
__attribute__((returns_nonnull)) char *xstrdup(const char *text);
__attribute__((returns_nonnull)) char *xstrndup(const char *text, size_t length);
__attribute__((returns_nonnull)) char *xasprintf(const char *format, ...) PRINTF_LIKE(1, 2);
__attribute__((returns_nonnull)) char *xvasprintf(const char *format, va_list args)
    PRINTF_LIKE(1, 0);

/* Makes room for `needed` items in an array that has room for `*capacity`. New room is not set. */
__attribute__((returns_nonnull)) void *grow(void *items, size_t *capacity, size_t needed,
                                            size_t item_size);
#define GROW(items, capacity, needed) ((items) = grow(items, &(capacity), needed, sizeof *(items)))

/* `AUTO_FREE char *text = ...` is freed when it goes out of scope. */
void free_indirect(void *pointer);
#define AUTO_FREE __attribute__((cleanup(free_indirect)))

#endif
