#include "frontends/common/marked_names.h"

#include <string.h>

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789_"

/* `marked` is the text between two marks. */
static char *spell_marked(char *marked, const pmx_value *operation, speller *spell)
{
    char *end = marked + strspn(marked, NAME_CHARACTERS);
    if (end == marked || (*end && *end != '='))
        return NULL;
    const char *value = *end ? end + 1 : NULL;
    *end = '\0';
    return spell(operation, marked, value);
}

/* Later lines of a message quote what a tool or a program printed, and are left alone. */
void add_respelled(struct buf *buf, const char *text, const pmx_value *operation, speller *spell)
{
    const char *line_end = strchrnul(text, '\n');
    for (;;) {
        const char *open = strchr(text, '`'), *close = open ? strchr(open + 1, '`') : NULL;
        if (!close || close > line_end)
            break;
        AUTO_FREE char *marked = xstrndup(open + 1, (size_t)(close - open - 1));
        AUTO_FREE char *spelled = spell_marked(marked, operation, spell);
        buf_add(buf, text, (size_t)((spelled ? open : close + 1) - text));
        buf_puts(buf, spelled ? spelled : "");
        text = close + 1;
    }
    buf_puts(buf, text);
}

static bool holds_messages(const char *key)
{
    for (const char *const *name = KEYS("message", "hint", "notes", "warnings", "reason", "policy");
         *name; name++)
        if (same(key, *name))
            return true;
    return false;
}

/* A copy of a text, or of a list of them. */
static pmx_value *respelled(const pmx_value *value, const pmx_value *operation, speller *spell)
{
    if (pmx->value_type(value) == PMX_LIST) {
        pmx_value *list = pmx_new_list();
        PMX_EACH (item, value)
            pmx->value_put(list, NULL, respelled(item, operation, spell));
        return list;
    }
    if (!pmx->value_text(value))
        return pmx->value_copy(value);
    AUTO_BUF struct buf text = {0};
    add_respelled(&text, pmx->value_text(value), operation, spell);
    return pmx->value_new(PMX_STRING, 0, buf_text(&text));
}

void respell_messages(pmx_value *value, const pmx_value *operation, speller *spell)
{
    if (pmx->value_type(value) != PMX_MAP)
        return;
    AUTO_VALUE pmx_value *changed = pmx_new_map();
    PMX_EACH (member, value) {
        const char *key = pmx->value_key(member);
        if (holds_messages(key))
            pmx->value_put(changed, key, respelled(member, operation, spell));
        else
            respell_messages(member, operation, spell);
    }
    put_all(value, changed);
}
