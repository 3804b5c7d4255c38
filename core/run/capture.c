#include "core/run/capture.h"

#include <profmux/sdk/file.h>

#include <fcntl.h>
#include <unistd.h>

#define HALF_BYTES ((size_t)2 << 20)
#define CHUNKS_AT_ONCE 32 /* so that a flood cannot keep us from a deadline */

bool capture_open(struct capture *capture)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC))
        return false;
    *capture = (struct capture){.in = ends[0], .out = ends[1]};
    return !fcntl(capture->in, F_SETFL, O_NONBLOCK);
}

void capture_read(struct capture *capture)
{
    static char chunk[65536];
    for (int i = 0; i < CHUNKS_AT_ONCE && capture->in >= 0; i++) {
        ssize_t got = read(capture->in, chunk, sizeof chunk);
        if (!got)
            close_once(&capture->in);
        if (got <= 0)
            return;
        for (ssize_t at = 0; at < got; at++)
            if (!chunk[at])
                chunk[at] = ' ';
        capture->total += (size_t)got;
        buf_add(capture->head.length < HALF_BYTES ? &capture->head : &capture->tail, chunk,
                (size_t)got);
        if (capture->tail.length > 2 * HALF_BYTES)
            buf_drop(&capture->tail, capture->tail.length - HALF_BYTES);
    }
}

char *capture_text(const struct capture *capture)
{
    size_t tail = capture->tail.length < HALF_BYTES ? capture->tail.length : HALF_BYTES;
    size_t dropped = capture->total - capture->head.length - tail;
    struct buf text = {0};
    buf_puts(&text, buf_text(&capture->head));
    if (dropped)
        buf_printf(&text, "\n[%zu bytes left out]\n", dropped);
    buf_puts(&text, buf_text(&capture->tail) + capture->tail.length - tail);
    return buf_take(&text);
}

void capture_close(struct capture *capture)
{
    close_once(&capture->in);
    close_once(&capture->out);
    buf_free(&capture->head);
    buf_free(&capture->tail);
}
