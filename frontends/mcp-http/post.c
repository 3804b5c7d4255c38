#include "frontends/mcp-http/post.h"

#include <poll.h>
#include <string.h>

#define BLOCK_BYTES 16384
#define CONGESTED_BYTES 65536

struct post *post_open(struct MHD_Connection *connection)
{
    struct post *post = xcalloc(1, sizeof *post);
    post->connection = connection;
    return post;
}

const char *post_header(const struct post *post, const char *name)
{
    return MHD_lookup_connection_value(post->connection, MHD_HEADER_KIND, name);
}

static void free_if_unused(struct post *post)
{
    if (post->connection || post->working)
        return;
    client_release(post->client);
    buf_free(&post->body);
    buf_free(&post->unsent);
    free(post);
}

static bool has_session(const struct post *post)
{
    return post->client && post->client->id;
}

/* Without a session, closing the connection is how a client cancels. */
void post_close(struct post *post)
{
    post->connection = NULL;
    if (post->client && !has_session(post))
        calls_withdraw_all(&post->client->session.calls);
    free_if_unused(post);
}

static int socket_of(const struct post *post)
{
    return MHD_get_connection_info(post->connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
}

static void wake(struct post *post)
{
    if (!post->asleep)
        return;
    post->asleep = false;
    pmx->watch(socket_of(post), 0, NULL, NULL);
    MHD_resume_connection(post->connection);
}

static void on_hang_up(void *data)
{
    struct post *post = data;
    post->hung_up = true;
    wake(post);
}

/* The library does not watch a connection that sleeps. */
static void fall_asleep(struct post *post)
{
    post->asleep = true;
    pmx->watch(socket_of(post), POLLRDHUP, on_hang_up, post);
    MHD_suspend_connection(post->connection);
}

static void add_event(struct post *post, const char *json)
{
    buf_printf(&post->unsent, "event: message\ndata: %s\n\n", json);
}

static void notify(void *link, const char *json)
{
    struct post *post = link;
    post->streaming = true;
    add_event(post, json);
    wake(post);
}

static unsigned status_of(const struct post *post, const char *json, enum rpc_error rejection)
{
    if (!json)
        return MHD_HTTP_ACCEPTED;
    /* In a session, 404 would tell the client that the session has ended. */
    if (rejection == RPC_METHOD_NOT_FOUND)
        return has_session(post) ? MHD_HTTP_OK : MHD_HTTP_NOT_FOUND;
    return rejection ? MHD_HTTP_BAD_REQUEST : MHD_HTTP_OK;
}

static void answer(void *link, const char *json, enum rpc_error rejection)
{
    struct post *post = link;
    if (!post->status)
        post->status = status_of(post, json, rejection);
    if (json && post->streaming)
        add_event(post, json);
    else if (json)
        buf_puts(&post->unsent, json);
    post->working = false;
    wake(post);
    free_if_unused(post);
}

static bool congested(void *link)
{
    const struct post *post = link;
    return post->unsent.length > CONGESTED_BYTES;
}

struct outlet post_outlet(struct post *post)
{
    post->dispatched = post->working = true;
    return (struct outlet){notify, answer, congested, post};
}

static ssize_t read_events(void *data, uint64_t position, char *block, size_t room)
{
    (void)position;
    struct post *post = data;
    size_t length = post->unsent.length < room ? post->unsent.length : room;
    if (post->hung_up)
        return MHD_CONTENT_READER_END_WITH_ERROR;
    if (!length && !post->working)
        return MHD_CONTENT_READER_END_OF_STREAM;
    if (!length)
        fall_asleep(post);
    memcpy(block, buf_text(&post->unsent), length);
    buf_drop(&post->unsent, length);
    return (ssize_t)length;
}

static struct MHD_Response *new_response(struct post *post)
{
    struct MHD_Response *response =
        post->streaming ? MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, BLOCK_BYTES,
                                                            read_events, post, NULL)
                        : MHD_create_response_from_buffer(post->unsent.length, post->unsent.data,
                                                          MHD_RESPMEM_MUST_COPY);
    if (!response)
        out_of_memory();
    if (post->unsent.length)
        MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE,
                                post->streaming ? "text/event-stream" : "application/json");
    MHD_add_response_header(response, MHD_HTTP_HEADER_CACHE_CONTROL, "no-store");
    if (has_session(post))
        MHD_add_response_header(response, SESSION_HEADER, post->client->id);
    if (post->status == MHD_HTTP_UNAUTHORIZED)
        MHD_add_response_header(response, MHD_HTTP_HEADER_WWW_AUTHENTICATE, "Bearer");
    if (post->status == MHD_HTTP_METHOD_NOT_ALLOWED)
        MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, "POST, DELETE");
    return response;
}

enum MHD_Result post_respond(struct post *post)
{
    if (post->hung_up)
        return MHD_NO;
    if (post->working && !post->streaming) {
        fall_asleep(post);
        return MHD_YES;
    }
    struct MHD_Response *response = new_response(post);
    enum MHD_Result queued = MHD_queue_response(
        post->connection, post->streaming ? MHD_HTTP_OK : post->status, response);
    MHD_destroy_response(response);
    return queued;
}
