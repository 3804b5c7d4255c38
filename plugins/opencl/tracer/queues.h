/* Command queues, and the device's times of their commands. Profiling is switched on in every
 * queue, and each command keeps an event until its times have been read. That happens inside the
 * program's own waits and flushes, or once a queue's backlog is long: the tracer starts no thread,
 * sets no callback and never waits. */
#ifndef TRACER_QUEUES_H
#define TRACER_QUEUES_H

#include "plugins/opencl/tracer/call.h"

#define MAX_QUEUE_PROPERTIES 64

/* What the program asked for. */
struct queue_wish {
    bool hidden; /* profiling is on although it did not ask */
    size_t count;
    cl_queue_properties list[MAX_QUEUE_PROPERTIES];
};

void queue_remember(cl_command_queue queue, const struct queue_wish *wish);
/* Whether the program must not see that the queue profiles. `wish` may be NULL. */
bool queue_is_hidden(cl_command_queue queue, struct queue_wish *wish);
void queue_hide(cl_command_queue queue, bool hidden);

struct command {
    struct call call;
    bool timed;
    cl_event *event; /* to pass on: the program's pointer, or `own` */
    cl_event own;
    /* For the wrapper to fill after a success. */
    cl_kernel kernel;
    uint64_t amount, group_size;
};

void command_begin(struct command *command, enum function function, cl_command_queue queue,
                   cl_event *event, bool timed);
/* Ends the call. True if the command is queued and to be timed: then describe and track it. */
bool command_end(struct command *command, cl_int status, cl_bool blocking);
void command_track(const struct command *command);
/* Writes down the times of the commands that have finished, and lets go of their events. `flushed`
 * is a queue that the program has just flushed, or NULL; failed commands are only found there. */
void commands_collect(cl_command_queue flushed);

#endif
