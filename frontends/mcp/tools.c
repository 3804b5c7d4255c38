#include "frontends/common/declarations.h"
#include "frontends/common/marked_names.h"
#include "frontends/common/served_limits.h"
#include "frontends/mcp/concise.h"
#include "frontends/mcp/file_links.h"
#include "frontends/mcp/fit.h"
#include "frontends/mcp/methods.h"
#include "frontends/mcp/page.h"
#include "frontends/mcp/schema.h"
#include "frontends/mcp/toolset.h"

#include <math.h>
#include <string.h>

#define FIRST_VERSION_WITH_LINKS "2025-06-18"

void tools_list(struct exchange *exchange)
{
    pmx_value *result = pmx_new_map(), *tools = pmx_list(result, "tools");
    for (size_t i = 0; tool_at(i); i++)
        define_tool(pmx_map(tools, NULL), tool_at(i));
    exchange_answer(exchange, result);
}

static void add_error(struct buf *text, const pmx_value *operation, const pmx_value *error,
                      size_t limit)
{
    AUTO_VALUE pmx_value *brief = fit_value(error, limit);
    respell_messages(brief, operation, spell_as_tool);
    buf_printf(text, "%s: %s\nFix: %s", pmx_text(brief, "code", "error"),
               pmx_text(brief, "message", ""), pmx_text(brief, "hint", ""));
}

static bool takes_links(const struct exchange *exchange)
{
    return exchange->modern || strcmp(exchange->session->version, FIRST_VERSION_WITH_LINKS) >= 0;
}

/* An error has only text: clients hold structured content against the schema even then. */
static void finish_call(struct exchange *exchange, const pmx_value *reply, const pmx_value *error)
{
    const pmx_value *operation = tool_named(pmx_text(exchange->params, "name", ""));
    const pmx_value *arguments = pmx_get(exchange->params, "arguments");
    size_t limit =
        reply_limit(pmx_number(arguments, "top_n", pmx_number(arguments, "limit", 0)) > 0);
    if (!error && awaited_work_failed(operation, reply))
        error = pmx_get(reply, "error");

    AUTO_BUF struct buf text = {0};
    if (error)
        add_error(&text, operation, error, limit / 2);
    if (error && reply)
        buf_putc(&text, '\n');
    pmx_value *page = reply ? reply_page(operation, arguments, reply, limit - text.length) : NULL;
    if (page) {
        conform_reply(operation, page);
        AUTO_VALUE pmx_value *concise = concise_copy(page);
        buf_json(&text, concise);
    }

    pmx_value *result = pmx_new_map(), *content = pmx_list(result, "content");
    pmx_value *block = pmx_map(content, NULL);
    pmx_put_text(block, "type", "text");
    pmx_put_text(block, "text", buf_text(&text));
    if (takes_links(exchange))
        add_file_links(content, answering_operation(operation, reply), reply);
    if (error)
        pmx->value_free(page);
    else
        pmx->value_put(result, "structuredContent", page);
    pmx_put_flag(result, "isError", error != NULL);
    exchange_answer(exchange, result);
}

/* Yours to free. */
static char *tool_names(void)
{
    struct buf names = {0};
    for (size_t i = 0; tool_at(i); i++) {
        buf_join(&names, ", ", tool_prefix());
        buf_puts(&names, pmx_text(tool_at(i), "name", ""));
    }
    return buf_take(&names);
}

static void refuse_unknown(struct exchange *exchange, const char *name)
{
    AUTO_FREE char *names = tool_names();
    exchange_refuse(exchange, RPC_INVALID_PARAMS, NULL,
                    "Unknown tool '%.80s'. The tools are %s; `tools` in [frontend.mcp] adds others",
                    name, names);
}

static void describe(struct exchange *exchange, const pmx_value *arguments)
{
    const char *name = pmx_text(arguments, "tool", "");
    const pmx_value *operation = tool_named(name) ? tool_named(name) : tool_of_operation(name);
    if (operation && pmx_count(arguments) == 1) {
        AUTO_VALUE pmx_value *reply = pmx_new_map();
        describe_tool(reply, operation);
        finish_call(exchange, reply, NULL);
        return;
    }
    AUTO_FREE char *names = tool_names();
    AUTO_FREE char *hint = xasprintf("The tools are %s.", names);
    pmx->fail(PMX_INVALID_ARGUMENT, hint, "the only parameter is `tool`, the name of a tool");
    finish_call(exchange, NULL, pmx->error());
}

/* Checks the `offset` that this frontend adds to a tool, and keeps it from the core. */
static int take_offset(pmx_value *params)
{
    double offset =
        pmx_number(params, "offset", pmx->value_type(pmx_get(params, "offset")) ? -1 : 0);
    if (offset < 0 || offset != floor(offset))
        return pmx->fail(PMX_INVALID_ARGUMENT, "Use the one that the cut reply named.",
                         "`offset` must be a whole number, 0 or more");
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
    put_defaults(params, pmx_get(operation, "tool_defaults"));
    if (!operation)
        refuse_unknown(exchange, name);
    else if (operation == describing_tool())
        describe(exchange, params);
    else if (tool_adds_offset(operation) && take_offset(params))
        finish_call(exchange, NULL, pmx->error());
    else
        exchange_start(exchange, pmx_text(operation, "name", ""), params, finish_call);
}
