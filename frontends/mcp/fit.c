#include "frontends/mcp/fit.h"

#include "frontends/common/served_limits.h"
#include <profmux/sdk/values.h>

#include <string.h>

#define GAP " [...] "
/* A map with more members than this is a dictionary, and is cut like a list. */
#define RECORD_MEMBERS 64
#define LEAST_SHARE 32 /* any number fits */

size_t json_size(const pmx_value *value)
{
    char *json = pmx->value_print(value);
    size_t size = strlen(json);
    pmx->text_free(json);
    return size;
}

/* The bytes around a child: its key and a comma. */
static size_t overhead(const pmx_value *parent, const pmx_value *child)
{
    if (pmx->value_type(parent) != PMX_MAP)
        return 1;
    AUTO_VALUE pmx_value *key = pmx->value_new(PMX_STRING, 0, pmx->value_key(child));
    return json_size(key) + 2;
}

static pmx_value *fit_text(const char *text, size_t limit)
{
    size_t length = strlen(text);
    /* Escapes take more room than their bytes, so try smaller parts until it fits. */
    for (size_t part = (length < limit ? length : limit) / 2; part; part = part * 15 / 16) {
        size_t head = character_start(text, part), tail = character_start(text, length - part);
        AUTO_FREE char *cut = xasprintf("%.*s" GAP "%s", (int)head, text, text + tail);
        pmx_value *value = pmx->value_new(PMX_STRING, 0, cut);
        if (json_size(value) <= limit)
            return value;
        pmx->value_free(value);
    }
    return pmx->value_new(PMX_STRING, 0, "");
}

static pmx_value *fit_entries(const pmx_value *parent, size_t limit)
{
    uint32_t type = pmx->value_type(parent);
    pmx_value *kept = pmx->value_new(type, 0, NULL);
    size_t used = 2;
    PMX_EACH (child, parent) {
        const char *key = type == PMX_MAP ? pmx->value_key(child) : NULL;
        used += overhead(parent, child);
        size_t size = json_size(child);
        if (used + size > limit) {
            /* With no entry at all, a caller who pages would never get further. */
            if (!pmx->value_next(kept, NULL) && used + LEAST_SHARE <= limit)
                pmx->value_put(kept, key, fit_value(child, limit - used));
            break;
        }
        pmx_put_copy(kept, key, child);
        used += size;
    }
    return kept;
}

/* The largest size to which all members can be capped within `limit`; 0 for a dictionary. */
static size_t fair_share(const pmx_value *map, size_t limit)
{
    size_t sizes[RECORD_MEMBERS], count = 0, fixed = 2;
    if (pmx->value_type(map) != PMX_MAP || pmx_count(map) > RECORD_MEMBERS)
        return 0;
    PMX_EACH (member, map) {
        fixed += overhead(map, member);
        sizes[count++] = json_size(member);
    }
    size_t fitting = 0, too_large = limit;
    while (fitting + 1 < too_large) {
        size_t share = fitting + (too_large - fitting) / 2, total = fixed;
        for (size_t i = 0; i < count; i++)
            total += sizes[i] < share ? sizes[i] : share;
        if (total <= limit)
            fitting = share;
        else
            too_large = share;
    }
    return fitting;
}

pmx_value *fit_value(const pmx_value *value, size_t limit)
{
    uint32_t type = pmx->value_type(value);
    if ((type != PMX_STRING && type != PMX_LIST && type != PMX_MAP) || json_size(value) <= limit)
        return pmx->value_copy(value);
    if (type == PMX_STRING)
        return fit_text(pmx->value_text(value), limit);
    size_t share = fair_share(value, limit);
    if (share < LEAST_SHARE)
        return fit_entries(value, limit);
    pmx_value *record = pmx_new_map();
    PMX_EACH (member, value)
        pmx->value_put(record, pmx->value_key(member), fit_value(member, share));
    return record;
}
