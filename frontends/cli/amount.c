#include "frontends/cli/amount.h"

#include "frontends/cli/terminal.h"
#include "plugins/common/amount.h"

#include <stdio.h>
#include <string.h>

#define MICRO "\u00b5"

static struct amount amount_of(const struct buf *buf)
{
    struct amount result;
    const char *text = buf_text(buf), *micro = out.unicode ? NULL : strstr(text, MICRO);
    if (micro)
        snprintf(result.text, sizeof result.text, "%.*su%s", (int)(micro - text), text,
                 micro + strlen(MICRO));
    else
        snprintf(result.text, sizeof result.text, "%s", text);
    return result;
}

struct amount amount(double value, const char *unit)
{
    AUTO_BUF struct buf buf = {0};
    bool may_be_an_id = !unit && isfinite(value) && value == floor(value);
    if (may_be_an_id)
        buf_number(&buf, value);
    else
        buf_amount(&buf, value, unit);
    return amount_of(&buf);
}

struct amount amount_at(const pmx_value *map, const char *key, const char *unit)
{
    return amount(pmx_number(map, key, NAN), unit);
}

struct amount change_at(const pmx_value *map, const char *key)
{
    AUTO_BUF struct buf buf = {0};
    buf_change(&buf, pmx_number(map, key, NAN));
    return amount_of(&buf);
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
