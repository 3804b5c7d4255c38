/* Names for code that Java, Node, Mono and .NET compile at run time. */
#ifndef NATIVE_JIT_H
#define NATIVE_JIT_H

#include "plugins/native/modules.h"
#include "plugins/native/places.h"
#include "support/buf.h"

/* Adds the KEY=VALUE entries that make a launched program's runtimes write perf map files. */
void jit_environment(bool call_graph, struct words *env);
void jit_names_add(const struct module *module, const uint64_t *addresses, size_t count,
                   struct places *places);
/* Removes what those entries made that process write, as it began no earlier than `started_at`. */
void jit_clean_up(uint32_t pid, double started_at);

#endif
