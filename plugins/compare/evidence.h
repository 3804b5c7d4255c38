/* One metric of two results, by function and by run. Function 0 is the total. */
#ifndef COMPARE_EVIDENCE_H
#define COMPARE_EVIDENCE_H

#include "plugins/compare/difference.h"

#define MAX_RUNS 10000

/* A value is TOP / BOTTOM, or TOP alone if it adds up. SIZE gives a function its share. */
enum part { TOP, BOTTOM, SIZE, PARTS };

struct tally {
    double sum[PARTS];
    double samples[PARTS];
    uint32_t last_entry; /* from 1 */
};

struct ledger {
    uint32_t runs;
    struct tally *tallies;       /* by function */
    double (*run_totals)[PARTS]; /* by run */
    struct entry *entries;
    size_t entry_count, entry_capacity;
};

/* Figures of whole runs, as the kernel accounts for them. UNQUEUED_TIME is the wall time without
 * the time spent waiting for a CPU, and so without most of a busy machine's noise. Only a program
 * that does one thing at a time has it. */
enum resource { WALL_TIME, CPU_TIME, PEAK_MEMORY, UNQUEUED_TIME, RESOURCES };
enum outputs { OUTPUTS_UNKNOWN, OUTPUTS_MATCH, OUTPUTS_DIFFER };

struct evidence {
    uint32_t functions;
    bool adds_up, higher_is_better;
    bool paired;    /* the sides took turns */
    bool by_shares; /* a function's values are scaled as if every run had the baseline's total */
    bool exact;     /* the values are counts, which another run would repeat */
    struct ledger side[SIDES];

    struct series resources[RESOURCES][SIDES]; /* without runs where they are not known */
    bool total_by_kernel;                      /* the resource CPU_TIME stands for the total */
    double waiting_sec; /* of a run of the baseline: beside it, a little CPU time is no matter */

    const char *flaw[SIDES]; /* why a side cannot be judged ("is empty"), or NULL */
    bool mixes_namings;      /* the first release named one side's functions */
    enum outputs outputs;
};

/* Of a metric that adds up and should be low, until you say otherwise. */
struct evidence evidence_new(uint32_t functions, uint32_t baseline_runs, uint32_t candidate_runs);
void evidence_free(struct evidence *evidence);
/* Adds to the total too. `samples` is 0 for a value that was not sampled. */
void evidence_add(struct evidence *evidence, enum side side, uint32_t function, uint32_t run,
                  enum part part, double value, double samples);

bool evidence_has(const struct evidence *evidence, enum side side, uint32_t function);
bool evidence_has_resource(const struct evidence *evidence, enum resource resource);
/* Whether a side has so many samples of it that the other cannot lack them by chance. */
bool evidence_is_ample(const struct evidence *evidence, uint32_t function);
bool evidence_is_sampled(const struct evidence *evidence);
/* Whether the sides hold the very same numbers, as a result and its copy do. */
bool evidence_is_mirrored(const struct evidence *evidence);
/* For one run, on average; NaN for a mean or ratio without data. */
double evidence_value(const struct evidence *evidence, enum side side, uint32_t function);
double evidence_scale(const struct evidence *evidence); /* of the candidate, under `by_shares` */
/* The larger of its shares of the two sides, from 0 to 1. */
double evidence_share(const struct evidence *evidence, uint32_t function);
/* The share of a side that is in functions which the other side lacks. */
double evidence_unmatched(const struct evidence *evidence, enum side side);
/* Its `values` are yours to free. */
struct series evidence_series(const struct evidence *evidence, enum side side, uint32_t function);

#endif
