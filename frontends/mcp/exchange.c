#include "frontends/mcp/exchange.h"

#include <profmux/sdk/values.h>

#include <math.h>

#define LONGEST_MESSAGE 2000
#define SERVER_INFO_KEY "io.modelcontextprotocol/serverInfo"
#define SUBSCRIPTION_KEY "io.modelcontextprotocol/subscriptionId"

struct response {
    struct outlet outlet;
    bool batch;
    struct buf answers;
    enum rpc_error rejection;
    size_t holders;
};

struct response *response_open(const struct outlet *outlet, bool batch)
{
    struct response *response = xmalloc(sizeof *response);
    *response = (struct response){.outlet = *outlet, .batch = batch, .holders = 1};
    return response;
}

void response_close(struct response *response)
{
    if (--response->holders)
        return;
    const struct outlet *outlet = &response->outlet;
    if (response->batch && response->answers.length) {
        AUTO_FREE char *array = xasprintf("[%s]", response->answers.data);
        outlet->answer(outlet->link, array, 0);
    } else {
        outlet->answer(outlet->link, response->answers.data, response->rejection);
    }
    buf_free(&response->answers);
    free(response);
}

struct exchange *exchange_open(struct session *session, struct response *response, char *id)
{
    struct exchange *exchange = xcalloc(1, sizeof *exchange);
    exchange->call.id = id;
    exchange->session = session;
    exchange->response = response;
    response->holders++;
    return exchange;
}

static void exchange_drop(struct exchange *exchange)
{
    response_close(exchange->response);
    pmx->value_free(exchange->params);
    free(exchange->progress_token);
    free(exchange->call.id);
    free(exchange);
}

/* An unreadable id is left out, as clients refuse a null one. */
static void conclude_with_json(struct exchange *exchange, const char *key, const char *body)
{
    AUTO_BUF struct buf line = {0};
    buf_puts(&line, "{\"jsonrpc\":\"2.0\",");
    if (exchange->call.id)
        buf_printf(&line, "\"id\":%s,", exchange->call.id);
    buf_printf(&line, "\"%s\":%s}", key, body);
    buf_join(&exchange->response->answers, ",", line.data);
    exchange_drop(exchange);
}

static void conclude(struct exchange *exchange, const char *key, pmx_value *body)
{
    AUTO_BUF struct buf json = {0};
    buf_json(&json, body);
    pmx->value_free(body);
    conclude_with_json(exchange, key, json.data);
}

/* `members` is the JSON inside the braces of its params. */
static void notify(const struct exchange *exchange, const char *method, const char *members)
{
    AUTO_FREE char *line = xasprintf(
        "{\"jsonrpc\":\"2.0\",\"method\":\"notifications/%s\",\"params\":{%s}}", method, members);
    const struct outlet *outlet = &exchange->response->outlet;
    outlet->notify(outlet->link, line);
}

static void add_members(struct buf *json, const pmx_value *map)
{
    PMX_EACH (member, map) {
        buf_printf(json, ",\"%s\":", pmx->value_key(member));
        buf_json(json, member);
    }
}

void put_server_info(pmx_value *parent, const char *key)
{
    pmx_value *info = pmx_map(parent, key);
    pmx_put_text(info, "name", "profmux");
    pmx_put_text(info, "version", pmx->version);
}

void exchange_answer(struct exchange *exchange, pmx_value *result)
{
    if (exchange->modern) {
        pmx_put_text(result, "resultType", "complete");
        put_server_info(pmx_map(result, "_meta"), SERVER_INFO_KEY);
    }
    /* Settings and the store can change at any time, and asking again is cheap. */
    if (exchange->modern && exchange->cacheable) {
        pmx_put_number(result, "ttlMs", 0);
        pmx_put_text(result, "cacheScope", "private");
    }
    conclude(exchange, "result", result);
}

void exchange_end_subscription(struct exchange *exchange)
{
    AUTO_BUF struct buf meta = {0};
    buf_printf(&meta, "\"_meta\":{\"" SUBSCRIPTION_KEY "\":%s", exchange->call.id);
    AUTO_FREE char *granted = xasprintf("%s},\"notifications\":{}", meta.data);
    notify(exchange, "subscriptions/acknowledged", granted);
    AUTO_VALUE pmx_value *others = pmx_new_map();
    put_server_info(others, SERVER_INFO_KEY);
    add_members(&meta, others);
    AUTO_FREE char *result = xasprintf("{\"resultType\":\"complete\",%s}}", meta.data);
    conclude_with_json(exchange, "result", result);
}

void exchange_refuse(struct exchange *exchange, enum rpc_error code, pmx_value *data,
                     const char *format, ...)
{
    va_list args;
    va_start(args, format);
    AUTO_FREE char *message = xvasprintf(format, args);
    va_end(args);
    pmx_value *error = pmx_new_map();
    pmx_put_number(error, "code", code);
    put_printf(error, "message", "%.*s", LONGEST_MESSAGE, message);
    pmx->value_put(error, "data", data);
    if (!exchange->routed)
        exchange->response->rejection = code;
    conclude(exchange, "error", error);
}

/* The unit is seconds, because the value must rise even where no fraction is known. */
static void on_progress(struct call *call, const pmx_value *progress)
{
    struct exchange *exchange = (struct exchange *)call;
    const struct outlet *outlet = &exchange->response->outlet;
    if (!exchange->progress_token || outlet->congested(outlet->link))
        return;
    double fraction = pmx_number(progress, "fraction", 0);
    double elapsed = fmax(pmx_number(progress, "elapsed_sec", 0), exchange->progress + 0.001);
    exchange->progress = round(elapsed * 1000) / 1000;

    AUTO_VALUE pmx_value *params = pmx_new_map();
    pmx_put_number(params, "progress", exchange->progress);
    if (fraction >= 0.001 && fraction <= 1)
        pmx_put_number(params, "total", ceil(exchange->progress / fraction * 10) / 10);
    put_printf(params, "message", "%.*s", LONGEST_MESSAGE, pmx_text(progress, "message", ""));
    AUTO_BUF struct buf members = {0};
    buf_printf(&members, "\"progressToken\":%s", exchange->progress_token);
    add_members(&members, params);
    notify(exchange, "progress", members.data);
}

static void on_done(struct call *call, const pmx_value *reply, const pmx_value *error)
{
    struct exchange *exchange = (struct exchange *)call;
    if (call->withdrawn)
        exchange_drop(exchange);
    else
        exchange->finish(exchange, reply, error);
}

void exchange_start(struct exchange *exchange, const char *operation, const pmx_value *params,
                    exchange_finish *finish)
{
    exchange->finish = finish;
    exchange->call.on_progress = on_progress;
    exchange->call.on_done = on_done;
    call_start(&exchange->session->calls, &exchange->call, operation, params);
}
