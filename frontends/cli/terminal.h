/* The two output streams. Everything that the cli prints passes through here, where it is made
 * safe for a terminal. */
#ifndef CLI_TERMINAL_H
#define CLI_TERMINAL_H

#include <profmux/sdk/values.h>

#define NARROWEST_PROSE 20 /* put_wrapped() breaks no line sooner */

enum style { PLAIN, BOLD, DIM, RED, GREEN, YELLOW, CYAN };

struct stream {
    int fd;
    size_t width; /* 0: unlimited */
    bool terminal, colour, unicode;
    int failure;   /* the errno of the first write that failed */
    bool has_text; /* since the last stream_gap() */
    struct buf pending;
};

extern struct stream out, err;

void streams_open(void);
/* A reader that has gone away is no failure. */
void stream_flush(struct stream *stream);

/* Adds `text` with control characters and invalid bytes written as escapes. */
void buf_visible(struct buf *buf, const char *text);
/* These two take visible text, and count in terminal columns. */
size_t text_width(const char *text);
size_t bytes_that_fit(const char *text, size_t width);

void put(struct stream *stream, enum style style, const char *format, ...) PRINTF_LIKE(3, 4);
void put_spaces(struct stream *stream, size_t count);
void put_newline(struct stream *stream);
/* An empty line, unless nothing was printed since the last. */
void stream_gap(struct stream *stream);
/* Whole lines, broken at spaces to fit. The cursor is in column `indent`, where each starts. */
void put_wrapped(struct stream *stream, enum style style, size_t indent, const char *text);
/* "LABEL: text", wrapped. */
void put_labelled(struct stream *stream, enum style style, const char *label, const char *text);
/* Text of many lines, whose line ends and tabs are kept. */
void put_block(struct stream *stream, const char *text);
void put_json(struct stream *stream, const pmx_value *value);

#endif
