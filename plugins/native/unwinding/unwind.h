/* Finds the call stack of a sample. */
#ifndef NATIVE_UNWINDING_UNWIND_H
#define NATIVE_UNWINDING_UNWIND_H

#include "plugins/native/sampling/tasks.h"

#define MAX_FRAMES 4096

struct trace {
    struct site sites[MAX_FRAMES]; /* innermost first; a caller's is inside its call instruction */
    uint64_t stack_pointers[MAX_FRAMES]; /* of each site's frame; 0 if unknown */
    size_t count;
    bool ran_past_copy;
    bool truncated; /* it does not reach the thread's entry */
};

struct trace_style {
    bool callers, kernel_addresses;
};

/* Gives at least one site. */
void unwind(struct tasks *tasks, struct process *process, const struct sample *sample,
            struct trace_style style, struct trace *trace);
void unwind_release(struct module *module); /* what unwinding has kept of it */

#endif
