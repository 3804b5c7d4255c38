/* Input schemas use only the keywords that every model's API takes. The list is in a model's
 * context on every turn, so no long run of help is given twice. */
#include "frontends/mcp/schema.h"

#include "frontends/common/calls.h"
#include "frontends/mcp/toolset.h"
#include <profmux/sdk/values.h>

/* A tool that shares this many parameters with an earlier one refers to it for their help. */
#define SHARED_RUN 7

static const char *json_type(const pmx_value *declaration)
{
    const char *type = pmx_text(declaration, "type", "string");
    if (same(type, "integer") || same(type, "number") || same(type, "boolean"))
        return type;
    return same(type, "map") ? "object" : "string";
}

static bool is_array(const pmx_value *declaration)
{
    return pmx_flag(declaration, "list") || same(pmx_text(declaration, "type", NULL), "command");
}

static const pmx_value *find_parameter(const pmx_value *operation, const char *name)
{
    return list_find(pmx_get(operation, "params"), "name", name);
}

static void put_help(pmx_value *property, const pmx_value *parameter)
{
    AUTO_BUF struct buf help = {0};
    buf_puts(&help, pmx_text(parameter, "help", ""));
    const pmx_value *usual = pmx_get(parameter, "default");
    if (pmx->value_text(usual)) {
        buf_printf(&help, " Default %s.", pmx->value_text(usual));
    } else if (pmx->value_number(usual) != 0) {
        buf_puts(&help, " Default ");
        buf_json(&help, usual);
        buf_putc(&help, '.');
    } else if (same(pmx_text(parameter, "name", NULL), "timeout_sec")) {
        buf_printf(&help, " Default %d.", DEFAULT_TIMEOUT_SEC);
    }
    pmx_put_text(property, "description", buf_text(&help));
}

static void put_parameter(pmx_value *schema, const pmx_value *parameter, bool with_help)
{
    const char *name = pmx_text(parameter, "name", "");
    pmx_value *property = pmx_map(pmx_map(schema, "properties"), name), *item = property;
    if (is_array(parameter)) {
        pmx_put_text(property, "type", "array");
        item = pmx_map(property, "items");
    }
    pmx_put_text(item, "type", json_type(parameter));
    pmx_put_copy(item, "enum", pmx_get(parameter, "choices"));
    /* A client that checks bounds would refuse what the core moves inside. */
    if (!pmx_flag(parameter, "clamp")) {
        pmx_put_copy(item, "minimum", pmx_get(parameter, "minimum"));
        pmx_put_copy(item, "maximum", pmx_get(parameter, "maximum"));
    }
    if (with_help)
        put_help(property, parameter);
    if (pmx_flag(parameter, "required"))
        pmx_put_text(pmx_list(schema, "required"), NULL, name);
}

/* A required parameter and the program always keep their own help. */
static bool explains(const pmx_value *operation, const pmx_value *parameter)
{
    if (pmx_flag(parameter, "required") || same(pmx_text(parameter, "type", NULL), "command"))
        return false;
    const pmx_value *twin = find_parameter(operation, pmx_text(parameter, "name", ""));
    return same(pmx_text(twin, "help", NULL), pmx_text(parameter, "help", NULL));
}

/* Adds to `explained` the names of the parameters whose help earlier tools give, and to `sources`
 * the names of those tools. */
static void find_shared_help(size_t index, pmx_value *explained, struct buf *sources)
{
    const pmx_value *parameters = pmx_get(tool_at(index), "params");
    for (size_t earlier = 0; earlier < index && pmx_count(parameters) >= SHARED_RUN; earlier++) {
        AUTO_VALUE pmx_value *shared = pmx_new_map();
        PMX_EACH (parameter, parameters) {
            const char *name = pmx_text(parameter, "name", "");
            if (!pmx_get(explained, name) && explains(tool_at(earlier), parameter))
                pmx_put_flag(shared, name, true);
        }
        if (pmx_count(shared) >= SHARED_RUN) {
            put_all(explained, shared);
            buf_join(sources, " and ", tool_prefix());
            buf_puts(sources, pmx_text(tool_at(earlier), "name", ""));
        }
    }
}

static void put_input(pmx_value *schema, const pmx_value *operation, const pmx_value *explained)
{
    pmx_put_text(schema, "type", "object");
    pmx_value *properties = pmx_map(schema, "properties");
    const pmx_value *parameters = pmx_get(operation, "params");
    PMX_EACH (parameter, parameters)
        put_parameter(schema, parameter, !pmx_get(explained, pmx_text(parameter, "name", "")));
    if (tool_paging(operation)) {
        pmx_value *offset = pmx_map(properties, "offset");
        pmx_put_text(offset, "type", "integer");
        pmx_put_text(offset, "description", "Entries to skip, after a cut reply.");
    }
}

/* Allowing null in every field would cost too much of the list's room, so a null list, map or
 * boolean is left out of the reply instead. */
static bool keeps_null(const pmx_value *field)
{
    return !is_array(field) && !same(json_type(field), "object") &&
           !same(json_type(field), "boolean");
}

void conform_reply(const pmx_value *operation, pmx_value *reply)
{
    const pmx_value *fields = pmx_get(operation, "fields");
    PMX_EACH (field, fields) {
        const char *name = pmx_text(field, "name", "");
        if (!keeps_null(field) && pmx->value_type(pmx_get(reply, name)) == PMX_NULL)
            pmx->value_put(reply, name, NULL);
    }
}

/* Any field may be absent, and a reply may have more. */
static void put_output(pmx_value *schema, const pmx_value *operation)
{
    pmx_put_text(schema, "type", "object");
    pmx_value *properties = pmx_map(schema, "properties");
    const pmx_value *fields = pmx_get(operation, "fields");
    PMX_EACH (field, fields) {
        const char *type = is_array(field) ? "array" : json_type(field);
        pmx_value *property =
            pmx->value_put(properties, pmx_text(field, "name", ""), pmx_new_map());
        if (keeps_null(field))
            put_words(pmx_list(property, "type"), (const char *[]){type, "null", NULL});
        else
            pmx_put_text(property, "type", type);
    }
}

static void put_annotations(pmx_value *hints, const pmx_value *operation)
{
    /* A program of the caller's choice can do anything, and `output` replaces a file. */
    bool launches = list_find(pmx_get(operation, "params"), "type", "command");
    bool destroys = pmx_flag(operation, "destructive") || find_parameter(operation, "output");
    bool acts = pmx_flag(operation, "writes") || pmx_flag(operation, "measures") || launches;
    pmx_put_flag(hints, "readOnlyHint", !acts && !find_parameter(operation, "cancel"));
    pmx_put_flag(hints, "destructiveHint", destroys || launches);
    pmx_put_flag(hints, "idempotentHint", !acts);
    pmx_put_flag(hints, "openWorldHint", launches);
}

void define_tool(pmx_value *tool, size_t index)
{
    const pmx_value *operation = tool_at(index);
    AUTO_VALUE pmx_value *explained = pmx_new_map();
    AUTO_BUF struct buf sources = {0};
    find_shared_help(index, explained, &sources);

    AUTO_BUF struct buf description = {0};
    buf_printf(&description, "%s. %s", pmx_text(operation, "summary", "An operation"),
               pmx_text(operation, "description", ""));
    if (sources.length)
        buf_printf(&description, " Other parameters are as in %s.", sources.data);

    put_printf(tool, "name", "%s%s", tool_prefix(), pmx_text(operation, "name", ""));
    pmx_put_text(tool, "description", trim(description.data));
    put_input(pmx_map(tool, "inputSchema"), operation, explained);
    put_output(pmx_map(tool, "outputSchema"), operation);
    put_annotations(pmx_map(tool, "annotations"), operation);
}
