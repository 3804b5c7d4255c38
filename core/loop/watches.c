#include "core/loop/watches.h"

#include <profmux/sdk/alloc.h>

#include <math.h>
#include <poll.h>

#define LONGEST_SLEEP_SEC 3600

static struct watch {
    int fd;
    short events;
    void (*ready)(void *data);
    void *data;
} * watches;
static size_t watch_count, watch_capacity;

static struct watch *find(int fd)
{
    for (size_t i = 0; i < watch_count; i++)
        if (watches[i].fd == fd)
            return &watches[i];
    return NULL;
}

void watch_set(int fd, int32_t events, void (*ready)(void *data), void *data)
{
    struct watch *old = find(fd);
    if (old)
        *old = watches[--watch_count];
    if (events && ready) {
        GROW(watches, watch_capacity, watch_count + 1);
        watches[watch_count++] = (struct watch){fd, (short)events, ready, data};
    }
}

void watches_clear(void)
{
    watch_count = 0;
}

bool watches_any(void)
{
    return watch_count;
}

void watches_wait(const int *others, size_t count, double timeout_sec)
{
    size_t watched = watch_count;
    AUTO_FREE struct pollfd *polled = xcalloc(watched + count, sizeof *polled);
    for (size_t i = 0; i < watched; i++)
        polled[i] = (struct pollfd){.fd = watches[i].fd, .events = watches[i].events};
    for (size_t i = 0; i < count; i++)
        polled[watched + i] = (struct pollfd){.fd = others[i], .events = POLLIN};
    int milliseconds =
        timeout_sec < 0 ? -1 : (int)ceil(fmin(timeout_sec, LONGEST_SLEEP_SEC) * 1000);
    if (poll(polled, watched + count, milliseconds) <= 0)
        return;
    for (size_t i = 0; i < watched; i++) {
        const struct watch *watch = polled[i].revents ? find(polled[i].fd) : NULL;
        if (watch)
            watch->ready(watch->data);
    }
}
