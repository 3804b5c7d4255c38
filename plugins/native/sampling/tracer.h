/* Follows threads with ptrace(2), through their forks, execs, signals and job control. */
#ifndef NATIVE_SAMPLING_TRACER_H
#define NATIVE_SAMPLING_TRACER_H

#include "plugins/native/run.h"
#include "plugins/native/sampling/restart.h"

struct tracee {
    uint32_t tid, pid;
    bool traced, listed;
    bool suspended;        /* let go for as long as job control stops it */
    double interrupted_at; /* 0 unless we are waiting for it to stop */
    uint64_t sleeps;       /* its voluntary context switches that we know of; a stop is one */
    struct schedstat at_tick;
    struct sleep sleep;
    struct restart restart;

    /* The sampler's. */
    struct schedstat at_sample;
    bool sampled;
    double counted_sec, looked_at, gap_sec;
    double deferred_sec; /* CPU time that is left to its next sample */
    double system_sec, charged_system_sec;
};

struct tracer {
    struct run *run;
    /* Called for a thread that we have interrupted, and for one that we are about to let go. */
    void (*on_sample)(struct tracer *, struct tracee *, const struct stopped *);
    void (*on_parting)(struct tracer *, struct tracee *);
    struct records tracees;
    uint32_t *listed; /* the ids of those that may still be traced */
    size_t listed_count, listed_capacity;
    bool leaving;
};

static inline struct tracee *tracer_listed(const struct tracer *tracer, size_t place)
{
    return records_at(&tracer->tracees, tracer->listed[place]);
}

int tracer_seize(struct tracer *tracer, uint32_t pid); /* 0, or the errno */
void tracer_interrupt(struct tracee *tracee);
void tracer_handle_stops(struct tracer *tracer);
void tracer_resume_suspended(struct tracee *tracee); /* once job control has continued it */
void tracer_forget(struct tracer *tracer, struct tracee *tracee);
void tracer_drop_untraced(struct tracer *tracer);
void tracer_leave(struct tracer *tracer); /* lets all threads go, and frees what it holds */

#endif
