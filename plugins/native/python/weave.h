/* Merges the Python stack and the C stack of one sample, in the order in which they were called. */
#ifndef NATIVE_PYTHON_WEAVE_H
#define NATIVE_PYTHON_WEAVE_H

#include "plugins/native/python/functions.h"
#include "plugins/native/python/interpreter.h"
#include "plugins/native/python/watchers.h"

struct weaver {
    struct functions functions;
    struct site truncated;
    bool call_graph, keep_interpreter;
    struct trace native; /* a copy of the trace at hand */
};

void weaver_init(struct weaver *weaver, struct run *run, bool keep_interpreter);
void weaver_free(struct weaver *weaver);
void weave(struct weaver *weaver, struct interpreter *interpreter, struct capture *capture,
           struct trace *trace);

#endif
