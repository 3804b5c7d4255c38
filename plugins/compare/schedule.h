/* The plan of an experiment: which side runs first, and when to look at the data. */
#ifndef COMPARE_SCHEDULE_H
#define COMPARE_SCHEDULE_H

#include <profmux/sdk/matching.h>

#include <stdbool.h>

struct schedule {
    uint32_t pairs; /* that are complete: yours to count */
    uint32_t looks, next_look;
    enum side leader;
    unsigned short random[3];
};

struct schedule schedule_new(uint64_t seed);
enum side schedule_leader(struct schedule *schedule); /* of the next pair */
/* The error_budget (see struct rules) of the look that is due after this pair, or 0 if none is. The
 * error budgets of all looks add up to 1, whenever the last comes. */
double schedule_look(struct schedule *schedule, bool last);
/* Whether enough was seen to stop at a pass: a stall in one run of seven shows only in many. */
bool schedule_may_pass(const struct schedule *schedule, double elapsed_sec);

#endif
