#include "frontends/mcp/fit.h"
#include "frontends/mcp/methods.h"
#include "frontends/mcp/page.h"
#include "frontends/mcp/schema.h"
#include "frontends/mcp/toolset.h"
#include <profmux/sdk/values.h>

#include <math.h>

void tools_list(struct exchange *exchange)
{
    pmx_value *result = pmx_new_map(), *tools = pmx_list(result, "tools");
    for (size_t i = 0; tool_at(i); i++)
        define_tool(pmx_map(tools, NULL), i);
    exchange_answer(exchange, result);
}

static void add_error(struct buf *text, const pmx_value *error, size_t limit)
{
    AUTO_VALUE pmx_value *brief = fit_value(error, limit);
    buf_printf(text, "%s: %s\nFix: %s", pmx_text(brief, "code", "error"),
               pmx_text(brief, "message", ""), pmx_text(brief, "hint", ""));
}

/* An error has only text: clients hold structured content against the schema even then. */
static void finish_call(struct exchange *exchange, const pmx_value *reply, const pmx_value *error)
{
    const pmx_value *operation = tool_named(pmx_text(exchange->params, "name", ""));
    const pmx_value *arguments = pmx_get(exchange->params, "arguments");
    size_t limit =
        reply_limit(pmx_number(arguments, "top_n", pmx_number(arguments, "limit", 0)) > 0);
    if (!error && same(pmx_text(reply, "state", NULL), "failed"))
        error = pmx_get(reply, "error");

    AUTO_BUF struct buf text = {0};
    if (error)
        add_error(&text, error, limit / 2);
    if (error && reply)
        buf_putc(&text, '\n');
    pmx_value *page = reply ? reply_page(operation, arguments, reply, limit - text.length) : NULL;
    if (page) {
        conform_reply(operation, page);
        buf_json(&text, page);
    }

    pmx_value *result = pmx_new_map(), *block = pmx_map(pmx_list(result, "content"), NULL);
    pmx_put_text(block, "type", "text");
    pmx_put_text(block, "text", buf_text(&text));
    if (error)
        pmx->value_free(page);
    else
        pmx->value_put(result, "structuredContent", page);
    pmx_put_flag(result, "isError", error != NULL);
    exchange_answer(exchange, result);
}

static void refuse_unknown(struct exchange *exchange, const char *name)
{
    AUTO_BUF struct buf names = {0};
    for (size_t i = 0; tool_at(i); i++)
        buf_printf(&names, "%s%s%s", i ? ", " : "", tool_prefix(),
                   pmx_text(tool_at(i), "name", ""));
    exchange_refuse(exchange, RPC_INVALID_PARAMS, NULL,
                    "Unknown tool '%.80s'. The tools are %s; `tools` in [frontend.mcp] adds others",
                    name, buf_text(&names));
}

/* Checks the `offset` that this frontend adds to a tool, and keeps it from the core. */
static int take_offset(pmx_value *params)
{
    double offset =
        pmx_number(params, "offset", pmx->value_type(pmx_get(params, "offset")) ? -1 : 0);
    if (offset < 0 || offset != floor(offset))
        return pmx->fail(PMX_INVALID_ARGUMENT, "Use the one that the cut reply named.",
                         "offset must be a whole number, 0 or more");
    pmx->value_put(params, "offset", NULL);
    return PMX_OK;
}

void tools_call(struct exchange *exchange)
{
    const char *name = pmx_text(exchange->params, "name", NULL);
    const pmx_value *arguments = pmx_get(exchange->params, "arguments");
    uint32_t type = pmx->value_type(arguments);
    if (!name || (type != PMX_MAP && type != PMX_NULL)) {
        exchange_refuse(exchange, RPC_INVALID_PARAMS, NULL,
                        "tools/call takes the string name and the object arguments");
        return;
    }
    const pmx_value *operation = tool_named(name);
    AUTO_VALUE pmx_value *params = type == PMX_MAP ? pmx->value_copy(arguments) : pmx_new_map();
    if (!operation)
        refuse_unknown(exchange, name);
    else if (tool_paging(operation) && take_offset(params))
        finish_call(exchange, NULL, pmx->error());
    else
        exchange_start(exchange, pmx_text(operation, "name", ""), params, finish_call);
}
