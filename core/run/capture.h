/* A process's output, of which the head and the tail are kept. */
#ifndef CORE_RUN_CAPTURE_H
#define CORE_RUN_CAPTURE_H

#include <profmux/sdk/buf.h>

#include <stdbool.h>

struct capture {
    int in, out; /* the pipe's ends, or -1 */
    struct buf head, tail;
    size_t total;
};
#define NO_CAPTURE ((struct capture){.in = -1, .out = -1})

bool capture_open(struct capture *capture);
void capture_read(struct capture *capture);        /* what is there, without waiting */
char *capture_text(const struct capture *capture); /* yours to free */
void capture_close(struct capture *capture);

#endif
