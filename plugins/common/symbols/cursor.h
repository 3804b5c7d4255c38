/* Reads little-endian numbers from a table in a file. Past its end it reads zeros, and says so. */
#ifndef COMMON_SYMBOLS_CURSOR_H
#define COMMON_SYMBOLS_CURSOR_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct table_cursor {
    const unsigned char *at;
    size_t left;
    bool overrun;
};

/* The bytes that it steps over; NULL if there are not so many. */
static inline const unsigned char *cursor_skip(struct table_cursor *cursor, uint64_t count)
{
    const unsigned char *start = cursor->at;
    cursor->overrun |= count > cursor->left || !start;
    if (cursor->overrun)
        return NULL;
    cursor->at += count;
    cursor->left -= count;
    return start;
}

static inline struct table_cursor cursor_after(struct table_cursor cursor, uint64_t count)
{
    cursor_skip(&cursor, count);
    return cursor;
}

static inline uint64_t cursor_number(struct table_cursor *cursor, size_t size)
{
    uint64_t number = 0;
    const unsigned char *bytes = cursor_skip(cursor, size);
    if (bytes)
        memcpy(&number, bytes, size);
    return number;
}

/* An unsigned LEB128 number, which Go calls a varint. */
static inline uint64_t cursor_leb128(struct table_cursor *cursor)
{
    uint64_t number = 0, byte = 0x80;
    for (unsigned shift = 0; shift < 64 && (byte & 0x80); shift += 7) {
        byte = cursor_number(cursor, 1);
        number |= (byte & 0x7f) << shift;
    }
    return number;
}

static inline const char *cursor_text(struct table_cursor *cursor) /* or NULL */
{
    size_t length = cursor->at ? strnlen((const char *)cursor->at, cursor->left) : 0;
    return (const char *)cursor_skip(cursor, length + 1);
}

#endif
