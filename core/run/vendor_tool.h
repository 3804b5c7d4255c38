/* A vendor's tool, run for a backend. */
#ifndef CORE_RUN_VENDOR_TOOL_H
#define CORE_RUN_VENDOR_TOOL_H

#include "core/run/program.h"

struct tool {
    pid_t pid;
    char *name;
    struct capture output;
    int status;          /* of wait(2) */
    int stop_at_start;   /* what cancelled() said then: a tool that comes later saves the work */
    double interrupt_at; /* when `duration_sec` is over, if it has the program without a stub */
    double tended_at, left_sec;
    struct stopping stopping;
};

/* `steps`, or NULL, are those of a program that the tool launches without the stub. */
struct tool *tool_spawn(const char *const *argv, const char *const *env, int out,
                        const struct words *steps);               /* or -1 */
void tool_tend(struct tool *tool, const struct program *program); /* the stub's, or NULL */
int tool_conclude(struct tool *tool, pmx_value *outcome);
void tool_free(struct tool *tool);

#endif
