/* Feeds any bytes to the reader of the tracer's records, and on through the rules and tables. */
#include "plugins/opencl/read.h"
#include "tests/fuzz/fuzz.h"
#include <profmux/sdk/alloc.h>

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    size_t count = size / sizeof(union record);
    if (!count)
        return 0;
    AUTO_FREE union record *records = xmalloc(count * sizeof *records);
    memcpy(records, data, count * sizeof *records);
    memcpy(records->header.magic, TRACE_MAGIC, sizeof records->header.magic);

    pmx_result *result = result_new(NULL);
    AUTO_ACTIVITY struct activity *activity = activity_new();
    AUTO_RULES struct rules *rules = rules_new();
    read_records(records, count, activity, rules, result);
    rules_write(rules, result, activity_write(activity, result));
    if (result_check_use(result))
        abort();
    result_free(result);
    return 0;
}
