#include "frontends/mcp/toolset.h"

#include <profmux/sdk/values.h>

#include <string.h>

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
#define LONGEST_PREFIX 32
/* The strictest clients cut at 10 KiB. Others take 50,000 characters, and a reply goes twice. */
#define USUAL_REPLY_BYTES 10000
#define SIZED_REPLY_BYTES 22000

static const char *const default_tools[] = {
    "check",           "collect",       "list_results", "report_summary",
    "report_hotspots", "report_raw",    "compare",      "timechart",
    "system_info",     "profile",       "wait",         "import",
    "report_callers",  "report_source", "ab",           "export",
};

static const struct paging pagings[] = {
    {"list_results", "results", true},
    {"system_info", "items", false},
    {"report_source", "lines", false},
};

static struct {
    const pmx_value *settings;
    const pmx_value **operations;
    size_t count, capacity;
} toolset;

static void offer(const pmx_value *operation)
{
    for (size_t i = 0; i < toolset.count; i++)
        if (toolset.operations[i] == operation)
            return;
    GROW(toolset.operations, toolset.capacity, toolset.count + 1);
    toolset.operations[toolset.count++] = operation;
}

/* One whose plugin is not installed is left out. */
static void offer_defaults(void)
{
    for (size_t i = 0; i < COUNT_OF(default_tools); i++) {
        const pmx_value *operation = pmx->describe(default_tools[i]);
        if (operation)
            offer(operation);
    }
}

static int fail_unknown(const char *name)
{
    AUTO_BUF struct buf names = {0};
    const pmx_value *all = pmx->describe(NULL);
    PMX_EACH (operation, all)
        buf_join(&names, ", ", pmx_text(operation, "name", ""));
    AUTO_FREE char *hint = xasprintf("Choose from default, all, %s.", buf_text(&names));
    return pmx->fail(PMX_INVALID_ARGUMENT, hint, "tools in [frontend.mcp]: no operation '%s'",
                     name);
}

static int offer_named(const char *name)
{
    if (same(name, "default") || same(name, "all")) {
        offer_defaults();
        const pmx_value *others = same(name, "all") ? pmx->describe(NULL) : NULL;
        PMX_EACH (operation, others)
            offer(pmx->describe(pmx_text(operation, "name", "")));
        return PMX_OK;
    }
    const pmx_value *operation = pmx->describe(name);
    if (!operation && starts_with(name, tool_prefix()))
        operation = pmx->describe(name + strlen(tool_prefix()));
    if (!operation)
        return fail_unknown(name);
    offer(operation);
    return PMX_OK;
}

int toolset_configure(const pmx_value *settings)
{
    toolset.settings = settings;
    const char *prefix = tool_prefix();
    if (strlen(prefix) > LONGEST_PREFIX || prefix[strspn(prefix, NAME_LETTERS)])
        return pmx->fail(PMX_INVALID_ARGUMENT, "Use at most 32 letters, digits, '_' and '-'.",
                         "tool_prefix in [frontend.mcp]: clients refuse names like '%scheck'",
                         prefix);
    const pmx_value *names = pmx_get(settings, "tools");
    if (!pmx_count(names))
        offer_defaults();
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

const pmx_value *tool_named(const char *name)
{
    if (!starts_with(name, tool_prefix()))
        return NULL;
    name += strlen(tool_prefix());
    for (size_t i = 0; i < toolset.count; i++)
        if (same(pmx_text(toolset.operations[i], "name", NULL), name))
            return toolset.operations[i];
    return NULL;
}

size_t reply_limit(bool sized)
{
    return (size_t)pmx_number(toolset.settings, "max_reply_bytes",
                              sized ? SIZED_REPLY_BYTES : USUAL_REPLY_BYTES);
}

const struct paging *tool_paging(const pmx_value *operation)
{
    for (size_t i = 0; i < COUNT_OF(pagings); i++)
        if (same(pagings[i].operation, pmx_text(operation, "name", NULL)))
            return &pagings[i];
    return NULL;
}
