/* Reads small pieces of another process's memory, in rounds.
 *
 * One sample's stack is much like the last, so a round begins by fetching all that the previous
 * round asked for, in one system call. No byte outlives its round. */
#ifndef NATIVE_PYTHON_MEMORY_H
#define NATIVE_PYTHON_MEMORY_H

#include <profmux/sdk/intern.h>

#include <stdbool.h>

#define MAX_PIECE_BYTES 256

struct memory {
    uint32_t tid; /* any live thread of the process */
    struct records pieces;
};

void memory_init(struct memory *memory);
void memory_free(struct memory *memory);
void memory_begin_round(struct memory *memory, uint32_t tid, bool same_process);
bool memory_read(struct memory *memory, uint64_t address, void *out, size_t size);
uint64_t memory_word(struct memory *memory, uint64_t address); /* 0 if it cannot be read */

/* Outside any round. Sets errno if it fails. */
bool read_process(uint32_t tid, uint64_t address, void *out, size_t size);

uint64_t word_at(const unsigned char *bytes, size_t offset);
int32_t int_at(const unsigned char *bytes, size_t offset);

#endif
