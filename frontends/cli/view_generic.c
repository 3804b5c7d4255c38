/* A view of any reply, from its shape alone. */
#include "frontends/cli/view.h"

#include <string.h>

#define INDENT 2
#define LONGEST_CELL 40
/* Digits are grouped only where the number cannot be one to copy, such as a process id. */
#define BEYOND_ANY_PID 1e7

static bool is_map(const pmx_value *value)
{
    return pmx->value_type(value) == PMX_MAP;
}

static bool is_records(const pmx_value *value)
{
    PMX_EACH (item, value)
        if (!is_map(item))
            return false;
    return pmx->value_type(value) == PMX_LIST;
}

static void add_children(struct buf *buf, const pmx_value *parent)
{
    const char *separator = "";
    PMX_EACH (child, parent) {
        bool nested = pmx->value_next(child, NULL) != NULL;
        buf_puts(buf, separator);
        if (is_map(parent))
            buf_printf(buf, "%s=", pmx->value_key(child));
        buf_puts(buf, nested ? "(" : "");
        add_inline(buf, child);
        buf_puts(buf, nested ? ")" : "");
        separator = ", ";
    }
}

void add_inline(struct buf *buf, const pmx_value *value)
{
    switch (pmx->value_type(value)) {
    case PMX_BOOL:
        buf_puts(buf, pmx->value_number(value) != 0 ? "yes" : "no");
        break;
    case PMX_NUMBER:
        buf_puts(buf, amount(pmx->value_number(value), NULL).text);
        break;
    case PMX_STRING:
        buf_puts(buf, pmx->value_text(value));
        break;
    default:
        add_children(buf, value);
    }
}

static void add_with_unit(struct buf *buf, const pmx_value *value, const char *unit)
{
    if (!unit && fabs(pmx->value_number(value)) >= BEYOND_ANY_PID)
        unit = "count";
    if (pmx->value_type(value) == PMX_NUMBER)
        buf_puts(buf, amount(pmx->value_number(value), unit).text);
    else
        add_inline(buf, value);
}

/* A map from each key of any record to its column's flags. The longest text, unless it leads the
 * row, goes last, where it can take several lines. */
static pmx_value *columns_of(const pmx_value *records)
{
    pmx_value *columns = pmx_new_map();
    const char *prose = NULL;
    size_t longest = LONGEST_CELL, count = 0;
    PMX_EACH (record, records) {
        PMX_EACH (member, record) {
            const char *key = pmx->value_key(member), *text = pmx->value_text(member);
            unsigned flags = pmx->value_type(member) == PMX_NUMBER ? RIGHT : CUT | WRAP;
            if (!pmx_get(columns, key) && pmx->value_type(member) != PMX_NULL)
                pmx_put_number(columns, key, flags | (++count > 2 ? OPTIONAL : 0));
            if (text && strlen(text) > longest && member != pmx->value_next(record, NULL)) {
                longest = strlen(text);
                prose = key;
            }
        }
    }
    if (prose) {
        pmx->value_put(columns, prose, NULL);
        pmx_put_number(columns, prose, WRAP);
    }
    return columns;
}

/* `units` maps a key to its unit. */
void print_records(const pmx_value *records, const pmx_value *units, size_t indent)
{
    AUTO_VALUE pmx_value *columns = columns_of(records);
    struct table table = {.indent = indent};
    PMX_EACH (key, columns)
        table_column(&table, pmx->value_key(key), (unsigned)pmx->value_number(key));
    PMX_EACH (record, records) {
        PMX_EACH (key, columns) {
            const char *name = pmx->value_key(key);
            AUTO_BUF struct buf text = {0};
            add_with_unit(&text, pmx_get(record, name), pmx_text(units, name, unit_of_name(name)));
            table_cell(&table, PLAIN, text.data);
        }
    }
    table_print(&table);
}

static void print_nested(const pmx_value *value, size_t indent)
{
    if (is_map(value))
        print_members(value, indent);
    else
        print_records(value, NULL, indent);
}

/* Plain members first, as pairs; then each map and list of maps under its name. */
void print_members(const pmx_value *map, size_t indent)
{
    struct table pairs = {.indent = indent};
    PMX_EACH (member, map) {
        if (is_map(member) || is_records(member))
            continue;
        AUTO_BUF struct buf text = {0};
        add_with_unit(&text, member, unit_of_name(pmx->value_key(member)));
        table_pair(&pairs, pmx->value_key(member), text.data);
    }
    table_print(&pairs);
    PMX_EACH (member, map) {
        if ((!is_map(member) && !is_records(member)) || !pmx->value_next(member, NULL))
            continue;
        if (!indent)
            stream_gap(&out);
        put_spaces(&out, indent);
        put_wrapped(&out, BOLD, indent, pmx->value_key(member));
        print_nested(member, indent + INDENT);
    }
}

void print_section(const char *title, const pmx_value *value)
{
    if (!pmx->value_next(value, NULL))
        return;
    print_title(title);
    print_nested(value, INDENT);
}

void view_generic(const pmx_value *params, const pmx_value *reply)
{
    (void)params;
    AUTO_VALUE pmx_value *body = pmx->value_copy(reply);
    pmx->value_put(body, "notes", NULL);
    pmx->value_put(body, "warnings", NULL);
    print_members(body, 0);
}
