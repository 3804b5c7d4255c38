/* Growing text, and growing lists of words. Both start as {0}. */
#ifndef PROFMUX_SDK_BUF_H
#define PROFMUX_SDK_BUF_H

#include <profmux/sdk/alloc.h>

struct buf {
    char *data; /* NUL-ended once anything was added */
    size_t length, capacity;
};

void buf_add(struct buf *buf, const void *bytes, size_t length);
void buf_puts(struct buf *buf, const char *text);
void buf_putc(struct buf *buf, char byte);
void buf_printf(struct buf *buf, const char *format, ...) PRINTF_LIKE(2, 3);
/* Adds `item`, after `separator` unless it is the first. */
void buf_join(struct buf *buf, const char *separator, const char *item);
void buf_drop(struct buf *buf, size_t length); /* from the front */
void buf_clear(struct buf *buf);
const char *buf_text(const struct buf *buf); /* never NULL */
char *buf_take(struct buf *buf);             /* never NULL; yours to free */
void buf_free(struct buf *buf);
#define AUTO_BUF __attribute__((cleanup(buf_free)))

struct words {
    char **items; /* NULL-ended once anything was added */
    size_t count, capacity;
};

void words_add(struct words *words, const char *word);
void words_printf(struct words *words, const char *format, ...) PRINTF_LIKE(2, 3);
/* Adds the parts of `text` between any of `separators`, trimmed, and without empty ones. */
void words_split(struct words *words, const char *text, const char *separators);
void words_sort(struct words *words);
const char *const *words_argv(const struct words *words); /* never NULL */
void words_free(struct words *words);
#define AUTO_WORDS __attribute__((cleanup(words_free)))

#endif
