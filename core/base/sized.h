/* Structs cross the ABI with their size first: each side sees the part that both know. */
#ifndef CORE_BASE_SIZED_H
#define CORE_BASE_SIZED_H

#include <stdint.h>
#include <string.h>

static inline size_t sized_common(const void *theirs, size_t ours)
{
    uint32_t size = *(const uint32_t *)theirs;
    return size < ours ? size : ours;
}

static inline void sized_read(void *ours, size_t size, const void *theirs)
{
    memset(ours, 0, size);
    memcpy(ours, theirs, sized_common(theirs, size));
}

static inline void sized_write(void *theirs, const void *ours, size_t size)
{
    uint32_t their_size = *(uint32_t *)theirs;
    memcpy(theirs, ours, sized_common(theirs, size));
    *(uint32_t *)theirs = their_size;
}

#endif
