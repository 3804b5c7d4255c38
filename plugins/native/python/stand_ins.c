#include "plugins/native/python/stand_ins.h"

#include <profmux/sdk/alloc.h>

#include <string.h>

#define MAX_USES 8
#define MAX_AGE_NS 250000000

/* Samples in the kernel are kept apart, since being in the kernel can itself make a watcher late.
 */
struct stand_in {
    struct stand_in_key {
        uint32_t tid, event, in_kernel;
    } key;
    uint64_t time_ns;
    unsigned uses_left;
    struct site *sites;
    size_t count, capacity;
    bool truncated;
};

void stand_ins_init(struct stand_ins *stand_ins)
{
    stand_ins->all = RECORDS(struct stand_in, sizeof(struct stand_in_key));
}

void stand_ins_free(struct stand_ins *stand_ins)
{
    for (uint32_t id = 1; id <= stand_ins->all.count; id++)
        free(((struct stand_in *)records_at(&stand_ins->all, id))->sites);
    records_free(&stand_ins->all);
}

static struct stand_in *stand_in_for(struct stand_ins *stand_ins, const struct sample *sample)
{
    struct stand_in_key key = {sample->tid, sample->event, sample->in_kernel};
    return records_at(&stand_ins->all, records_intern(&stand_ins->all, &key));
}

void stand_ins_keep(struct stand_ins *stand_ins, const struct sample *sample,
                    const struct trace *trace)
{
    struct stand_in *kept = stand_in_for(stand_ins, sample);
    GROW(kept->sites, kept->capacity, trace->count);
    memcpy(kept->sites, trace->sites, trace->count * sizeof *trace->sites);
    kept->count = trace->count;
    kept->truncated = trace->truncated;
    kept->time_ns = sample->time_ns;
    kept->uses_left = MAX_USES;
}

bool stand_ins_use(struct stand_ins *stand_ins, const struct sample *sample, struct trace *trace)
{
    struct stand_in *kept = stand_in_for(stand_ins, sample);
    if (!kept->uses_left || sample->time_ns > kept->time_ns + MAX_AGE_NS)
        return false;
    kept->uses_left--;
    memcpy(trace->sites, kept->sites, kept->count * sizeof *trace->sites);
    trace->count = kept->count;
    trace->truncated = kept->truncated;
    return true;
}
