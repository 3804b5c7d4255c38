/* The descriptors that a frontend waits on. */
#ifndef CORE_LOOP_WATCHES_H
#define CORE_LOOP_WATCHES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

void watch_set(int fd, int32_t events, void (*ready)(void *data), void *data);
void watches_clear(void);
bool watches_any(void);
/* Sleeps until a watch or one of `others` is ready (below 0: no limit), and calls the watches. */
void watches_wait(const int *others, size_t count, double timeout_sec);

#endif
