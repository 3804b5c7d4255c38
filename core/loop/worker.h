/* A forked process that runs one operation, and the host's watch over it. */
#ifndef CORE_LOOP_WORKER_H
#define CORE_LOOP_WORKER_H

#include "core/base/pulse.h"
#include <profmux/sdk/buf.h>

#include <profmux/plugin.h>

struct assignment {
    const pmx_value *operation;
    pmx_value *params; /* checked */
    uint32_t flags;
    double default_timeout_sec;
    char promised_id[16]; /* under `background` */
};

/* Saves the state of background work: `answer` is NULL while it runs. */
void assignment_record(const struct assignment *assignment, const pmx_value *answer);

struct worker {
    pid_t pid;
    int fd; /* its answer comes here; -1 once that is read */
    struct buf answer;
    struct pulse *pulse;
    unsigned beats;
    double looked_at, weighed_at, idle_sec, cancelled_at, kill_at;
    bool cancelled, hung, over_memory;
};

int worker_start(struct worker *worker, const struct assignment *assignment);
/* `keeps_work`: it gets time to store what it has. */
void worker_cancel(struct worker *worker, bool keeps_work);
void worker_kill(struct worker *worker);
void worker_relay(const struct worker *worker, int signal); /* to its programs */
/* Reads from it and watches it. Once it has ended, gives {reply, error}, yours to free. */
pmx_value *worker_tend(struct worker *worker);

#endif
