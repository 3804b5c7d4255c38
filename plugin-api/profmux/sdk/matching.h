/* Which functions of two results are the same, though they come from different builds. */
#ifndef PROFMUX_SDK_MATCHING_H
#define PROFMUX_SDK_MATCHING_H

#include <profmux/sdk/buf.h>

#include <profmux/plugin.h>
#include <stdbool.h>

/* The fact by which the native backend tells its way of naming functions. A result of the first
 * release lacks it. */
#define NAMING_FACT "naming"
#define NAMING_VERSION 2

enum side { BASELINE, CANDIDATE, SIDES };

struct matching;

/* Functions match when their stable names do, and their modules have one file name or stand for
 * each other, as a renamed executable does. The names of the native backend also match where one
 * only says more, as "step (parse.c)" does; functions that cannot be told apart on one side count
 * as one. Both results must outlive the matching. */
struct matching *matching_new(const pmx_result *baseline, const pmx_result *candidate);
void matching_free(struct matching *matching);

/* Whether one side is a native result of the first release, and the other a later one. Then a
 * function that only one side has may be on the other too, under a name that cannot be paired. */
bool matching_mixes_namings(const struct matching *matching);

/* The functions of both sides share one numbering, from 1. Frame 0 gives 0. */
uint32_t matching_count(const struct matching *matching);
uint32_t matching_of_frame(const struct matching *matching, enum side side, uint32_t frame);
/* The name as both sides spell it, or the stable name where they differ. */
const char *matching_name(const struct matching *matching, uint32_t function);
/* The file name of its module; the candidate's, where they differ. */
const char *matching_module(const struct matching *matching, uint32_t function);

/* Adds a function's name without what changes from build to build: the suffixes of a compiler's
 * clones (".isra.0", " [clone .cold]") and Rust's hashes. */
void buf_stable_name(struct buf *buf, const char *function);

#endif
