/* Python frames in the stacks of a native profile, read from the memory of CPython.
 *
 * A Python stack must be read while its thread stands where it was sampled. A sampler that has the
 * thread stopped says so in the sample's `still_tid`; for perf events, see watchers.h. */
#ifndef NATIVE_PYTHON_PYTHON_H
#define NATIVE_PYTHON_PYTHON_H

#include "plugins/native/unwinding/unwind.h"

#include <linux/perf_event.h>

struct run;

/* A sampling counter, and the buffer that it writes to. */
struct python_feed {
    int fd, cpu;
    const struct perf_event_mmap_page *ring;
    bool is_clock;
};

struct python *python_new(struct run *run, bool keep_interpreter);
void python_free(struct python *python); /* after the last site was named */

void python_watch(struct python *python, const struct python_feed *feeds, size_t count);
/* While it is, drain every PYTHON_DRAIN_SEC and poll no feed: each sample would wake you. */
bool python_is_watching(const struct python *python);
#define PYTHON_DRAIN_SEC 0.003
void python_unwatch(struct python *python); /* before the feeds are closed */

/* Puts the Python frames of a sample into its trace. That of another program stays as it is. */
void python_weave(struct python *python, const struct thread *thread, const struct sample *sample,
                  struct trace *trace);
void python_add_notes(const struct python *python);

#endif
