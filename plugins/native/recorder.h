/* Adds samples up by stack and slice of time as they come, and at the end writes them to the
 * result. Slices widen as the run grows, so that memory grows with the distinct stacks alone. */
#ifndef NATIVE_RECORDER_H
#define NATIVE_RECORDER_H

#include "plugins/native/run.h"

/* An amount of one measure, in seconds or occurrences. */
struct charge {
    uint32_t measure;  /* an event's place, QUEUE_TIME or WAIT_TIME */
    uint32_t stack;    /* from recorder_stack(); 0 if unknown */
    uint32_t identity; /* from tasks_identity(); 0 if unknown */
    int32_t call;      /* of WAIT_TIME */
    double from, to;   /* on the monotonic clock; 0 if unknown */
    /* Estimates are scaled at the end, so that the sums come to what the kernel has counted. */
    double certain, estimate;
    uint64_t samples;
};

struct recorder *recorder_new(struct run *run);
void recorder_free(struct recorder *recorder);
uint32_t recorder_stack(struct recorder *recorder, struct thread *thread,
                        const struct sample *sample);
uint32_t recorder_kernel_stack(struct recorder *recorder); /* the kernel, without callers */
void recorder_charge(struct recorder *recorder, const struct charge *charge);
/* Finds the stack of a sample, and charges it with any weight. */
void recorder_add(struct recorder *recorder, struct thread *thread, const struct sample *sample);
void recorder_advance(struct recorder *recorder); /* call it now and then */
void recorder_finish(struct recorder *recorder);

#endif
