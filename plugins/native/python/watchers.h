/* Reads Python stacks at the moment of a perf sample.
 *
 * The kernel copies only the C stack, and by the time the sampler gets to it the Python frames have
 * long moved on. So each CPU has a watcher: a thread that is pinned to it, and gets a signal for
 * every sample taken there. Waking it preempts the sampled thread, which thus stands still while
 * its frames are read, without being traced or signalled itself. */
#ifndef NATIVE_PYTHON_WATCHERS_H
#define NATIVE_PYTHON_WATCHERS_H

#include "plugins/native/python/python.h"
#include "plugins/native/python/stack.h"

#include <sys/queue.h>

enum timing {
    ON_TIME,
    LATE,  /* the scheduler let the thread run on first */
    MISSED /* it had gone to sleep by then, or its frames were torn */
};

struct capture {
    uint32_t tid;
    uint64_t time_ns; /* of its sample */
    enum timing timing;
    struct python_stack stack;
    TAILQ_ENTRY(capture) link;
};

void capture_free(struct capture *capture); /* takes NULL */

struct watchers *watchers_new(size_t depth);
void watchers_free(struct watchers *watchers); /* and the code that captures point to */
void watchers_add_feed(struct watchers *watchers, struct python_feed feed);
/* Tells them of a process. The first one starts them, if there are feeds. */
void watchers_add_process(struct watchers *watchers, uint32_t pid, const struct runtime *runtime);
bool watchers_running(const struct watchers *watchers);
void watchers_stop(struct watchers *watchers); /* and forgets the feeds */
/* The capture of that sample, which is then yours; or NULL. */
struct capture *watchers_take(struct watchers *watchers, const struct sample *sample);

#endif
