#include "plugins/export/page_data/json.h"

#include "plugins/export/escape.h"

#include <math.h>

void add_number(struct buf *out, double number)
{
    if (!isfinite(number)) /* JSON has no infinity, but a browser reads this number as one */
        buf_puts(out, number > 0 ? "1e999" : "null");
    else if (number == floor(number) && fabs(number) < 0x1p53)
        buf_printf(out, "%lld", (long long)number);
    else
        buf_printf(out, "%.9g", number);
}

void add_member(struct buf *out, const char *before, const char *text)
{
    buf_puts(out, before);
    buf_json_text(out, text);
}

static double read_integer(const void *field)
{
    return *(const uint32_t *)field;
}

static double read_double(const void *field)
{
    return *(const double *)field;
}

static void add_list(struct job *job, const char *key, const char *first, size_t stride,
                     size_t count, double (*read)(const void *field))
{
    size_t zeros = 0;
    while (zeros < count && read(first + zeros * stride) == 0)
        zeros++;
    buf_printf(&job->out, ",\n\"%s\":[", key);
    for (size_t i = 0; zeros < count && i < count && spill(job); i++) {
        if (i)
            buf_putc(&job->out, ',');
        add_number(&job->out, read(first + i * stride));
    }
    buf_putc(&job->out, ']');
}

void add_integers(struct job *job, const char *key, const uint32_t *first, size_t stride,
                  size_t count)
{
    add_list(job, key, (const char *)first, stride, count, read_integer);
}

void add_doubles(struct job *job, const char *key, const double *first, size_t stride, size_t count)
{
    add_list(job, key, (const char *)first, stride, count, read_double);
}
