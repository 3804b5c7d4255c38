/* A stored result, with its lengths and checksums mended so that the decoder gets to see it. */
#include "core/result/file.h"
#include "tests/fuzz/fuzz.h"
#include <profmux/sdk/values.h>

#include <string.h>

enum { FACTS_LENGTH_AT = 12, BODY_LENGTH_AT = 16, HEADER_BYTES = 40 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_BUF struct buf bytes = {0};
    buf_add(&bytes, data, size);
    uint32_t facts = UINT32_MAX;
    if (size >= HEADER_BYTES)
        memcpy(&facts, data + FACTS_LENGTH_AT, sizeof facts);
    if (size >= HEADER_BYTES && facts <= size - HEADER_BYTES) {
        size_t body = size - HEADER_BYTES - facts;
        uint64_t fields[] = {body, result_checksum(bytes.data + HEADER_BYTES, facts),
                             result_checksum(bytes.data + HEADER_BYTES + facts, body)};
        memcpy(bytes.data + BODY_LENGTH_AT, fields, sizeof fields);
    }
    AUTO_RESULT pmx_result *result = result_decode(bytes.data, size);
    if (result)
        exercise(result);
    return 0;
}
