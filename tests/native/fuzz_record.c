/* Sample records. The first byte chooses the optional fields. */
#include "plugins/native/sampling/record.h"
#include <profmux/sdk/intern.h>

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    if (!size)
        return 0;
    uint64_t fields = RECORD_BASE_FIELDS | (*bytes & 1 ? PERF_SAMPLE_PERIOD : 0) |
                      (*bytes & 2 ? PERF_SAMPLE_CALLCHAIN : 0) |
                      (*bytes & 4 ? PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER : 0);
    struct record record;
    record_counter(bytes + 1, size - 1);
    if (record_decode(bytes + 1, size - 1, fields, &record) == RECORD_IGNORED)
        return 0;
    /* Whatever it points to must be there to read. */
    hash_bytes(record.sample.chain, record.sample.chain_length * sizeof(uint64_t), 0);
    hash_bytes(record.sample.snapshot.stack, record.sample.snapshot.stack_size, 0);
    const char *text = record.name ? record.name : record.region.path;
    if (text && strlen(text) >= size)
        abort();
    return 0;
}
