/* When a sampler that polls gets to run: promptly, at unforeseeable moments, and not too much. */
#ifndef NATIVE_SAMPLING_PACE_H
#define NATIVE_SAMPLING_PACE_H

#include <math.h>

/* Between half and one and a half times as long, so that no program keeps in step with it. */
double jittered(double seconds);

/* A share of a CPU, of which up to `most_sec` can be saved up. */
struct budget {
    double cpu_share, most_sec;
    double left_sec, filled_at, cpu_at_start;
};

void budget_start(struct budget *budget);
double budget_stop(struct budget *budget); /* gives the seconds to rest before the next start */

struct priority {
    int niceness, timer_slack_ns;
};

/* Lets this thread run as soon as its timer is due, as far as it may. Gives what to restore. */
struct priority priority_raise(void);
void priority_restore(struct priority before);

static inline double clamp(double value, double least, double most)
{
    return fmin(fmax(value, least), most);
}

#endif
