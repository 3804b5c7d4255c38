#include "plugins/compare/schedule.h"

#include <math.h>

#define FIRST_LOOK 4
#define LOOK_GROWTH 1.3
#define LOOKS_TO_SPEND_HALF 8.0
#define PAIRS_TO_PASS 30
#define TIME_TO_PASS_SEC 10

struct schedule schedule_new(uint64_t seed)
{
    return (struct schedule){.next_look = FIRST_LOOK, .random = {seed, seed >> 16, seed >> 32}};
}

/* Every four runs are ABBA or BAAB, by lot, so that a steady drift or an advantage of going first
 * cancels instead of depending on luck. */
enum side schedule_leader(struct schedule *schedule)
{
    bool candidate =
        schedule->pairs % 2 ? schedule->leader == BASELINE : erand48(schedule->random) < 0.5;
    return schedule->leader = candidate ? CANDIDATE : BASELINE;
}

static double unspent_after(uint32_t looks)
{
    return LOOKS_TO_SPEND_HALF / (LOOKS_TO_SPEND_HALF + looks);
}

double schedule_look(struct schedule *schedule, bool last)
{
    double unspent = unspent_after(schedule->looks);
    if (last)
        return unspent;
    if (schedule->pairs < schedule->next_look)
        return 0;
    schedule->next_look = (uint32_t)ceil(schedule->pairs * LOOK_GROWTH);
    return unspent - unspent_after(++schedule->looks);
}

bool schedule_may_pass(const struct schedule *schedule, double elapsed_sec)
{
    return schedule->pairs >= PAIRS_TO_PASS || elapsed_sec >= TIME_TO_PASS_SEC;
}
