#include "plugins/native/python/memory.h"

#include <profmux/sdk/alloc.h>

#include <limits.h>
#include <string.h>
#include <sys/uio.h>

struct piece {
    struct piece_key {
        uint64_t address, size;
    } key;
    bool fetched, used; /* in this round */
    unsigned char bytes[MAX_PIECE_BYTES];
};

void memory_init(struct memory *memory)
{
    *memory = (struct memory){.pieces = RECORDS(struct piece, sizeof(struct piece_key))};
}

void memory_free(struct memory *memory)
{
    records_free(&memory->pieces);
}

bool read_process(uint32_t tid, uint64_t address, void *out, size_t size)
{
    struct iovec here = {out, size}, there = {(void *)(uintptr_t)address, size};
    return process_vm_readv((pid_t)tid, &here, 1, &there, 1, 0) == (ssize_t)size;
}

/* The kernel stops at the first piece that is no longer mapped; the rest are read when needed. */
static void fetch_all(struct memory *memory)
{
    struct iovec here[IOV_MAX], there[IOV_MAX];
    uint32_t count = memory->pieces.count < IOV_MAX ? memory->pieces.count : IOV_MAX;
    if (!count)
        return;
    for (uint32_t i = 0; i < count; i++) {
        struct piece *piece = records_at(&memory->pieces, i + 1);
        here[i] = (struct iovec){piece->bytes, piece->key.size};
        there[i] = (struct iovec){(void *)(uintptr_t)piece->key.address, piece->key.size};
    }
    ssize_t left = process_vm_readv((pid_t)memory->tid, here, count, there, count, 0);
    for (uint32_t i = 0; i < count && left >= (ssize_t)here[i].iov_len; i++) {
        ((struct piece *)records_at(&memory->pieces, i + 1))->fetched = true;
        left -= (ssize_t)here[i].iov_len;
    }
}

void memory_begin_round(struct memory *memory, uint32_t tid, bool same_process)
{
    struct records last = memory->pieces;
    memory_init(memory);
    memory->tid = tid;
    for (uint32_t id = 1; same_process && id <= last.count; id++) {
        const struct piece *piece = records_at(&last, id);
        if (piece->used)
            records_append(&memory->pieces, &piece->key);
    }
    records_free(&last);
    fetch_all(memory);
}

bool memory_read(struct memory *memory, uint64_t address, void *out, size_t size)
{
    if (!address)
        return false;
    if (size > MAX_PIECE_BYTES)
        return read_process(memory->tid, address, out, size);
    uint32_t id = records_intern(&memory->pieces, &(struct piece_key){address, size});
    struct piece *piece = records_at(&memory->pieces, id);
    if (!piece->fetched && !read_process(memory->tid, address, piece->bytes, size))
        return false;
    piece->fetched = piece->used = true;
    memcpy(out, piece->bytes, size);
    return true;
}

uint64_t memory_word(struct memory *memory, uint64_t address)
{
    uint64_t word;
    return memory_read(memory, address, &word, sizeof word) ? word : 0;
}

uint64_t word_at(const unsigned char *bytes, size_t offset)
{
    uint64_t word;
    memcpy(&word, bytes + offset, sizeof word);
    return word;
}

int32_t int_at(const unsigned char *bytes, size_t offset)
{
    int32_t number;
    memcpy(&number, bytes + offset, sizeof number);
    return number;
}
