#include "plugins/native/python/line_table.h"

#include <stdbool.h>

#define INSTRUCTION_BYTES 2
#define NO_LINE_310 (-128)
#define ENTRY_START 0x80

/* The kinds of entry since 3.11. Those below ONE_LINE_0 stay on the line. */
enum { ONE_LINE_0 = 10, ONE_LINE_2 = 12, NO_COLUMNS = 13, LONG_FORM = 14 };

/* Pairs of steps, in bytecode and in lines, that lead to the start of each line. */
static int64_t line_in_39(const struct line_table *table, int64_t offset)
{
    int64_t line = table->first_line, start = 0;
    for (size_t i = 0; i + 1 < table->size; i += 2) {
        start += table->bytes[i];
        if (start > offset)
            break;
        line += (signed char)table->bytes[i + 1];
    }
    return line;
}

/* Pairs of a length of bytecode and the step to its line. */
static int64_t line_in_310(const struct line_table *table, int64_t offset)
{
    int64_t line = table->first_line, end = 0;
    for (size_t i = 0; i + 1 < table->size; i += 2) {
        signed char step = (signed char)table->bytes[i + 1];
        line += step == NO_LINE_310 ? 0 : step;
        end += table->bytes[i];
        if (end > offset)
            return line;
    }
    return 0;
}

/* Six bits to a byte, low ones first; the lowest of all is the sign. */
static int64_t signed_varint(const struct line_table *table, size_t at)
{
    int64_t value = 0;
    bool more = true;
    for (unsigned shift = 0; more && at < table->size && shift < 36; shift += 6, at++) {
        value |= (int64_t)(table->bytes[at] & 0x3f) << shift;
        more = table->bytes[at] & 0x40;
    }
    return value & 1 ? -(value >> 1) : value >> 1;
}

/* Entries of varying length. The first byte of each has its kind and its number of instructions. */
static int64_t line_since_311(const struct line_table *table, int64_t offset)
{
    int64_t line = table->first_line, end = 0;
    for (size_t i = 0; i < table->size; i++) {
        if (!(table->bytes[i] & ENTRY_START))
            continue;
        int kind = (table->bytes[i] >> 3) & 0xf;
        if (kind >= ONE_LINE_0 && kind <= ONE_LINE_2)
            line += kind - ONE_LINE_0;
        else if (kind == NO_COLUMNS || kind == LONG_FORM)
            line += signed_varint(table, i + 1);
        end += (int64_t)((table->bytes[i] & 7) + 1) * INSTRUCTION_BYTES;
        if (end > offset)
            return line;
    }
    return 0;
}

uint32_t line_at(const struct line_table *table, int64_t offset)
{
    int64_t line;
    if (offset < 0) /* the function has not begun */
        line = table->first_line;
    else if (table->minor == 9)
        line = line_in_39(table, offset);
    else if (table->minor == 10)
        line = line_in_310(table, offset);
    else
        line = line_since_311(table, offset);
    return line > 0 && line <= INT32_MAX ? (uint32_t)line : 0;
}
