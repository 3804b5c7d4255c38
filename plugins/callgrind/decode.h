/* What one execution of a machine instruction computes and moves. */
#ifndef CALLGRIND_DECODE_H
#define CALLGRIND_DECODE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct work {
    unsigned flops; /* one for each lane, and two for a fused multiply-add */
    bool single;    /* they are in single precision, or less */
    unsigned bytes; /* loaded and stored */
};

struct decoder;

/* For a machine as ELF numbers it (EM_X86_64, EM_AARCH64); NULL for any other. */
struct decoder *decoder_new(unsigned machine);
void decoder_free(struct decoder *decoder);
/* False if the bytes do not start with an instruction that Capstone knows. */
bool decode(struct decoder *decoder, const uint8_t *bytes, size_t length, struct work *work);

#endif
