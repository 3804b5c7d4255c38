/* Two results, read into evidence and judged. */
#ifndef COMPARE_COMPARISON_H
#define COMPARE_COMPARISON_H

#include "plugins/compare/judge.h"

struct comparison {
    /* Set these first. */
    const pmx_value *params;
    pmx_result *result[SIDES];
    uint32_t pairs;          /* of `ab`: only so many runs of each side count. Else 0 */
    double seconds_per_pair; /* of `ab` */
    const char *flaw[SIDES]; /* why a side cannot be judged ("is empty"), or NULL; may be filled */

    uint32_t metric_id[SIDES];
    struct pmx_metric metric;
    bool synthetic, other_cpu;
    struct matching *matching;
    struct evidence evidence;
    struct rules rules;
    struct judgement *judgement;
};

extern const char *const side_names[SIDES];

/* Each may be called again, as the results grow. */
int comparison_read(struct comparison *comparison);
void comparison_judge(struct comparison *comparison, double allowance, bool plain);
void comparison_free(struct comparison *comparison); /* but not its results */

/* How the run or runs behind these facts failed ("was killed by signal 11"), or NULL. Yours to
 * free. */
char *failure_of(const pmx_value *facts);
bool is_lone_rank(const pmx_value *facts); /* one of several, rather than their merged group */

#endif
