#include "plugins/common/amount.h"

#include <profmux/sdk/text.h>

#include <math.h>
#include <stdio.h>

static struct scaled_unit largest_within(const struct scaled_unit *units, size_t count,
                                         double amount)
{
    while (count > 1 && units[count - 1].size > fabs(amount))
        count--;
    return units[count - 1];
}

struct scaled_unit scale_unit(const char *unit, double amount)
{
    static const struct scaled_unit times[] = {{"ns", 1e-9}, {"µs", 1e-6}, {"ms", 1e-3}, {"s", 1}};
    static const struct scaled_unit sizes[] = {
        {"B", 1}, {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30}, {"TiB", 0x1p40}};
    if (same(unit, "seconds"))
        return largest_within(times, COUNT_OF(times), amount == 0 ? 1 : amount);
    if (same(unit, "bytes"))
        return largest_within(sizes, COUNT_OF(sizes), amount);
    if (same(unit, "percent"))
        return (struct scaled_unit){"%", 1};
    return (struct scaled_unit){!unit || same(unit, "count") ? "" : unit, 1};
}

static void add_with_commas(struct buf *out, double number)
{
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%.0f", fabs(number));
    if (number < 0)
        buf_putc(out, '-');
    for (int i = 0; i < length; i++) {
        if (i && (length - i) % 3 == 0)
            buf_putc(out, ',');
        buf_putc(out, digits[i]);
    }
}

void buf_amount(struct buf *out, double amount, const char *unit)
{
    if (!isfinite(amount))
        return;
    struct scaled_unit scaled = scale_unit(unit, amount);
    amount /= scaled.size;
    if (same(scaled.symbol, "%"))
        buf_printf(out, "%.1f", amount);
    else if (fabs(amount) >= 1000 && fabs(amount) < 1e18)
        add_with_commas(out, amount);
    else
        buf_printf(out, "%.4g", amount);
    if (*scaled.symbol)
        buf_printf(out, "%s%s", same(scaled.symbol, "%") ? "" : " ", scaled.symbol);
}

void buf_change(struct buf *out, double percent)
{
    if (isfinite(percent))
        buf_printf(out, "%+.1f%%", percent);
    else if (percent > 0)
        buf_puts(out, "+\u221e");
}
