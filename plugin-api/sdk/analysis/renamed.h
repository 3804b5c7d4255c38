/* Finds the functions that two results call differently.
 *
 * A name says more when it must: "step" becomes "step (parse.c)" or "step(int)" once it has a
 * namesake, and "audit = step" once the linker folds it. The first release said none of this. */
#ifndef SDK_ANALYSIS_RENAMED_H
#define SDK_ANALYSIS_RENAMED_H

#include <profmux/sdk/intern.h>
#include <profmux/sdk/matching.h>

#include <stdbool.h>

/* A function that only one side has under this name. */
struct unmatched {
    const char *name, *file;
    uint32_t module;
    enum side side;
    bool merges_namesakes; /* its side has one row for all functions of a name */

    size_t first;           /* the answer: the first of those that are one function with it */
    const char *group_name; /* for the first of a group: what to call them all; else NULL */
};

/* Where it cannot tell which of several functions became which, they form one group, so that none
 * escapes a comparison. The names of groups are kept in `texts`. */
void group_renamed(struct unmatched *functions, size_t count, struct strings *texts);

#endif
