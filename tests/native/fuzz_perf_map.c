/* Perf map files. */
#include "plugins/native/naming/perf_map.h"
#include <profmux/sdk/alloc.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static const uint64_t addresses[] = {0, 1, 2, 9, 0x10, 0x1000, 0x7f0000001000, UINT64_MAX};
    struct places places = {0};
    perf_map_add((const char *)bytes, size, addresses, COUNT_OF(addresses), &places);
    if (places.count != COUNT_OF(addresses))
        abort();
    for (size_t i = 0; i < places.count; i++)
        if (!*places.items[i].function)
            abort();
    places_free(&places);
    return 0;
}
