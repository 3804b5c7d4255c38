#include "frontends/mcp/call_paths.h"

#include "frontends/mcp/fit.h"
#include <profmux/sdk/values.h>

#define MOST_NAMES 12
#define MOST_OWN_NAMES 9 /* which leaves room for the innermost frames, whoever's they are */
#define NAME_BYTES 72

struct frame {
    bool own, kept;
};

static void choose_frames(struct frame *frames, size_t count)
{
    size_t kept = 0;
    for (size_t i = count; i-- && kept < MOST_OWN_NAMES;) {
        frames[i].kept = frames[i].own;
        kept += frames[i].own;
    }
    for (size_t i = count; i-- && kept < MOST_NAMES;) {
        kept += !frames[i].kept;
        frames[i].kept = true;
    }
}

static void shorten_path(pmx_value *record, const char *key, const char *own_key)
{
    const pmx_value *path = pmx_get(record, key);
    size_t count = pmx_count(path);
    if (!count)
        return;
    AUTO_FREE struct frame *frames = xcalloc(count, sizeof *frames);
    PMX_EACH (position, pmx_get(record, own_key)) {
        double at = pmx->value_number(position);
        if (at >= 0 && at < (double)count)
            frames[(size_t)at].own = true;
    }
    choose_frames(frames, count);

    pmx_value *names = pmx_new_list();
    AUTO_VALUE pmx_value *own_positions = pmx_new_list();
    const struct frame *frame = frames;
    PMX_EACH (name, path) {
        if (frame->kept && frame->own)
            pmx_put_number(own_positions, NULL, (double)pmx_count(names));
        if (frame->kept)
            pmx->value_put(names, NULL, fit_value(name, NAME_BYTES));
        else if (frame == frames || frame[-1].kept)
            pmx_put_text(names, NULL, "[...]");
        frame++;
    }
    pmx->value_put(record, key, names);
    if (pmx_get(record, own_key))
        pmx_put_copy(record, own_key, own_positions);
}

void shorten_call_paths(pmx_value *records, const pmx_value *fields)
{
    if (pmx->value_type(records) == PMX_LIST) {
        PMX_EACH (record, records)
            shorten_call_paths(record, fields);
        return;
    }
    PMX_EACH (field, fields)
        if (pmx_text(field, "call_path", NULL))
            shorten_path(records, pmx_text(field, "name", ""), pmx_text(field, "call_path", ""));
}
