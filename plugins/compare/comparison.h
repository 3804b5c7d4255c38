/* Two results, read into evidence and judged. */
#ifndef COMPARE_COMPARISON_H
#define COMPARE_COMPARISON_H

#include "plugins/compare/judge.h"

struct comparison {
    /* Set these first. */
    const pmx_value *params;
    pmx_result *result[SIDES];
    const char *failure[SIDES]; /* why a side cannot be judged ("timed out"), or NULL */
    /* Of `ab`. */
    uint32_t pairs; /* only so many runs of each side count */
    bool is_experiment, time_is_up;
    bool counts_repeat; /* each side's exact counts were those of its warm-up */
    double seconds_per_pair, time_allowed;
    enum outputs outputs;

    uint32_t metric_id[SIDES];
    struct pmx_metric metric;
    bool synthetic, other_cpu;
    bool empty[SIDES];
    unsigned gate; /* of enum gate */
    struct matching *matching;
    struct evidence evidence;
    struct rules rules;
    struct judgement *judgement;
};

extern const char *const side_names[SIDES];

/* Each may be called again, as the results grow. */
int comparison_read(struct comparison *comparison);
void comparison_judge(struct comparison *comparison, double error_budget, bool plain);
/* A function's loss. A ratio or mean moves the total only by the function's share. */
double effect_on_total(const struct comparison *comparison, const struct finding *function);
void comparison_free(struct comparison *comparison); /* but not its results */

/* How the run or runs behind these facts failed ("was killed by signal 11"), or NULL. Yours to
 * free. */
char *failure_of(const pmx_value *facts);
int fail_for_side(enum side side); /* names the side in the last error */
uint64_t count_runs(pmx_result *result);
bool is_exact(const pmx_value *facts, const char *metric); /* counted, not sampled or timed */
bool is_lone_rank(const pmx_value *facts); /* one of several, rather than their merged group */

#endif
