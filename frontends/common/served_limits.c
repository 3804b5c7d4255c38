#include "frontends/common/served_limits.h"

#include <profmux/sdk/values.h>

#include <string.h>

void put_defaults(pmx_value *params, const pmx_value *defaults)
{
    PMX_EACH (usual, defaults)
        if (pmx->value_type(pmx_get(params, pmx->value_key(usual))) == PMX_NULL)
            pmx_put_copy(params, pmx->value_key(usual), usual);
}

void limit_params(const pmx_value *operation, pmx_value *params)
{
    put_defaults(params, pmx_get(operation, "served_defaults"));
    PMX_EACH (limit, pmx_get(operation, "served_limits")) {
        const char *name = pmx->value_key(limit);
        if (pmx_number(params, name, 0) > pmx->value_number(limit))
            pmx_put_copy(params, name, limit);
    }
}

size_t character_start(const char *text, size_t offset)
{
    while (offset && ((unsigned char)text[offset] & 0xc0) == 0x80)
        offset--;
    return offset;
}

void limit_reply(const pmx_value *operation, pmx_value *reply)
{
    PMX_EACH (limit, pmx_get(operation, "served_limits")) {
        const char *name = pmx->value_key(limit), *text = pmx_text(reply, name, "");
        size_t length = strlen(text), most = (size_t)pmx->value_number(limit);
        if (length <= most)
            continue;
        size_t tail_bytes = most * 2 / 9; /* a report says most at its start */
        size_t head_end = character_start(text, most - tail_bytes);
        size_t tail_start = character_start(text, length - tail_bytes);
        put_printf(reply, name, "%.*s\n[%zu bytes left out]\n%s", (int)head_end, text,
                   tail_start - head_end, text + tail_start);
        pmx_put_flag(reply, "truncated", true);
    }
}
