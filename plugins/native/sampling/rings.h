/* The kernel's ring buffers, one for each CPU, read as one stream in the order of time. */
#ifndef NATIVE_SAMPLING_RINGS_H
#define NATIVE_SAMPLING_RINGS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct rings;

typedef void record_handler(void *data, const unsigned char *bytes, size_t size, uint64_t time);

/* Maps a buffer for each descriptor: of `wanted` bytes, or as far down as `least` where locked
 * memory is short. NULL, with errno, if even that is refused. */
struct rings *rings_map(const int *fds, size_t count, size_t wanted, size_t least);
void rings_free(struct rings *rings);
size_t rings_size(const struct rings *rings); /* of each */
int rings_fd(const struct rings *rings);      /* readable once a buffer is filling up */
const struct perf_event_mmap_page *rings_page(const struct rings *rings, size_t place);
/* Hands over every record that was written before the call. */
void rings_drain(struct rings *rings, record_handler *handle, void *data);

#endif
