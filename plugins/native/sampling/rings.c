#include "plugins/native/sampling/rings.h"

#include "plugins/native/sampling/record.h"
#include <profmux/sdk/alloc.h>

#include <errno.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <unistd.h>

struct ring {
    struct perf_event_mmap_page *control;
    uint64_t tail, due, head;        /* positions; a drain reads at least up to `due` */
    struct perf_event_header header; /* of the record at `tail` */
    uint64_t time;
};

struct rings {
    struct ring *all, **busy;
    size_t count, size, page;
    int epoll;
    unsigned char joined[UINT16_MAX]; /* a record that wraps around the end of its buffer */
};

static void unmap_all(struct rings *rings)
{
    for (; rings->count; rings->count--)
        munmap(rings->all[rings->count - 1].control, rings->page + rings->size);
}

static bool map_all(struct rings *rings, const int *fds, size_t count)
{
    for (; rings->count < count; rings->count++) {
        void *memory = mmap(NULL, rings->page + rings->size, PROT_READ | PROT_WRITE, MAP_SHARED,
                            fds[rings->count], 0);
        if (memory == MAP_FAILED) {
            unmap_all(rings);
            return false;
        }
        rings->all[rings->count].control = memory;
    }
    return true;
}

static bool watch_all(struct rings *rings, const int *fds)
{
    /* Edge-triggered, as the descriptor of a thread that has ended stays ready for good. */
    struct epoll_event event = {.events = EPOLLIN | EPOLLET};
    rings->epoll = epoll_create1(EPOLL_CLOEXEC);
    for (size_t i = 0; i < rings->count; i++)
        if (rings->epoll < 0 || epoll_ctl(rings->epoll, EPOLL_CTL_ADD, fds[i], &event))
            return false;
    return true;
}

struct rings *rings_map(const int *fds, size_t count, size_t wanted, size_t least)
{
    struct rings *rings = xcalloc(1, sizeof *rings);
    rings->all = xcalloc(count, sizeof *rings->all);
    rings->busy = xcalloc(count, sizeof *rings->busy);
    rings->epoll = -1;
    rings->size = rings->page = (size_t)sysconf(_SC_PAGESIZE);
    while (rings->size < wanted || rings->size < least)
        rings->size *= 2;
    while (!map_all(rings, fds, count) && rings->size / 2 >= least && rings->size > rings->page)
        rings->size /= 2;
    if (rings->count && watch_all(rings, fds))
        return rings;
    int cause = errno;
    rings_free(rings);
    errno = cause;
    return NULL;
}

void rings_free(struct rings *rings)
{
    if (!rings)
        return;
    unmap_all(rings);
    if (rings->epoll >= 0)
        close(rings->epoll);
    free(rings->all);
    free(rings->busy);
    free(rings);
}

size_t rings_size(const struct rings *rings)
{
    return rings->size;
}

const struct perf_event_mmap_page *rings_page(const struct rings *rings, size_t place)
{
    return rings->all[place].control;
}

int rings_fd(const struct rings *rings)
{
    return rings->epoll;
}

static const unsigned char *bytes_at(struct rings *rings, const struct ring *ring, size_t offset,
                                     size_t size)
{
    const unsigned char *data = (const unsigned char *)ring->control + rings->page;
    size_t start = (ring->tail + offset) & (rings->size - 1), first = rings->size - start;
    if (size <= first)
        return data + start;
    memcpy(rings->joined, data + start, first);
    memcpy(rings->joined + first, data, size - first);
    return rings->joined;
}

/* Reads the header and the time of the next record; false if there is none. */
static bool peek(struct rings *rings, struct ring *ring)
{
    __atomic_store_n(&ring->control->data_tail, ring->tail, __ATOMIC_RELEASE);
    if (ring->tail == ring->head)
        return false;
    memcpy(&ring->header, bytes_at(rings, ring, 0, sizeof ring->header), sizeof ring->header);
    if (ring->header.size < sizeof ring->header || ring->header.size > ring->head - ring->tail) {
        ring->tail = ring->head;
        return false;
    }
    size_t offset = record_time_offset(&ring->header);
    if (offset)
        memcpy(&ring->time, bytes_at(rings, ring, offset, sizeof ring->time), sizeof ring->time);
    return true;
}

/* The place in `busy` of the earliest record, or `count` once no record is due. */
static size_t earliest(struct ring *const *busy, size_t count)
{
    size_t best = 0;
    bool due = false;
    for (size_t i = 0; i < count; i++) {
        due |= busy[i]->tail < busy[i]->due;
        if (busy[i]->time < busy[best]->time)
            best = i;
    }
    return due ? best : count;
}

void rings_drain(struct rings *rings, record_handler *handle, void *data)
{
    struct epoll_event edges[64];
    epoll_wait(rings->epoll, edges, COUNT_OF(edges), 0);

    /* Whatever a record of the first look depends on (a mapping, a fork) was written before it,
     * though perhaps on another CPU. So the second look is sure to find that. */
    size_t busy = 0;
    for (size_t i = 0; i < rings->count; i++)
        rings->all[i].due = __atomic_load_n(&rings->all[i].control->data_head, __ATOMIC_ACQUIRE);
    for (size_t i = 0; i < rings->count; i++) {
        rings->all[i].head = __atomic_load_n(&rings->all[i].control->data_head, __ATOMIC_ACQUIRE);
        if (peek(rings, &rings->all[i]))
            rings->busy[busy++] = &rings->all[i];
    }
    for (size_t next; (next = earliest(rings->busy, busy)) < busy;) {
        struct ring *ring = rings->busy[next];
        handle(data, bytes_at(rings, ring, 0, ring->header.size), ring->header.size, ring->time);
        ring->tail += ring->header.size;
        if (!peek(rings, ring))
            rings->busy[next] = rings->busy[--busy];
    }
}
