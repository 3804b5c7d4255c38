/* The stacks of a result, or of both sides of a comparison, merged by function. */
#ifndef EXPORT_CALLTREE_H
#define EXPORT_CALLTREE_H

#include "plugins/export/job.h"
#include <profmux/sdk/intern.h>
#include <profmux/sdk/matching.h>

struct function {
    const char *name, *module, *file; /* never NULL; the module is a file name */
    uint32_t line;
    uint32_t hue; /* in degrees: near that of its module */
};

/* A single result is the CANDIDATE side. */
struct call {
    uint32_t parent, function;
    uint32_t depth;
    uint32_t size; /* the calls in its subtree, itself included */
    double self[SIDES], total[SIDES];
    double sure_change; /* in a comparison: of its total, by the rows that surely changed */
};

/* Calls are in the order of a flame graph: depth first, and among siblings the largest first.
 * Call 0 is the root, whose function 0 is "all". Negative values count as 0. In a single result,
 * a blocked thread's stack ends in a made-up function, such as "[waiting in futex]". */
struct calltree {
    struct call *calls;
    struct function *functions;
    uint32_t call_count, function_count;
    uint32_t *call_of_stack; /* for the candidate's stacks */
    struct records waiting_calls;
    struct strings waits; /* the names of those made-up functions */
    uint32_t unlisted;    /* the function of that name; those of the waits follow it */
    /* One of these numbers the functions. */
    struct matching *matching;
    struct rollup *rollup;
};

/* Of the job's metric, which adds up. In a comparison the values are on the scale of its rows. */
void calltree_build(const struct job *job, struct calltree *tree);
void calltree_free(struct calltree *tree);
#define AUTO_CALLTREE __attribute__((cleanup(calltree_free)))

/* Of a single result's frame, and of what one of its threads waited in. */
uint32_t calltree_function_of_frame(const struct calltree *tree, uint32_t frame);
uint32_t calltree_function_of_wait(struct calltree *tree, const char *wait);
/* Of a sample or a slice of the candidate, with a value above 0. */
uint32_t calltree_call_of(const struct job *job, struct calltree *tree,
                          const struct pmx_sample *sample);
/* Fills `path`, which has room for the call's depth, with its functions, outermost first. */
void calltree_path(const struct calltree *tree, uint32_t call, uint32_t *path);

#endif
