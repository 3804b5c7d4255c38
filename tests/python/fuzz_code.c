/* What names a Python frame: the table of lines from a process's memory, and the source file. */
#include "plugins/native/python/line_table.h"
#include "plugins/native/python/scopes.h"
#include <profmux/sdk/alloc.h>

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static const int64_t offsets[] = {-2, 0, 2, 100, INT64_MAX};
    struct line_table table = {.first_line = 7, .bytes = (unsigned char *)bytes, .size = size};
    for (table.minor = 9; table.minor <= 11; table.minor++)
        for (size_t i = 0; i < COUNT_OF(offsets); i++)
            if (line_at(&table, offsets[i]) > INT32_MAX)
                abort();

    AUTO_FREE char *source = xstrndup((const char *)bytes, size);
    struct scopes scopes = {0};
    scopes_scan(&scopes, source);
    for (uint32_t line = 0; line <= scopes.count + 1; line++) {
        const char *prefix = scopes_prefix(&scopes, "<lambda>", line);
        if (*prefix && prefix[strlen(prefix) - 1] != '.')
            abort();
    }
    scopes_free(&scopes);
    return 0;
}
