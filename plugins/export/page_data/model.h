/* A profile as the page gets it: only what a sample leads to, so that it names nothing outside the
 * selection. The page adds it up itself, for whatever part its reader chooses. */
#ifndef EXPORT_PAGE_DATA_MODEL_H
#define EXPORT_PAGE_DATA_MODEL_H

#include "plugins/export/calltree.h"

/* In each list, item 0 stands for "none": the root of all stacks, and its function "all". */

struct page_function {
    const char *name;
    char *label; /* for a table, where that is not the name; else NULL */
    uint32_t in_tree;
    uint32_t module, file, line, hue;
    uint32_t wait; /* 1 for a made-up function such as "[waiting in futex]" */
};

struct page_frame {
    uint32_t function, file, line;
    uint32_t inlined;
    double address; /* 0 unless the result holds machine code */
    uint32_t own;   /* not part of the key: whether it is the user's own code */
};

struct page_stack {
    uint32_t parent, frame; /* a parent comes before its child */
};

struct page_thread {
    struct page_thread_key {
        uint32_t rank, repeat, pid, tid;
        const char *name; /* of a thread without an id; else NULL */
    } key;
    struct pmx_labels labels; /* of its costliest sample, as a thread can be renamed */
    double costliest;
};

/* What one stack cost one thread in one step of time. Steps count from 1; 0 is an unknown time. */
struct page_sample {
    uint32_t metric, stack, thread, step;
    double value, count;
};

/* The metrics of a comparison. */
enum { CANDIDATE_VALUE = 1, BASELINE_VALUE, SURE_CHANGE };

struct page_model {
    struct calltree tree;
    struct page_function *functions; /* in the order of their labels */
    uint32_t function_count;
    uint32_t *function_of_tree; /* by the tree's function; 0 if the page does not have it */
    struct strings modules, files;
    struct records frames, stacks, threads; /* item n is record n + 1 */
    struct records samples;                 /* by metric */
    double step_sec;                        /* 0 if no sample has a time */
};

/* The job has a metric; in a comparison, one that adds up. */
void page_model_build(const struct job *job, struct page_model *model);
void page_model_free(struct page_model *model);
#define AUTO_PAGE_MODEL __attribute__((cleanup(page_model_free)))

#endif
