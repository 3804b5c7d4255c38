/* The perf map file of a JIT compiler: lines of "START SIZE NAME", in hexadecimal. Safe on any
 * bytes, in time that grows with the lines plus the addresses. */
#ifndef NATIVE_NAMING_PERF_MAP_H
#define NATIVE_NAMING_PERF_MAP_H

#include "plugins/common/symbols/places.h"

/* Adds one place for each of the sorted addresses. The last line that covers it names it. */
void perf_map_add(const char *bytes, size_t size, const uint64_t *addresses, size_t count,
                  struct places *places);

#endif
