/* Parts of a line of JSON, as they were written. A parser turns numbers into doubles and gives
 * nothing for a faulty line, but an id must come back exactly, and also in the error. */
#ifndef FRONTENDS_COMMON_SPAN_H
#define FRONTENDS_COMMON_SPAN_H

#include <stdbool.h>
#include <stddef.h>

#define MAX_ID_BYTES 1024

struct span {
    const char *text; /* NULL for a part that is not there */
    size_t length;
};

/* These take any bytes of a NUL-ended text, and go only as far as they make sense. */
struct span span_member(struct span object, const char *key);
/* The item after `previous`, or the first for {0}. */
struct span span_next(struct span array, struct span previous);

/* A copy of `value` if it is a valid string or number within MAX_ID_BYTES, else NULL. */
char *span_id(struct span value);
bool same_id(const char *a, const char *b);

#endif
