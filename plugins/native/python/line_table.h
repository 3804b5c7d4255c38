/* Decodes the table of a code object that gives each instruction its line. Safe on any bytes. */
#ifndef NATIVE_PYTHON_LINE_TABLE_H
#define NATIVE_PYTHON_LINE_TABLE_H

#include <stddef.h>
#include <stdint.h>

struct line_table {
    uint32_t minor; /* of Python: 3.9, 3.10 and the later ones have a format each */
    uint32_t first_line;
    unsigned char *bytes;
    size_t size;
};

/* The line of the instruction that begins `offset` bytes into the bytecode. One that the compiler
 * made up has the line before it. 0 if the table ends sooner. */
uint32_t line_at(const struct line_table *table, int64_t offset);

#endif
