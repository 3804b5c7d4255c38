/* What each thread of a sampled profile did, in the order of time. */
#ifndef EXPORT_CHRONOLOGY_H
#define EXPORT_CHRONOLOGY_H

#include "plugins/export/calltree.h"

/* What one call of the tree cost within one slice of time. */
struct moment {
    double from_sec; /* infinite where the result does not tell */
    double value;
    uint64_t samples;
    uint32_t call;
    uint32_t thread; /* tells threads apart */
};

struct thread_history {
    struct thread_key {
        uint32_t rank, repeat, pid, tid;
        const char *name; /* of a thread without an id; else NULL */
    } key;
    struct pmx_labels labels; /* of its costliest sample */
    double costliest, total;
    /* In the order of time, and within a slice in that of the flame graph. */
    const struct moment *moments;
    size_t count;
};

struct chronology {
    struct thread_history *threads; /* costliest first */
    size_t thread_count;
    double slice_sec;     /* 0 if no sample has a time */
    double untimed_share; /* of the total */
    struct moment *moments;
};

/* Of the job's metric. Unless `by_thread`, all samples count as those of one thread. */
void chronology_build(const struct job *job, struct calltree *tree, bool by_thread,
                      struct chronology *chronology);
void chronology_free(struct chronology *chronology);
#define AUTO_CHRONOLOGY __attribute__((cleanup(chronology_free)))

/* Such as "rank 2: ", where the result has several ranks or runs. */
void buf_rank_and_run(struct buf *buf, const struct job *job, const struct thread_history *thread);

#endif
