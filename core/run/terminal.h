/* Lends our terminal, if we have one and are in its foreground, to a program's process group. */
#ifndef CORE_RUN_TERMINAL_H
#define CORE_RUN_TERMINAL_H

#include <stdbool.h>
#include <sys/types.h>

/* Unless we are a part of a pipeline, whose pager may need it: then only when the program asks. */
void terminal_offer(pid_t group);
bool terminal_take_back(pid_t group); /* whether the group had it */
/* The program was stopped. After Ctrl-Z we stop as well, and both go on together. */
void terminal_follow_stop(pid_t group, int signal);

#endif
