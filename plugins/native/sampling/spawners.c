#include "plugins/native/sampling/spawners.h"

#include "plugins/native/sampling/events.h"
#include <profmux/sdk/alloc.h>
#include <profmux/sdk/intern.h>

#include <unistd.h>

#define ENDED_CHILDREN_OF_A_SPAWNER 4 /* each has cost it at most one sample */

struct relative {
    uint32_t tid, creator_tid;
    uint32_t ended_children;
    bool pinned;
    int pin_fd;
};

struct spawners {
    struct records relatives; /* by tid */
};

struct spawners *spawners_new(void)
{
    struct spawners *spawners = xmalloc(sizeof *spawners);
    spawners->relatives = RECORDS(struct relative, sizeof(uint32_t));
    return spawners;
}

static struct relative *relative_of(struct spawners *spawners, uint32_t tid)
{
    return records_at(&spawners->relatives, records_intern(&spawners->relatives, &tid));
}

/* The kernel swaps events only between threads that have the same ones. A further event, which is
 * not inherited and never counts, makes a thread differ from all that it starts. */
static void pin(struct relative *thread)
{
    struct perf_event_attr attr = {.type = PERF_TYPE_SOFTWARE,
                                   .config = PERF_COUNT_SW_DUMMY,
                                   .disabled = 1,
                                   .exclude_kernel = 1,
                                   .exclude_hv = 1};
    thread->pin_fd = open_counter(&attr, (int)thread->tid, -1);
    thread->pinned = thread->pin_fd >= 0;
}

static void forget(struct relative *thread)
{
    if (thread->pinned)
        close(thread->pin_fd);
    *thread = (struct relative){.tid = thread->tid};
}

void spawners_free(struct spawners *spawners)
{
    for (uint32_t id = 1; id <= spawners->relatives.count; id++)
        forget(records_at(&spawners->relatives, id));
    records_free(&spawners->relatives);
    free(spawners);
}

void spawners_note_start(struct spawners *spawners, uint32_t creator_tid, uint32_t tid)
{
    struct relative *thread = relative_of(spawners, tid);
    forget(thread);
    thread->creator_tid = creator_tid;
}

void spawners_note_end(struct spawners *spawners, uint32_t tid)
{
    struct relative *thread = relative_of(spawners, tid);
    uint32_t creator_tid = thread->creator_tid;
    forget(thread);
    if (!creator_tid)
        return;
    struct relative *creator = relative_of(spawners, creator_tid);
    if (++creator->ended_children == ENDED_CHILDREN_OF_A_SPAWNER)
        pin(creator);
}
