/* The profile and the tables in a result's file. docs/architecture.md gives the layout. */
#ifndef CORE_RESULT_BODY_H
#define CORE_RESULT_BODY_H

#include "core/result/result.h"
#include <profmux/sdk/buf.h>

#define CHECKSUM_BLOCK_BYTES 65536

/* The body passes through in blocks, so that it is never in memory twice. */
struct sink {
    int fd; /* -1: only measure it */
    bool failed;
    uint64_t length, checksum;
    struct buf block;
};

void body_encode(const pmx_result *result, struct sink *out); /* after slices_sort() */
/* Fills an empty result from a body of any format so far. False if it is inconsistent. */
bool body_decode(const char *bytes, size_t length, uint32_t format, pmx_result *result);

#endif
