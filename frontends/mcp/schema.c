/* Schemas use only the keywords that every model's API takes. The list of tools is in a model's
 * context on every turn, so it has only what everyday calls need. */
#include "frontends/mcp/schema.h"

#include "frontends/common/calls.h"
#include "frontends/common/declarations.h"
#include "frontends/common/marked_names.h"
#include "frontends/mcp/toolset.h"

enum detail { LISTED, COMPLETE };

static const char *json_type(const pmx_value *declaration)
{
    const char *type = pmx_text(declaration, "type", "string");
    if (same(type, "integer") || same(type, "number") || same(type, "boolean"))
        return type;
    return same(type, "map") ? "object" : "string";
}

static bool is_array(const pmx_value *declaration)
{
    return pmx_flag(declaration, "list") || has_type(declaration, "command");
}

static void put_help(pmx_value *property, const pmx_value *operation, const pmx_value *parameter)
{
    AUTO_BUF struct buf help = {0};
    add_respelled(&help, pmx_text(parameter, "help", ""), operation, spell_as_tool);
    const pmx_value *usual =
        pmx_get(pmx_get(operation, "tool_defaults"), pmx_text(parameter, "name", ""));
    if (!usual)
        usual = pmx_get(parameter, "default");
    if (pmx->value_text(usual)) {
        buf_printf(&help, " Default %s.", pmx->value_text(usual));
    } else if (pmx->value_number(usual) != 0) {
        buf_puts(&help, " Default ");
        buf_json(&help, usual);
        buf_putc(&help, '.');
    } else if (parameter == find_parameter(operation, "timeout_sec")) {
        buf_printf(&help, " Default %d.", DEFAULT_TIMEOUT_SEC);
    }
    pmx_put_text(property, "description", buf_text(&help));
}

static void put_parameter(pmx_value *schema, const pmx_value *operation, const pmx_value *parameter,
                          enum detail detail)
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
    if (detail == COMPLETE && !pmx_flag(parameter, "clamp"))
        value_pick(item, parameter, KEYS("minimum", "maximum"));
    put_help(property, operation, parameter);
    if (pmx_flag(parameter, "required"))
        pmx_put_text(pmx_list(schema, "required"), NULL, name);
}

/* An operation may add parameters of shared groups, which would be too many in every tool. */
static bool is_listed(const pmx_value *operation, const pmx_value *parameter)
{
    return is_everyday(operation, parameter) || pmx_flag(parameter, "for_agents") ||
           list_has(pmx_get(operation, "for_agents"), pmx_text(parameter, "name", ""));
}

static void put_input(pmx_value *schema, const pmx_value *operation, enum detail detail)
{
    pmx_put_text(schema, "type", "object");
    pmx_value *properties = pmx_map(schema, "properties");
    PMX_EACH (parameter, pmx_get(operation, "params"))
        if (!pmx_flag(parameter, "refused") &&
            (detail == COMPLETE || is_listed(operation, parameter)))
            put_parameter(schema, operation, parameter, detail);
    if (tool_adds_offset(operation)) {
        pmx_value *offset = pmx_map(properties, "offset");
        pmx_put_text(offset, "type", "integer");
        pmx_put_text(offset, "description", "Entries to skip, after a cut reply.");
    }
}

/* A plain value may be null, and the portable way to say so takes too much of the list's room. So
 * the output schema has only lists and maps, which are left out of a reply when null. */
static bool is_never_null(const pmx_value *field)
{
    return is_array(field) || has_type(field, "map");
}

void conform_reply(const pmx_value *operation, pmx_value *reply)
{
    PMX_EACH (field, pmx_get(operation, "fields")) {
        const char *name = pmx_text(field, "name", "");
        if (is_never_null(field) && pmx->value_type(pmx_get(reply, name)) == PMX_NULL)
            pmx->value_put(reply, name, NULL);
    }
}

static void put_output(pmx_value *schema, const pmx_value *operation)
{
    pmx_put_text(schema, "type", "object");
    pmx_value *properties = pmx_map(schema, "properties");
    PMX_EACH (field, pmx_get(operation, "fields"))
        if (is_never_null(field))
            pmx_put_text(pmx_map(properties, pmx_text(field, "name", "")), "type",
                         is_array(field) ? "array" : json_type(field));
    /* Without this default, a client that makes a class of the schema drops the other fields. */
    pmx_put_flag(schema, "additionalProperties", true);
}

static void put_annotations(pmx_value *hints, const pmx_value *operation)
{
    const pmx_value *parameters = pmx_get(operation, "params");
    /* A program of the caller's choice can do anything, and an output replaces a file. */
    bool launches = list_find(parameters, "type", "command");
    bool replaces = list_find(parameters, "role", "output") || find_parameter(operation, "output");
    bool acts = pmx_flag(operation, "writes") || pmx_flag(operation, "measures") || launches;
    pmx_put_flag(hints, "readOnlyHint", !acts && !pmx_get(operation, "writes_with"));
    pmx_put_flag(hints, "destructiveHint",
                 pmx_flag(operation, "destructive") || replaces || launches);
    pmx_put_flag(hints, "idempotentHint", !acts);
    pmx_put_flag(hints, "openWorldHint", launches);
}

static void put_name(pmx_value *map, const char *key, const pmx_value *operation)
{
    put_printf(map, key, "%s%s", tool_prefix(), pmx_text(operation, "name", ""));
}

void define_tool(pmx_value *tool, const pmx_value *operation)
{
    AUTO_BUF struct buf description = {0};
    buf_printf(&description, "%s. ", pmx_text(operation, "summary", "An operation"));
    add_respelled(&description, pmx_text(operation, "description", ""), operation, spell_as_tool);

    put_name(tool, "name", operation);
    pmx_put_text(tool, "description", trim(description.data));
    put_input(pmx_map(tool, "inputSchema"), operation, describing_tool() ? LISTED : COMPLETE);
    put_output(pmx_map(tool, "outputSchema"), operation);
    put_annotations(pmx_map(tool, "annotations"), operation);
}

/* Such as "object[] {function, value}: What it means." */
static void put_field(pmx_value *fields, const pmx_value *field)
{
    AUTO_BUF struct buf members = {0};
    PMX_EACH (member, pmx_get(field, "fields"))
        buf_join(&members, ", ", pmx_text(member, "name", ""));
    AUTO_BUF struct buf text = {0};
    buf_printf(&text, "%s%s", json_type(field), is_array(field) ? "[]" : "");
    if (members.length)
        buf_printf(&text, " {%s}", members.data);
    if (pmx_text(field, "help", NULL))
        buf_printf(&text, ": %s", pmx_text(field, "help", ""));
    pmx_put_text(fields, pmx_text(field, "name", ""), text.data);
}

void describe_tool(pmx_value *reply, const pmx_value *operation)
{
    put_name(reply, "tool", operation);
    put_input(pmx_map(reply, "parameters"), operation, COMPLETE);
    pmx_value *fields = pmx_map(reply, "fields");
    PMX_EACH (field, pmx_get(operation, "fields"))
        put_field(fields, field);
}
