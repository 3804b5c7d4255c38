#include "frontends/mcp/stdio_transport.h"

#include "frontends/common/channel.h"
#include "frontends/mcp/server.h"

static void notify(void *channel, const char *json)
{
    channel_send(channel, json);
}

static void answer(void *channel, const char *json, enum rpc_error rejection)
{
    (void)rejection;
    if (json)
        channel_send(channel, json);
}

static bool congested(void *channel)
{
    return channel_congested(channel);
}

static void on_line(struct channel *channel, void *session, struct span line,
                    const pmx_value *message, const pmx_value *error)
{
    struct outlet outlet = {notify, answer, congested, channel};
    if (error)
        mcp_reject_unreadable(&outlet, line, error);
    else
        mcp_receive(session, &outlet, line, message);
}

void mcp_serve_stdio(int input, int output)
{
    static const struct protocol protocol = {.on_line = on_line, .ends_with_input = true};
    struct session session = {0};
    channel_run(&protocol, &session, &session.calls, input, output);
}
