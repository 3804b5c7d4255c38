/* What a worker shows its host while it works, in a page that they share. */
#ifndef CORE_BASE_PULSE_H
#define CORE_BASE_PULSE_H

#include <stdbool.h>
#include <sys/types.h>

#define PULSE_GROUPS 16

struct pulse {
    volatile unsigned beats;
    char plugin[64]; /* whose code runs; empty for the core's */
    char message[200];
    double fraction;
    volatile bool cancelled_by_client; /* set by the host; else a signal did it */
    volatile bool knows_of_cancel;
    /* The process groups to end if the worker dies. A tool's is negative. */
    pid_t groups[PULSE_GROUPS];
};

extern struct pulse *own_pulse;

static inline void pulse_beat(void)
{
    own_pulse->beats++;
}

void pulse_progress(double fraction, const char *message);
void pulse_set_plugin(const char *name);
void pulse_replace_group(pid_t old, pid_t group); /* 0 for none */

#endif
