#include <profmux/sdk/buf.h>

#include <profmux/sdk/text.h>

#include <stdio.h>
#include <string.h>

void buf_add(struct buf *buf, const void *bytes, size_t length)
{
    GROW(buf->data, buf->capacity, buf->length + length + 1);
    if (length)
        memcpy(buf->data + buf->length, bytes, length);
    buf->length += length;
    buf->data[buf->length] = '\0';
}

void buf_puts(struct buf *buf, const char *text)
{
    buf_add(buf, text, strlen(text));
}

void buf_putc(struct buf *buf, char byte)
{
    buf_add(buf, &byte, 1);
}

void buf_printf(struct buf *buf, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    AUTO_FREE char *text = xvasprintf(format, args);
    va_end(args);
    buf_puts(buf, text);
}

void buf_join(struct buf *buf, const char *separator, const char *item)
{
    if (buf->length)
        buf_puts(buf, separator);
    buf_puts(buf, item);
}

void buf_drop(struct buf *buf, size_t length)
{
    if (!length)
        return;
    buf->length -= length;
    memmove(buf->data, buf->data + length, buf->length + 1);
}

void buf_clear(struct buf *buf)
{
    buf_drop(buf, buf->length);
}

const char *buf_text(const struct buf *buf)
{
    return buf->data ? buf->data : "";
}

char *buf_take(struct buf *buf)
{
    char *text = buf->data ? buf->data : xstrdup("");
    *buf = (struct buf){0};
    return text;
}

void buf_free(struct buf *buf)
{
    free(buf->data);
    *buf = (struct buf){0};
}

static void words_push(struct words *words, char *word)
{
    GROW(words->items, words->capacity, words->count + 2);
    words->items[words->count++] = word;
    words->items[words->count] = NULL;
}

void words_add(struct words *words, const char *word)
{
    words_push(words, xstrdup(word));
}

void words_printf(struct words *words, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    words_push(words, xvasprintf(format, args));
    va_end(args);
}

void words_split(struct words *words, const char *text, const char *separators)
{
    AUTO_FREE char *copy = xstrdup(text);
    for (char *rest = copy; rest;) {
        const char *part = trim(strsep(&rest, separators));
        if (*part)
            words_add(words, part);
    }
}

static int compare_words(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void words_sort(struct words *words)
{
    if (words->count)
        qsort(words->items, words->count, sizeof *words->items, compare_words);
}

const char *const *words_argv(const struct words *words)
{
    static const char *const none[] = {NULL};
    return words->items ? (const char *const *)words->items : none;
}

void words_free(struct words *words)
{
    for (size_t i = 0; i < words->count; i++)
        free(words->items[i]);
    free(words->items);
    *words = (struct words){0};
}
