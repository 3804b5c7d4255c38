#include "frontends/mcp/toolset.h"

#include "frontends/common/declarations.h"

#include <string.h>

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
#define LONGEST_PREFIX 32
/* The strictest clients cut at 10 KiB. Others take 50,000 characters, and a reply is sent twice: as
 * structured content and as text. */
#define USUAL_REPLY_BYTES 10000
#define SIZED_REPLY_BYTES 22000

static const char describe_json[] = {
#include "frontends/mcp/describe.json.inc"
};

/* The server's, and the same for all its clients. */
static struct {
    const pmx_value *settings, *describe;
    const pmx_value **operations;
    size_t count, capacity;
} toolset;

/* Of two with one name the first stays, so a plugin's `describe` beats this frontend's. */
static void offer(const pmx_value *operation)
{
    if (!is_usable(operation) || tool_of_operation(pmx_text(operation, "name", "")))
        return;
    GROW(toolset.operations, toolset.capacity, toolset.count + 1);
    toolset.operations[toolset.count++] = operation;
}

static void offer_set(bool all)
{
    PMX_EACH (operation, pmx->describe(NULL))
        if (all || pmx_flag(operation, "tool"))
            offer(operation);
    offer(toolset.describe);
}

static const pmx_value *find_operation(const char *name)
{
    const pmx_value *operation = pmx->describe(name);
    return !operation && same(name, "describe") ? toolset.describe : operation;
}

static int fail_unknown(const char *name)
{
    AUTO_BUF struct buf names = {0};
    const pmx_value *all = pmx->describe(NULL);
    PMX_EACH (operation, all)
        buf_join(&names, ", ", pmx_text(operation, "name", ""));
    AUTO_FREE char *hint = xasprintf("Choose from default, all, describe, %s.", buf_text(&names));
    return pmx->fail(PMX_INVALID_ARGUMENT, hint, "tools in [frontend.mcp]: no operation '%s'",
                     name);
}

static int offer_named(const char *name)
{
    if (same(name, "default") || same(name, "all")) {
        offer_set(same(name, "all"));
        return PMX_OK;
    }
    const pmx_value *operation = find_operation(name);
    if (!operation && starts_with(name, tool_prefix()))
        operation = find_operation(name + strlen(tool_prefix()));
    if (!operation)
        return fail_unknown(name);
    offer(operation);
    return PMX_OK;
}

int toolset_configure(const pmx_value *settings)
{
    toolset.settings = settings;
    toolset.describe = pmx->value_parse(describe_json, strlen(describe_json));
    const char *prefix = tool_prefix();
    if (strlen(prefix) > LONGEST_PREFIX || prefix[strspn(prefix, NAME_LETTERS)])
        return pmx->fail(PMX_INVALID_ARGUMENT, "Use at most 32 letters, digits, '_' and '-'.",
                         "tool_prefix in [frontend.mcp]: clients refuse names like '%scheck'",
                         prefix);
    const pmx_value *names = pmx_get(settings, "tools");
    if (!pmx_count(names))
        offer_set(false);
    PMX_EACH (name, names)
        if (offer_named(pmx->value_text(name)))
            return pmx->status();
    return PMX_OK;
}

const char *tool_prefix(void)
{
    const char *prefix = pmx_text(toolset.settings, "tool_prefix", "");
    return same(prefix, "none") ? "" : prefix;
}

const pmx_value *tool_at(size_t index)
{
    return index < toolset.count ? toolset.operations[index] : NULL;
}

const pmx_value *tool_of_operation(const char *name)
{
    for (size_t i = 0; i < toolset.count; i++)
        if (same(pmx_text(toolset.operations[i], "name", NULL), name))
            return toolset.operations[i];
    return NULL;
}

const pmx_value *tool_named(const char *name)
{
    return starts_with(name, tool_prefix()) ? tool_of_operation(name + strlen(tool_prefix()))
                                            : NULL;
}

const pmx_value *describing_tool(void)
{
    return tool_of_operation("describe") == toolset.describe ? toolset.describe : NULL;
}

bool tool_adds_offset(const pmx_value *operation)
{
    return pmx_get(operation, "pages") && !find_parameter(operation, "offset");
}

size_t reply_limit(bool sized)
{
    return (size_t)pmx_number(toolset.settings, "max_reply_bytes",
                              sized ? SIZED_REPLY_BYTES : USUAL_REPLY_BYTES);
}

char *spell_as_tool(const pmx_value *operation, const char *name, const char *value)
{
    if (value || find_parameter(operation, name) || !tool_of_operation(name))
        return NULL;
    return xasprintf("`%s%s`", tool_prefix(), name);
}
