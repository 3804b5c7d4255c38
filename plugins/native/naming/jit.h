/* Names for code that Java, Node, Mono and .NET compile at run time. */
#ifndef NATIVE_NAMING_JIT_H
#define NATIVE_NAMING_JIT_H

#include "plugins/common/symbols/places.h"
#include "plugins/native/sampling/tasks.h"
#include <profmux/sdk/buf.h>

/* Adds the KEY=VALUE entries that make runtimes list their code in map files. */
void jit_environment(bool call_graph, struct words *env);
void jit_names_add(const struct module *module, const uint64_t *addresses, size_t count,
                   struct places *places);
/* Removes the files that those entries made the processes write, once these have ended. */
void jit_clean_up(const struct tasks *tasks);

#endif
