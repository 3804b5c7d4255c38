/* Reads the Callgrind format, of which Cachegrind's is a subset. A file has one or more parts; a
 * part holds the costs of one thread over one stretch of its run. */
#ifndef CALLGRIND_FORMAT_H
#define CALLGRIND_FORMAT_H

#include <profmux/sdk/intern.h>
#include <profmux/sdk/values.h>

#define MAX_EVENTS 64

/* Names are ids in the part's `names`. */
struct position {
    uint32_t object, file, function, line;
    uint64_t address;
};

/* One cost line. That of a call holds all that the callee cost, with its own callees. */
struct entry {
    struct position at;
    bool is_call;
    struct position target;
    double calls;
};

struct part {
    struct strings names;
    uint32_t creator, command, trigger; /* ids in `names` */
    uint32_t caches[3];                 /* the simulated I1, D1 and LL, as text; ids in `names` */
    uint32_t pid, thread, number;       /* 0 where the file does not tell */
    uint64_t first_block, last_block;   /* the stretch, in basic blocks that the process ran */
    struct words events;
    struct entry *entries;
    double *costs; /* for each entry, one for each event */
    size_t count;
    double totals[MAX_EVENTS]; /* of the entries that are no calls */
};

static inline const double *part_costs(const struct part *part, size_t entry)
{
    return part->costs + entry * part->events.count;
}

static inline const char *part_name(const struct part *part, uint32_t id)
{
    return strings_at(&part->names, id);
}

bool is_callgrind_head(const char *head, size_t length);

/* Calls `take` with each part once it has proved whole. */
int read_parts(const char *path, void (*take)(void *data, const struct part *part), void *data);

#endif
