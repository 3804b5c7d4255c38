/* Finds the threads that idle through a run, whose waiting would bury that of the others. */
#ifndef NATIVE_SAMPLING_IDLE_H
#define NATIVE_SAMPLING_IDLE_H

#include "plugins/native/sampling/accounts.h"

void mark_idle_threads(const struct account_list *threads, double run_sec);

#endif
