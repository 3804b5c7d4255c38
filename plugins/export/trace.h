/* What the writers of Chrome's trace events share. */
#ifndef EXPORT_TRACE_H
#define EXPORT_TRACE_H

#include "plugins/export/job.h"

/* Adds the event that names a process or a thread; `what` is "process_name" or "thread_name". A
 * file's first event is such a one. */
void add_name_event(struct buf *out, const char *what, uint32_t pid, uint32_t tid,
                    const char *name);
/* Adds a flame chart for each thread. Fails if the samples have no times. */
int add_sampled_threads(struct job *job);

#endif
