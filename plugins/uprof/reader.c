#include "plugins/uprof/reader.h"

#include <profmux/sdk/number.h>

#include <math.h>
#include <string.h>

#define MAX_FIELDS 2000

char *row_key(const struct csv_file *csv)
{
    const char *cell = csv_cell(csv, 0);
    cell += strspn(cell, ". "); /* dots show nesting */
    size_t length = strlen(cell);
    while (length && strchr(": ", cell[length - 1]))
        length--;
    return xstrndup(cell, length);
}

char *row_value(const struct csv_file *csv)
{
    struct buf value = {0};
    for (size_t i = 1; i < csv->count; i++)
        buf_join(&value, ", ", csv_cell(csv, i));
    return buf_take(&value);
}

bool count_field(struct reader *reader)
{
    if (++reader->field_count == MAX_FIELDS + 1)
        add_line(reader->facts, "warnings",
                 "Only the first %d key and value rows are kept; see `profmux raw`.", MAX_FIELDS);
    return reader->field_count <= MAX_FIELDS;
}

void keep_field(struct reader *reader, const char *key, const char *value)
{
    if (same(key, SYNTHETIC_KEY))
        pmx_put_text(reader->facts, "mode", "mock");
    if (*key && *value && count_field(reader))
        pmx_put_text(reader->fields, key, value);
}

void keep_row_as_field(struct reader *reader)
{
    AUTO_FREE char *key = row_key(&reader->csv);
    AUTO_FREE char *value = row_value(&reader->csv);
    keep_field(reader, key, value);
}

const char *field(const struct reader *reader, const char *key)
{
    return pmx_text(reader->fields, key, "");
}

double leading_number(struct reader *reader, const char *text, const char **unit)
{
    /* A spreadsheet leaves "1.000 milliseconds" as it is, since that is text to it. */
    struct number number;
    double value = NAN;
    if (!read_number(text, text[strcspn(text, ".,")] == ',' ? ',' : '.', &number))
        return NAN;
    if (unit)
        *unit = number.rest;
    if (*number.rest)
        return number.value;
    csv_text_number(&reader->csv, text, &value, NULL);
    return value;
}

double field_number(struct reader *reader, const char *key)
{
    return leading_number(reader, field(reader, key), NULL);
}

size_t decimals_of(const char *number)
{
    const char *mark = strpbrk(number, ".,");
    return mark ? strlen(mark + 1) : 0;
}

void warn_cut_short(struct reader *reader, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    AUTO_FREE char *sign = xvasprintf(format, args);
    va_end(args);
    add_line(reader->facts, "warnings", "The file seems cut short: %s. Copy or export it again.",
             sign);
}
