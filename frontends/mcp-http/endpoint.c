#include "frontends/mcp-http/endpoint.h"

#include "frontends/common/channel.h"
#include "frontends/mcp-http/access.h"
#include "frontends/mcp/base64.h"
#include "frontends/mcp/server.h"
#include <profmux/sdk/values.h>

#include <string.h>

#define VERSION_HEADER "MCP-Protocol-Version"
#define METHOD_HEADER "Mcp-Method"
#define NAME_HEADER "Mcp-Name"
#define CONTENT_TOO_LARGE 413 /* the library has renamed it between releases */

static struct span body_of(const struct post *post)
{
    return (struct span){buf_text(&post->body), post->body.length};
}

static void refuse(struct post *post, unsigned status, const char *reason)
{
    struct outlet outlet = post_outlet(post);
    post->status = status;
    mcp_reject(&outlet, body_of(post), RPC_INVALID_REQUEST, "%s", reason);
}

/* After a fail(). */
static void refuse_unreadable(struct post *post)
{
    struct outlet outlet = post_outlet(post);
    AUTO_VALUE pmx_value *error = pmx->value_copy(pmx->error());
    mcp_reject_unreadable(&outlet, body_of(post), error);
}

static void refuse_too_long(struct post *post)
{
    post->status = CONTENT_TOO_LARGE;
    fail_too_long();
    refuse_unreadable(post);
}

void screen_request(const struct endpoint *endpoint, struct post *post, const char *method,
                    const char *path)
{
    const char *length = post_header(post, MHD_HTTP_HEADER_CONTENT_LENGTH);
    if (!is_from_loopback(post_header(post, MHD_HTTP_HEADER_HOST),
                          post_header(post, MHD_HTTP_HEADER_ORIGIN)))
        refuse(post, MHD_HTTP_FORBIDDEN, "Host and Origin must name 127.0.0.1 or localhost");
    else if (!shows_token(post_header(post, MHD_HTTP_HEADER_AUTHORIZATION), endpoint->token))
        refuse(post, MHD_HTTP_UNAUTHORIZED,
               "Send the header 'Authorization: Bearer TOKEN', with what the server's token file "
               "holds");
    else if (!same(path, ENDPOINT_PATH))
        refuse(post, MHD_HTTP_NOT_FOUND, "The only path is " ENDPOINT_PATH);
    else if (!same(method, MHD_HTTP_METHOD_POST) && !same(method, MHD_HTTP_METHOD_DELETE))
        refuse(post, MHD_HTTP_METHOD_NOT_ALLOWED, "Send each message with POST");
    else if (length && strtod(length, NULL) > MAX_MESSAGE_BYTES)
        refuse_too_long(post);
}

static void deliver(struct post *post, const pmx_value *message)
{
    struct outlet outlet = post_outlet(post);
    mcp_receive(&post->client->session, &outlet, body_of(post), message);
}

/* A header has the body's value as it is, or in base64. */
static bool mirrors(const struct post *post, const char *name, const char *value)
{
    const char *header = post_header(post, name);
    if (!header)
        return false;
    AUTO_BUF struct buf encoded = {0};
    buf_puts(&encoded, "=?base64?");
    buf_base64(&encoded, value, strlen(value));
    buf_puts(&encoded, "?=");
    AUTO_FREE char *copy = xstrdup(header);
    const char *trimmed = trim(copy);
    return same(trimmed, value) || same(trimmed, encoded.data);
}

static const char *version_in(const pmx_value *message)
{
    return pmx_text(pmx_get(pmx_get(message, "params"), "_meta"), VERSION_KEY, NULL);
}

/* The header that a request of the modern era lacks or has wrong, or NULL. */
static const char *mismatched_header(const struct post *post, const pmx_value *message)
{
    const pmx_value *params = pmx_get(message, "params");
    const char *const mirrored[][2] = {
        {VERSION_HEADER, version_in(message)},
        {METHOD_HEADER, pmx_text(message, "method", NULL)},
        {NAME_HEADER, pmx_text(params, "name", pmx_text(params, "uri", NULL))}};
    for (size_t i = 0; i < COUNT_OF(mirrored); i++)
        if (mirrored[i][1] && !mirrors(post, mirrored[i][0], mirrored[i][1]))
            return mirrored[i][0];
    return NULL;
}

static void serve_modern(struct post *post, const pmx_value *message)
{
    bool is_request = pmx_get(message, "id") && version_in(message);
    const char *header = is_request ? mismatched_header(post, message) : NULL;
    if (header) {
        struct outlet outlet = post_outlet(post);
        mcp_reject(&outlet, body_of(post), RPC_HEADER_MISMATCH,
                   "The header %s must be there, and say the same as the body", header);
        return;
    }
    post->client = client_new();
    deliver(post, message);
}

static void start_session(struct endpoint *endpoint, struct post *post, const pmx_value *message)
{
    post->client = client_new();
    if (clients_add(&endpoint->clients, post->client))
        deliver(post, message);
    else
        refuse(post, MHD_HTTP_SERVICE_UNAVAILABLE, "Every session is at work: try again later");
}

/* False once the request is refused. */
static bool join_session(struct endpoint *endpoint, struct post *post)
{
    const char *id = post_header(post, SESSION_HEADER),
               *version = post_header(post, VERSION_HEADER);
    post->client = clients_find(&endpoint->clients, id);
    if (!id)
        refuse(post, MHD_HTTP_BAD_REQUEST,
               "Send initialize first, and then the header " SESSION_HEADER " of its answer");
    else if (!post->client)
        refuse(post, MHD_HTTP_NOT_FOUND, "That session has ended: send initialize again");
    else if (version && !known_version(version))
        refuse(post, MHD_HTTP_BAD_REQUEST,
               VERSION_HEADER " must be the version that initialize gave");
    return !post->dispatched;
}

static void serve_in_session(struct endpoint *endpoint, struct post *post, const pmx_value *message)
{
    if (!join_session(endpoint, post))
        return;
    if (pmx_get(message, "id") && post->client->session.calls.count >= MAX_OPEN_CALLS)
        refuse(post, MHD_HTTP_TOO_MANY_REQUESTS,
               "Too many requests are open: wait, or cancel some");
    else
        deliver(post, message);
}

static void end_session(struct endpoint *endpoint, struct post *post)
{
    if (!join_session(endpoint, post))
        return;
    clients_remove(&endpoint->clients, post->client);
    post->status = MHD_HTTP_NO_CONTENT;
    post->dispatched = true;
}

static void serve_message(struct endpoint *endpoint, struct post *post)
{
    AUTO_VALUE pmx_value *message = pmx->value_parse(buf_text(&post->body), post->body.length);
    if (!message)
        refuse_unreadable(post);
    else if (version_in(message) || same(post_header(post, VERSION_HEADER), MODERN_VERSION))
        serve_modern(post, message);
    else if (same(pmx_text(message, "method", NULL), "initialize"))
        start_session(endpoint, post, message);
    else
        serve_in_session(endpoint, post, message);
}

void dispatch_request(struct endpoint *endpoint, struct post *post, const char *method)
{
    if (same(method, MHD_HTTP_METHOD_DELETE))
        end_session(endpoint, post);
    else if (post->body.length > MAX_MESSAGE_BYTES)
        refuse_too_long(post);
    else
        serve_message(endpoint, post);
}
