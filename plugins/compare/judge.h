/* From evidence to findings, and through the decision table to an outcome. */
#ifndef COMPARE_JUDGE_H
#define COMPARE_JUDGE_H

#include "plugins/compare/evidence.h"
#include "plugins/compare/finding.h"

/* What takes part in the verdict. */
enum gate {
    GATE_WALL_TIME = 1,
    GATE_TOTAL = 2,
    GATE_FUNCTIONS = 4,
    GATE_PEAK_MEMORY = 8,
    GATE_OUTPUT = 16
};

struct rules {
    double threshold, noise_floor; /* fractions */
    bool plain;                    /* take every number at its word */
    double error_budget;           /* the part of the permitted error rates for this look */
    bool time_is_up;               /* an experiment can have no further runs */
    unsigned gate;                 /* of enum gate */
    bool allow_trades;             /* a loss passes if the whole gains, or if cost only moved */
};

enum method { PLAIN_RULE, SAMPLING_ERROR, REPEATED_RUNS, PAIRED_RUNS, EXACT_COUNTS };

/* What can be true of a comparison: the conditions of the decision table. */
enum condition {
    NEVER,
    ALWAYS,
    CANDIDATE_FLAWED,
    BASELINE_FLAWED,
    SAME_NUMBERS,
    OUTPUT_DIFFERS,
    OUTPUT_VARIES,
    WALL_TIME_WORSE,
    WALL_TIME_IN_DOUBT,
    WALL_TIME_BETTER,
    MEMORY_WORSE,
    MEMORY_IN_DOUBT,
    MEMORY_BETTER,
    TOTAL_WORSE,
    TOTAL_IN_DOUBT,
    TOTAL_BETTER,
    FUNCTION_WORSE,
    FUNCTION_SUSPECT,
    FUNCTION_IN_DOUBT,
    FUNCTION_BETTER,
    PROVEN_FASTER,
    NAMED_DIFFERENTLY,
    NEW_FUNCTIONS_UNJUDGED,
    ONE_PAIR,
    CONDITIONS
};

struct judgement {
    enum method method;
    struct finding total, resources[RESOURCES]; /* those that the evidence has */
    struct finding *functions;                  /* worst first */
    uint32_t function_count;

    enum change outcome;
    enum condition ground;          /* of the table's row that gave the outcome */
    const struct finding *decisive; /* what made that true, or NULL */
    bool clear;                     /* further runs are not worth their time */
};

struct judgement *judge(const struct evidence *evidence, const struct rules *rules);
void judgement_free(struct judgement *judgement);

#endif
