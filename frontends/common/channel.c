#include "frontends/common/channel.h"

#include <profmux/sdk/file.h>
#include <profmux/sdk/values.h>

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#define READ_BYTES 16384
/* With the bytes of the byte order mark, which some editors put before an empty first line. */
#define BLANKS " \t\r\xef\xbb\xbf"
/* Past this, or MAX_OPEN_CALLS, no further request is read, which bounds memory. */
#define MAX_UNSENT_BYTES (4 << 20)
/* How long a client that has left may still get reports, and then read what is unsent. */
#define FAREWELL_SEC 2.0

struct channel {
    const struct protocol *protocol;
    struct calls *calls;
    void *client;
    int input, output;
    struct buf received, unsent;
    size_t taken;     /* of `received`: lines that were handled */
    size_t searched;  /* of `received`: no newline lies between `taken` and here */
    size_t sent;      /* of `unsent` */
    bool skipping;    /* the rest of a line that is too long */
    bool input_ended; /* `received` may still hold lines */
    bool output_lost;
};

static size_t unsent_bytes(const struct channel *channel)
{
    return channel->unsent.length - channel->sent;
}

bool channel_congested(const struct channel *channel)
{
    return unsent_bytes(channel) >= MAX_UNSENT_BYTES;
}

static bool has_room(const struct channel *channel)
{
    return !channel_congested(channel) && channel->calls->count < MAX_OPEN_CALLS;
}

/* O_NONBLOCK would reach every process that shares the stream, such as the user's shell. After
 * POLLOUT, PIPE_BUF bytes go through without it. */
static void flush(void *data)
{
    struct channel *channel = data;
    struct pollfd state = {channel->output, POLLOUT, 0};
    while (!channel->output_lost && poll(&state, 1, 0) > 0) {
        channel->output_lost = state.revents != POLLOUT;
        if (channel->output_lost || !unsent_bytes(channel))
            break;
        size_t length = unsent_bytes(channel) < PIPE_BUF ? unsent_bytes(channel) : PIPE_BUF;
        ssize_t wrote = write(channel->output, channel->unsent.data + channel->sent, length);
        if (wrote < 0)
            channel->output_lost = errno != EINTR && errno != EAGAIN;
        else
            channel->sent += (size_t)wrote;
        if (wrote < 0 || !unsent_bytes(channel))
            break;
    }
    if (channel->output_lost)
        channel->sent = channel->unsent.length;
    if (channel->sent >= unsent_bytes(channel)) {
        buf_drop(&channel->unsent, channel->sent);
        channel->sent = 0;
    }
}

void channel_send(struct channel *channel, const char *json)
{
    buf_puts(&channel->unsent, json);
    buf_putc(&channel->unsent, '\n');
    flush(channel);
}

static void receive(void *data)
{
    struct channel *channel = data;
    char bytes[READ_BYTES];
    ssize_t got = read(channel->input, bytes, sizeof bytes);
    if (got > 0) {
        buf_add(&channel->received, bytes, (size_t)got);
    } else if (!got || (errno != EINTR && errno != EAGAIN)) {
        buf_putc(&channel->received, '\n');
        channel->input_ended = true;
    }
}

void fail_too_long(void)
{
    pmx->fail(PMX_BAD_INPUT, "Send less in one request; `env_file` takes a large environment.",
              "the message is longer than the limit of %d bytes", MAX_MESSAGE_BYTES);
}

static void handle_line(struct channel *channel, struct span line)
{
    AUTO_VALUE pmx_value *message = NULL;
    if (line.length > MAX_MESSAGE_BYTES)
        fail_too_long();
    else if (strspn(line.text, BLANKS) >= line.length)
        return;
    else
        message = pmx->value_parse(line.text, line.length);
    AUTO_VALUE pmx_value *error = message ? NULL : pmx->value_copy(pmx->error());
    channel->protocol->on_line(channel, channel->client, line, message, error);
}

/* Handles the next line. False if more input is needed for that. */
static bool take_line(struct channel *channel)
{
    const char *all = buf_text(&channel->received), *line = all + channel->taken;
    const char *end = all + channel->received.length;
    const char *newline =
        memchr(all + channel->searched, '\n', (size_t)(end - all) - channel->searched);
    size_t length = (size_t)((newline ? newline : end) - line);
    bool done = newline || channel->skipping || length > MAX_MESSAGE_BYTES;
    if (done && !channel->skipping)
        handle_line(channel, (struct span){line, length});
    channel->skipping = done && !newline;
    if (newline) {
        channel->searched = channel->taken += length + 1;
        return true;
    }
    buf_drop(&channel->received, done ? channel->received.length : channel->taken);
    channel->taken = 0;
    channel->searched = channel->received.length;
    return false;
}

/* Waits once. The output is watched even when idle, to notice that its reader is gone. */
static uint32_t step(struct channel *channel, bool reading, double timeout_sec)
{
    int writing = unsent_bytes(channel) ? POLLOUT : POLLERR;
    pmx->watch(channel->input, reading ? POLLIN : 0, receive, channel);
    pmx->watch(channel->output, channel->output_lost ? 0 : writing, flush, channel);
    return pmx->step(timeout_sec);
}

static bool interrupted(const struct channel *channel)
{
    return channel->output_lost || pmx->cancelled();
}

static void read_requests(struct channel *channel)
{
    while (!interrupted(channel)) {
        if (has_room(channel) && take_line(channel))
            continue;
        if (channel->input_ended && !channel->received.length)
            return;
        step(channel, has_room(channel), -1);
    }
}

static bool awaited(const struct channel *channel)
{
    return !calls_all_lengthy(channel->calls) && !interrupted(channel);
}

static bool unread(const struct channel *channel)
{
    return unsent_bytes(channel);
}

static void linger(struct channel *channel, bool (*reason)(const struct channel *channel))
{
    double deadline = monotonic_seconds() + FAREWELL_SEC;
    for (double left = FAREWELL_SEC; left > 0 && reason(channel);
         left = deadline - monotonic_seconds())
        step(channel, false, left);
}

bool channel_run(const struct protocol *protocol, void *client, struct calls *calls, int input,
                 int output)
{
    struct channel *channel = &(struct channel){
        .protocol = protocol, .calls = calls, .client = client, .input = input, .output = output};
    read_requests(channel);
    if (protocol->ends_with_input) {
        calls_cancel_lengthy(calls);
        linger(channel, awaited);
    } else {
        for (uint32_t work = step(channel, false, 0);
             (work || unread(channel)) && !interrupted(channel);)
            work = step(channel, false, -1);
    }
    bool complete = !interrupted(channel);
    pmx->cancel(0);
    for (uint32_t work = step(channel, false, 0); work;)
        work = step(channel, false, -1);
    linger(channel, unread);
    pmx->watch(output, 0, NULL, NULL);
    buf_free(&channel->received);
    buf_free(&channel->unsent);
    return complete;
}
