/* The table of functions that Go's runtime needs, and so even a stripped program keeps, in the
 * section .gopclntab. For Go 1.18 and later. Safe on any bytes. */
#ifndef COMMON_SYMBOLS_GO_TABLE_H
#define COMMON_SYMBOLS_GO_TABLE_H

#include "plugins/common/symbols/cursor.h"

#include <libelf.h>

struct go_table {
    uint64_t count; /* of functions; 0 in a file that is not Go's */
    uint64_t text_start;
    unsigned instruction_unit;
    bool has_start_lines;
    struct table_cursor names, units, files, values, functions;
};

struct go_function {
    const char *name;
    uint64_t start, end;
    uint32_t frame_sizes, files, lines; /* where its runs of values begin */
    uint32_t unit;
    bool outermost;      /* it is where a stack begins */
    bool switches_stack; /* so its frame size does not lead to its caller */
};

void go_table_read(Elf *elf, struct go_table *table);
bool go_function_at(const struct go_table *table, uint64_t address, struct go_function *function);
/* How far the stack pointer is below where it was on entry; negative if that is unknown. */
int32_t go_frame_size(const struct go_table *table, const struct go_function *function,
                      uint64_t address);
/* The file, or NULL. */
const char *go_source_line(const struct go_table *table, const struct go_function *function,
                           uint64_t address, uint32_t *line);

#endif
