#include "frontends/json-lines/server.h"

#include "frontends/common/channel.h"
#include <profmux/sdk/values.h>

#define SHAPE_HINT "Send a line like {\"id\": 1, \"op\": \"check\", \"params\": {}}."

struct request {
    struct call call;
    struct channel *channel;
};

static void add_member(struct buf *line, const char *key, const pmx_value *value)
{
    if (!value)
        return;
    buf_printf(line, ",\"%s\":", key);
    buf_json(line, value);
}

static void send_answer(struct channel *channel, const char *id, const pmx_value *result,
                        const pmx_value *error)
{
    AUTO_BUF struct buf line = {0};
    buf_printf(&line, "{\"id\":%s", id ? id : "null");
    buf_printf(&line, ",\"ok\":%s", error ? "false" : "true");
    add_member(&line, "error", error);
    add_member(&line, "result", result);
    buf_putc(&line, '}');
    channel_send(channel, line.data);
}

static void on_progress(struct call *call, const pmx_value *progress)
{
    struct channel *channel = ((struct request *)call)->channel;
    if (channel_congested(channel))
        return;
    AUTO_BUF struct buf line = {0};
    buf_printf(&line, "{\"id\":%s", call->id ? call->id : "null");
    add_member(&line, "progress", progress);
    buf_putc(&line, '}');
    channel_send(channel, line.data);
}

static void on_done(struct call *call, const pmx_value *reply, const pmx_value *error)
{
    send_answer(((struct request *)call)->channel, call->id, reply, error);
    free(call->id);
    free(call);
}

static int fail_id(const char *what)
{
    return pmx->fail(PMX_INVALID_ARGUMENT, "Use a number or a short string.",
                     "%s must be a number, or a string of at most %d bytes", what, MAX_ID_BYTES);
}

static int check_only_parameter(const pmx_value *params, const char *op, const char *name)
{
    PMX_EACH (member, params) {
        if (!same(pmx->value_key(member), name)) {
            AUTO_FREE char *hint = xasprintf("Its only parameter is %s.", name);
            return pmx->fail(PMX_INVALID_ARGUMENT, hint, "%s has no parameter '%.80s'", op,
                             pmx->value_key(member));
        }
    }
    return PMX_OK;
}

static int describe(const pmx_value *params, pmx_value *result)
{
    if (check_only_parameter(params, "describe", "operation"))
        return pmx->status();
    pmx_put_text(result, "version", pmx->version);
    if (pmx->value_type(pmx_get(params, "operation")) == PMX_NULL) {
        pmx_put_copy(result, "operations", pmx->describe(NULL));
        return PMX_OK;
    }
    const char *name = pmx_text(params, "operation", NULL);
    const pmx_value *operation = name ? pmx->describe(name) : NULL;
    if (!operation)
        return pmx->fail(PMX_INVALID_ARGUMENT, "Leave it out to list all operations.",
                         "operation is not the name of an operation");
    pmx_put_copy(pmx_list(result, "operations"), NULL, operation);
    return PMX_OK;
}

static int cancel(struct calls *calls, struct span line, const pmx_value *params, pmx_value *result)
{
    if (check_only_parameter(params, "cancel", "id"))
        return pmx->status();
    AUTO_FREE char *id = span_id(span_member(span_member(line, "params"), "id"));
    if (!id)
        return fail_id("the parameter id, which names the request to cancel,");
    pmx_put_flag(result, "cancelled", calls_withdraw(calls, id));
    return PMX_OK;
}

static int check_request(const pmx_value *request, const char *id)
{
    if (pmx->value_type(request) != PMX_MAP)
        return pmx->fail(PMX_INVALID_ARGUMENT, SHAPE_HINT, "a request must be a JSON object");
    if (!id && pmx->value_type(pmx_get(request, "id")) != PMX_NULL)
        return fail_id("id");
    PMX_EACH (member, request) {
        const char *key = pmx->value_key(member);
        if (!same(key, "id") && !same(key, "op") && !same(key, "params"))
            return pmx->fail(PMX_INVALID_ARGUMENT, SHAPE_HINT,
                             "a request has only id, op and params, not '%.80s'", key);
    }
    if (!pmx_text(request, "op", NULL))
        return pmx->fail(PMX_INVALID_ARGUMENT, SHAPE_HINT, "op must be the name of an operation");
    uint32_t params = pmx->value_type(pmx_get(request, "params"));
    if (params != PMX_MAP && params != PMX_NULL)
        return pmx->fail(PMX_INVALID_ARGUMENT, SHAPE_HINT, "params must be a JSON object");
    return PMX_OK;
}

static void on_line(struct channel *channel, void *calls, struct span line,
                    const pmx_value *request, const pmx_value *error)
{
    AUTO_FREE char *id = span_id(span_member(line, "id"));
    if (error || check_request(request, id)) {
        send_answer(channel, id, NULL, error ? error : pmx->error());
        return;
    }
    const char *op = pmx_text(request, "op", "");
    const pmx_value *params = pmx_get(request, "params");
    if (same(op, "describe") || same(op, "cancel")) {
        AUTO_VALUE pmx_value *result = pmx_new_map();
        int status =
            same(op, "cancel") ? cancel(calls, line, params, result) : describe(params, result);
        if (status)
            send_answer(channel, id, NULL, pmx->error());
        else
            send_answer(channel, id, result, NULL);
        return;
    }
    struct request *open = xmalloc(sizeof *open);
    *open = (struct request){{.id = id, .on_progress = on_progress, .on_done = on_done}, channel};
    id = NULL;
    call_start(calls, &open->call, op, pmx->value_type(params) == PMX_MAP ? params : NULL);
}

int json_lines_serve(int input, int output)
{
    static const struct protocol protocol = {.on_line = on_line};
    struct calls calls = {0};
    if (channel_run(&protocol, &calls, &calls, input, output))
        return PMX_OK;
    return pmx->fail(PMX_CANCELLED,
                     "To finish all work, end the input and read the output to its end.",
                     "stopped by a signal or a closed output");
}
