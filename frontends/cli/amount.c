#include "frontends/cli/amount.h"

#include <stdio.h>
#include <string.h>

#define LARGEST_PLAIN 1e15
#define SMALLEST_PLAIN 1e-4

/* Whole numbers in full; others with about four significant digits. */
static void add_digits(struct buf *buf, double value)
{
    double size = fabs(value);
    if (size >= LARGEST_PLAIN || (size > 0 && size < SMALLEST_PLAIN))
        buf_printf(buf, "%.3e", value);
    else if (size >= 1000)
        buf_printf(buf, "%.0f", value);
    else
        buf_printf(buf, "%.4g", value + 0.0);
}

static void add_grouped(struct buf *buf, double value)
{
    AUTO_BUF struct buf digits = {0};
    add_digits(&digits, fabs(value));
    bool whole = !strchr(digits.data, '.');
    if (value < 0)
        buf_putc(buf, '-');
    for (size_t i = 0; i < digits.length; i++) {
        if (whole && i && (digits.length - i) % 3 == 0)
            buf_putc(buf, ',');
        buf_putc(buf, digits.data[i]);
    }
}

static void add_seconds(struct buf *buf, double value)
{
    double size = fabs(value);
    if (size == 0)
        buf_puts(buf, "0 s");
    else if (size >= LARGEST_PLAIN)
        buf_printf(buf, "%.3e s", value);
    else if (size >= 0.99995)
        buf_printf(buf, "%.*f s", size < 100 ? 3 : 1, value);
    else if (size >= 0.99995e-3)
        buf_printf(buf, "%.*f ms", size < 0.01 ? 2 : 1, value * 1e3);
    else if (size >= 0.99995e-6)
        buf_printf(buf, "%.1f us", value * 1e6);
    else
        buf_printf(buf, "%.3g ns", value * 1e9);
}

static void add_bytes(struct buf *buf, double value)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB"};
    size_t unit = 0;
    for (; fabs(value) >= 1024 && unit + 1 < COUNT_OF(units); unit++)
        value /= 1024;
    add_digits(buf, value);
    buf_printf(buf, " %s", units[unit]);
}

struct amount amount(double value, const char *unit)
{
    struct amount result = {""};
    if (isnan(value))
        return result;
    AUTO_BUF struct buf buf = {0};
    if (same(unit, "seconds")) {
        add_seconds(&buf, value);
    } else if (same(unit, "bytes")) {
        add_bytes(&buf, value);
    } else if (same(unit, "percent")) {
        buf_printf(&buf, fabs(value) < LARGEST_PLAIN ? "%.1f%%" : "%.3e%%", value);
    } else if (same(unit, "count")) {
        add_grouped(&buf, value);
    } else {
        add_digits(&buf, value);
        if (unit && *unit)
            buf_printf(&buf, " %s", unit);
    }
    snprintf(result.text, sizeof result.text, "%s", buf.data);
    return result;
}

struct amount amount_at(const pmx_value *map, const char *key, const char *unit)
{
    return amount(pmx_number(map, key, NAN), unit);
}

struct amount change_at(const pmx_value *map, const char *key)
{
    struct amount result = {""};
    double percent = pmx_number(map, key, NAN);
    if (!isnan(percent))
        snprintf(result.text, sizeof result.text,
                 fabs(percent) < LARGEST_PLAIN ? "%+.1f%%" : "%+.3e%%", percent);
    return result;
}

const char *unit_of_name(const char *name)
{
    if (ends_with(name, "_time") || ends_with(name, "_time.inclusive") ||
        (ends_with(name, "_sec") && !ends_with(name, "_per_sec")))
        return "seconds";
    if (ends_with(name, "_bytes"))
        return "bytes";
    return same(name, "occupancy") ? "percent" : NULL;
}
