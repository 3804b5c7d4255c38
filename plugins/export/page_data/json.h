/* The pieces of the JSON that the page's scripts read. */
#ifndef EXPORT_PAGE_DATA_JSON_H
#define EXPORT_PAGE_DATA_JSON_H

#include "plugins/export/job.h"

/* Whole numbers are exact. Others get more digits than the page shows, but not a double's noise. */
void add_number(struct buf *out, double number);
/* Adds `before` as it is, and then `text` as a JSON string. */
void add_member(struct buf *out, const char *before, const char *text);

/* These add `,"key":[...]` with one field of each of `count` structs, which lie `stride` bytes
 * apart. The list is empty where all are 0. */
void add_integers(struct job *job, const char *key, const uint32_t *first, size_t stride,
                  size_t count);
void add_doubles(struct job *job, const char *key, const double *first, size_t stride,
                 size_t count);
/* `items` is not NULL. */
#define ADD_FIELD(job, items, count, field)                                                        \
    _Generic((items)->field, uint32_t                                                              \
             : add_integers, double                                                                \
             : add_doubles)(job, #field, &(items)->field, sizeof *(items), count)

#endif
