#include <profmux/sdk/intern.h>

#include <profmux/sdk/alloc.h>

#include <stdbool.h>
#include <string.h>

#define STRING_BLOCK_BYTES 32768

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
    return hash ^ (hash >> 32);
}

uint64_t hash_bytes(const void *bytes, size_t length, uint64_t seed)
{
    const unsigned char *at = bytes;
    uint64_t hash = mix(seed, length);
    uint64_t word;
    for (; length >= sizeof word; length -= sizeof word, at += sizeof word) {
        memcpy(&word, at, sizeof word);
        hash = mix(hash, word);
    }
    word = 0;
    if (length)
        memcpy(&word, at, length);
    return mix(mix(hash, word), 0);
}

struct key {
    const void *bytes;
    size_t length;
};

/* Records and strings differ only in where a member's key is, and in how two keys compare. */
struct members {
    const void *set;
    uint32_t count;
    struct key (*key_of)(const void *set, uint32_t id);
};

static size_t home_slot(const struct hash_index *index, struct key key)
{
    /* The seed differs between runs, so that no file can be made of keys that all collide. */
    return hash_bytes(key.bytes, key.length, (uintptr_t)index->slots) & (index->size - 1);
}

static inline void index_catch_up(struct hash_index *index, struct members members)
{
    if (((size_t)members.count + 1) * 2 > index->size) {
        size_t size = index->size ? index->size : 16;
        while (((size_t)members.count + 1) * 2 > size)
            size *= 2;
        free(index->slots);
        *index = (struct hash_index){xcalloc(size, sizeof *index->slots), size, 0};
    }
    while (index->indexed < members.count) {
        size_t slot = home_slot(index, members.key_of(members.set, ++index->indexed));
        while (index->slots[slot])
            slot = (slot + 1) & (index->size - 1);
        index->slots[slot] = index->indexed;
    }
}

static inline uint32_t index_find(struct hash_index *index, struct members members, struct key key)
{
    index_catch_up(index, members);
    for (size_t slot = home_slot(index, key);; slot = (slot + 1) & (index->size - 1)) {
        uint32_t id = index->slots[slot];
        if (!id)
            return 0;
        struct key other = members.key_of(members.set, id);
        if (other.length == key.length && !memcmp(other.bytes, key.bytes, key.length))
            return id;
    }
}

static uint32_t next_id(uint32_t *count)
{
    if (*count == UINT32_MAX - 1)
        out_of_memory();
    return ++*count;
}

static struct key record_key(const void *set, uint32_t id)
{
    const struct records *records = set;
    return (struct key){records_at(records, id), records->key_size};
}

uint32_t records_find(struct records *records, const void *key)
{
    return index_find(&records->index, (struct members){records, records->count, record_key},
                      (struct key){key, records->key_size});
}

uint32_t records_append(struct records *records, const void *key)
{
    uint32_t id = next_id(&records->count);
    records->items = grow(records->items, &records->capacity, id, records->item_size);
    memset(records_at(records, id), 0, records->item_size);
    memcpy(records_at(records, id), key, records->key_size);
    return id;
}

uint32_t records_intern(struct records *records, const void *key)
{
    uint32_t id = records_find(records, key);
    return id ? id : records_append(records, key);
}

void records_rearranged(struct records *records, uint32_t count)
{
    free(records->index.slots);
    records->index = (struct hash_index){0};
    records->count = count;
}

void records_free(struct records *records)
{
    free(records->items);
    free(records->index.slots);
    *records = (struct records){.item_size = records->item_size, .key_size = records->key_size};
}

struct string_block {
    struct string_block *next;
    size_t used, size;
    char text[];
};

static struct key string_key(const void *set, uint32_t id)
{
    const char *text = strings_at(set, id);
    return (struct key){text, strlen(text)};
}

uint32_t strings_find(struct strings *strings, const char *text)
{
    if (!text || !*text)
        return 0;
    return index_find(&strings->index, (struct members){strings, strings->count, string_key},
                      (struct key){text, strlen(text)});
}

uint32_t strings_append(struct strings *strings, const char *text)
{
    size_t size = strlen(text) + 1;
    struct string_block *block = strings->blocks;
    if (!block || block->size - block->used < size) {
        size_t room = size > STRING_BLOCK_BYTES ? size : STRING_BLOCK_BYTES;
        block = xmalloc(sizeof *block + room);
        *block = (struct string_block){.next = strings->blocks, .size = room};
        strings->blocks = block;
    }
    uint32_t id = next_id(&strings->count);
    GROW(strings->items, strings->capacity, id);
    strings->items[id - 1] = memcpy(block->text + block->used, text, size);
    block->used += size;
    return id;
}

uint32_t strings_intern(struct strings *strings, const char *text)
{
    uint32_t id = strings_find(strings, text);
    return id || !text || !*text ? id : strings_append(strings, text);
}

void strings_free(struct strings *strings)
{
    while (strings->blocks) {
        struct string_block *next = strings->blocks->next;
        free(strings->blocks);
        strings->blocks = next;
    }
    free(strings->items);
    free(strings->index.slots);
    *strings = (struct strings){0};
}
