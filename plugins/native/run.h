/* One measurement: what was asked for, and what the samplers and the recorder share. */
#ifndef NATIVE_RUN_H
#define NATIVE_RUN_H

#include "plugins/native/sampling/events.h"
#include "plugins/native/sampling/tasks.h"

/* What is measured beside the events. */
enum { QUEUE_TIME = MAX_EVENTS, WAIT_TIME, MEASURES };

/* In seconds or occurrences. */
struct tally {
    uint64_t samples;
    double sampled;   /* the sum of their weights */
    double estimated; /* the part of that which is yet to be scaled */
    double skipped;   /* that of samples which are not ours: idle, invisible, or seen twice */
    double counted;   /* the true total, scaled for multiplexing; 0 if unknown */
};

struct run {
    /* The request. */
    const pmx_value *params;
    pmx_result *result;
    pmx_process *program; /* NULL unless we launch it */
    uint32_t pid;         /* the program's or the first of `attached`; 0 for the whole system */
    uint32_t *attached;
    size_t attached_count;
    const char *cpus; /* sample only there; NULL for everywhere */
    struct events events;
    uint32_t frequency_hz; /* 0 until the sampler has chosen its default */
    uint32_t stack_bytes, buffer_bytes, event_period;
    double delay_sec;
    bool call_graph, kernel_symbols;
    bool wall, keep_idle_threads;

    double began_at; /* on the monotonic clock */
    struct tasks tasks;
    struct recorder *recorder;
    struct python *python;

    /* The outcome. */
    struct tally tallies[MEASURES];
    struct balance balance;
    uint64_t samples, lost; /* `samples` counts the stacks that were found */
    double system_sec;      /* of attached processes, by the kernel's accounts; else NaN */
    double cpu_scale;       /* for estimates of CPU time */
    bool kernel_hidden, throttled;
    bool exact_time; /* the counted CPU time is the scheduler's; a perf clock adds stolen time */
};

static inline bool run_attaches_to(const struct run *run, uint32_t pid)
{
    for (size_t i = 0; i < run->attached_count; i++)
        if (run->attached[i] == pid)
            return true;
    return false;
}

struct sampler {
    const char *name, *interface;
    /* NULL, with nothing left behind, if it cannot work here. */
    void *(*open)(struct run *run);
    /* Sleeps for `timeout_sec` at most, and takes in what happened. True once the launched program
     * has ended, or without one the request was cancelled. */
    bool (*poll)(void *self, double timeout_sec);
    void (*begin)(void *self); /* samples count from now on */
    void (*close)(void *self); /* fills in the run's outcome */
    /* Takes in what happened since the last poll. NULL if nothing ever waits in a buffer. */
    void (*catch_up)(void *self);
};

extern const struct sampler perf_sampler, ptrace_sampler;

#endif
