/* Finding and ending all that a process has started, whichever group or session it went to. */
#ifndef CORE_RUN_DESCENDANTS_H
#define CORE_RUN_DESCENDANTS_H

#include <stdbool.h>
#include <sys/types.h>

/* Gives how many were alive. What `spare` (or NULL) accepts is left out, with its own descendants.
 */
size_t signal_descendants(pid_t root, int signal, bool (*spare)(pid_t pid));
/* Ours that are alive, less those that an earlier call has counted. */
unsigned count_new_survivors(bool (*spare)(pid_t pid));
/* Kills and reaps ours. */
void end_descendants(bool (*spare)(pid_t pid));

/* A process that is asked to stop, and killed with its descendants if it takes too long. */
struct stopping {
    double ask_at, kill_at; /* 0: not planned */
    int signal;
};
void stopping_plan(struct stopping *stopping, int signal, double ask_in_sec, double kill_in_sec);
void stopping_tend(struct stopping *stopping, pid_t pid);
void signal_tree(pid_t pid, int signal);

#endif
