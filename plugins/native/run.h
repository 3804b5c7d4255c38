/* One measurement: what was asked for, and what the samplers and the recorder share. */
#ifndef NATIVE_RUN_H
#define NATIVE_RUN_H

#include "plugins/native/sampling/events.h"
#include "plugins/native/sampling/tasks.h"

struct tally {
    uint64_t samples;
    double sampled; /* the sum of their weights */
    double skipped; /* that of samples which are not ours: idle, invisible, or seen twice */
    double counted; /* the true total, scaled for multiplexing; 0 if unknown */
};

struct run {
    /* The request. */
    pmx_result *result;
    pmx_process *program; /* NULL unless we launch it */
    uint32_t pid;         /* 0 for the whole system */
    const char *cpus;     /* sample only there; NULL for everywhere */
    struct events events;
    uint32_t frequency_hz; /* 0 until the sampler has chosen its default */
    uint32_t stack_bytes, buffer_bytes, event_period;
    double delay_sec;
    bool call_graph, kernel_symbols;

    struct tasks tasks;
    struct recorder *recorder;

    /* The outcome. */
    struct tally tallies[MAX_EVENTS];
    uint64_t samples, truncated, lost;
    double system_sec; /* of an attached process, by the kernel's accounts; else NaN */
    bool kernel_hidden, throttled;
    bool exact_time; /* the counted CPU time is the scheduler's; a perf clock adds stolen time */
};

struct sampler {
    const char *name;
    /* NULL, with nothing left behind, if it cannot work here. */
    void *(*open)(struct run *run);
    /* Sleeps for `timeout_sec` at most, and takes in what happened. True once the launched program
     * has ended, or without one the request was cancelled. */
    bool (*poll)(void *self, double timeout_sec);
    void (*begin)(void *self); /* samples count from now on */
    void (*close)(void *self); /* fills in the run's outcome */
};

extern const struct sampler perf_sampler, ptrace_sampler;

#endif
