#include "core/base/pulse.h"

#include <stdio.h>

static struct pulse unwatched;
struct pulse *own_pulse = &unwatched;

void pulse_progress(double fraction, const char *message)
{
    pulse_beat();
    own_pulse->fraction = fraction;
    if (message)
        snprintf(own_pulse->message, sizeof own_pulse->message, "%s", message);
}

void pulse_set_plugin(const char *name)
{
    pulse_beat();
    snprintf(own_pulse->plugin, sizeof own_pulse->plugin, "%s", name);
}

void pulse_replace_group(pid_t old, pid_t group)
{
    for (int i = 0; i < PULSE_GROUPS; i++) {
        if (own_pulse->groups[i] == old) {
            own_pulse->groups[i] = group;
            return;
        }
    }
}
