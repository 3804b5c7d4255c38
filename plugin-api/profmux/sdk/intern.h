/* Hash sets that number their members from 1, in the order of arrival. */
#ifndef PROFMUX_SDK_INTERN_H
#define PROFMUX_SDK_INTERN_H

#include <stddef.h>
#include <stdint.h>

/* Stored results hold this hash as their checksum, so it must never change. */
uint64_t hash_bytes(const void *bytes, size_t length, uint64_t seed);

struct hash_index {
    uint32_t *slots;
    size_t size;
    uint32_t indexed; /* members up to this id are in `slots`; the rest join on the next look-up */
};

/* Records of one type, whose first `key_size` bytes (without padding) are the key. */
struct records {
    size_t item_size, key_size;
    void *items;
    uint32_t count;
    size_t capacity;
    struct hash_index index;
};
#define RECORDS(type, key_bytes)                                                                   \
    ((struct records){.item_size = sizeof(type), .key_size = (key_bytes)})

uint32_t records_intern(struct records *records, const void *key); /* a new one is zero past it */
uint32_t records_find(struct records *records, const void *key);   /* 0 if it is not there */
uint32_t records_append(struct records *records, const void *key); /* without a look-up */
/* After you have moved or changed records in `items`: keeps the first `count`, with new ids. */
void records_rearranged(struct records *records, uint32_t count);
void records_free(struct records *records);

/* Valid until the next record is added. */
static inline void *records_at(const struct records *records, uint32_t id)
{
    return (char *)records->items + (size_t)(id - 1) * records->item_size;
}

/* Starts as {0}. The empty string and NULL are id 0. Texts stay in place until strings_free(). */
struct strings {
    const char **items;
    uint32_t count;
    size_t capacity;
    struct hash_index index;
    struct string_block *blocks;
};

uint32_t strings_intern(struct strings *strings, const char *text);
uint32_t strings_find(struct strings *strings, const char *text);
uint32_t strings_append(struct strings *strings,
                        const char *text); /* known to be new: no look-up */
void strings_free(struct strings *strings);

static inline const char *strings_at(const struct strings *strings, uint32_t id)
{
    return id ? strings->items[id - 1] : "";
}

#endif
