#include "frontends/common/channel.h"

#include "frontends/common/calls.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/values.h>

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#define READ_BYTES 16384
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
/* Past either of these no further request is read, which bounds memory. */
#define MAX_UNSENT_BYTES (4 << 20)
#define MAX_OPEN_CALLS 1024
/* How long a client that has left may still get reports, and then read what is unsent. */
#define FAREWELL_SEC 2.0

static struct channel {
    const struct protocol *protocol;
    int input, output;
    struct buf received, unsent;
    size_t taken;     /* of `received`: lines that were handled */
    size_t searched;  /* of `received`: no newline lies between `taken` and here */
    size_t sent;      /* of `unsent` */
    bool skipping;    /* the rest of a line that is too long */
    bool input_ended; /* `received` may still hold lines */
    bool output_lost;
} channel;

static size_t unsent_bytes(void)
{
    return channel.unsent.length - channel.sent;
}

bool channel_congested(void)
{
    return unsent_bytes() >= MAX_UNSENT_BYTES;
}

static bool has_room(void)
{
    return !channel_congested() && calls_open() < MAX_OPEN_CALLS;
}

/* O_NONBLOCK would reach every process that shares the stream, such as the user's shell. After
 * POLLOUT, PIPE_BUF bytes go through without it. */
static void flush(void *unused)
{
    (void)unused;
    struct pollfd state = {channel.output, POLLOUT, 0};
    while (!channel.output_lost && poll(&state, 1, 0) > 0) {
        channel.output_lost = state.revents != POLLOUT;
        if (channel.output_lost || !unsent_bytes())
            break;
        size_t length = unsent_bytes() < PIPE_BUF ? unsent_bytes() : PIPE_BUF;
        ssize_t wrote = write(channel.output, channel.unsent.data + channel.sent, length);
        if (wrote < 0)
            channel.output_lost = errno != EINTR && errno != EAGAIN;
        else
            channel.sent += (size_t)wrote;
        if (wrote < 0 || !unsent_bytes())
            break;
    }
    if (channel.output_lost)
        channel.sent = channel.unsent.length;
    if (channel.sent >= unsent_bytes()) {
        buf_drop(&channel.unsent, channel.sent);
        channel.sent = 0;
    }
}

void channel_send(const char *json)
{
    buf_puts(&channel.unsent, json);
    buf_putc(&channel.unsent, '\n');
    flush(NULL);
}

static void receive(void *unused)
{
    (void)unused;
    char bytes[READ_BYTES];
    ssize_t got = read(channel.input, bytes, sizeof bytes);
    if (got > 0) {
        buf_add(&channel.received, bytes, (size_t)got);
    } else if (!got || (errno != EINTR && errno != EAGAIN)) {
        buf_putc(&channel.received, '\n');
        channel.input_ended = true;
    }
}

static void handle_line(const char *text, size_t length)
{
    size_t mark = starts_with(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    struct span line = {text + mark, length - mark};
    AUTO_VALUE pmx_value *message = NULL;
    if (length > MAX_LINE_BYTES)
        pmx->fail(PMX_BAD_INPUT, "Send less in one request; env_file takes a large environment.",
                  "the line is longer than the limit of %d bytes", MAX_LINE_BYTES);
    else if (strspn(line.text, " \t\r") >= line.length)
        return;
    else
        message = pmx->value_parse(line.text, line.length);
    AUTO_VALUE pmx_value *error = message ? NULL : pmx->value_copy(pmx->error());
    channel.protocol->on_line(line, message, error);
}

/* Handles the next line. False if more input is needed for that. */
static bool take_line(void)
{
    const char *all = buf_text(&channel.received), *line = all + channel.taken;
    const char *end = all + channel.received.length;
    const char *newline =
        memchr(all + channel.searched, '\n', (size_t)(end - all) - channel.searched);
    size_t length = (size_t)((newline ? newline : end) - line);
    bool done = newline || channel.skipping || length > MAX_LINE_BYTES;
    if (done && !channel.skipping)
        handle_line(line, length);
    channel.skipping = done && !newline;
    if (newline) {
        channel.searched = channel.taken += length + 1;
        return true;
    }
    buf_drop(&channel.received, done ? channel.received.length : channel.taken);
    channel.taken = 0;
    channel.searched = channel.received.length;
    return false;
}

/* Waits once. The output is watched even when idle, to notice that its reader is gone. */
static uint32_t step(bool reading, double timeout_sec)
{
    int writing = unsent_bytes() ? POLLOUT : POLLERR;
    pmx->watch(channel.input, reading ? POLLIN : 0, receive, NULL);
    pmx->watch(channel.output, channel.output_lost ? 0 : writing, flush, NULL);
    return pmx->step(timeout_sec);
}

static bool interrupted(void)
{
    return channel.output_lost || pmx->cancelled();
}

static void read_requests(void)
{
    while (!interrupted()) {
        if (has_room() && take_line())
            continue;
        if (channel.input_ended && !channel.received.length)
            return;
        step(has_room(), -1);
    }
}

static bool awaited(void)
{
    return !calls_all_lengthy() && !interrupted();
}

static bool unread(void)
{
    return unsent_bytes();
}

static void linger(bool (*reason)(void))
{
    double deadline = monotonic_seconds() + FAREWELL_SEC;
    for (double left = FAREWELL_SEC; left > 0 && reason(); left = deadline - monotonic_seconds())
        step(false, left);
}

bool channel_run(const struct protocol *protocol, int input, int output)
{
    channel = (struct channel){.protocol = protocol, .input = input, .output = output};
    read_requests();
    if (protocol->ends_with_input) {
        calls_cancel_lengthy();
        linger(awaited);
    } else {
        for (uint32_t work = step(false, 0); (work || unread()) && !interrupted();)
            work = step(false, -1);
    }
    bool complete = !interrupted();
    pmx->cancel(0);
    for (uint32_t work = step(false, 0); work;)
        work = step(false, -1);
    linger(unread);
    pmx->watch(output, 0, NULL, NULL);
    buf_free(&channel.received);
    buf_free(&channel.unsent);
    return complete;
}
