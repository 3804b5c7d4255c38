/* Copies of the code objects that frames run. */
#ifndef NATIVE_PYTHON_CODE_H
#define NATIVE_PYTHON_CODE_H

#include "plugins/native/python/layout.h"
#include "plugins/native/python/line_table.h"
#include "plugins/native/python/memory.h"
#include <profmux/sdk/buf.h>

/* Lasts, unchanged, until codes_free(). */
struct code {
    const char *name, *file;
    bool qualified; /* the name has its class in it, as it does since 3.11 */
    struct line_table lines;
};

struct codes {
    struct records known;
    struct strings texts;
    struct buf text;
};

void codes_init(struct codes *codes);
void codes_free(struct codes *codes);
/* NULL unless there is a live code object at that address. */
const struct code *codes_read(struct codes *codes, struct memory *memory,
                              const struct layout *layout, uint64_t address);

#endif
