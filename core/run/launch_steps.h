/* How to launch the request's program, as a list of steps that the stub carries out. */
#ifndef CORE_RUN_LAUNCH_STEPS_H
#define CORE_RUN_LAUNCH_STEPS_H

#include <profmux/sdk/buf.h>

#include <profmux/plugin.h>

/* A step is one of these letters, and a text. */
enum step {
    STEP_PROGRAM = 'P',
    STEP_ARGUMENT = 'A',
    STEP_DIRECTORY = 'W',
    STEP_DROP = 'D',   /* KEY=VALUE to unset, unless a tool has changed it */
    STEP_SET = 'E',    /* a bare KEY unsets */
    STEP_APPEND = 'L', /* to a list of paths, after what a tool has put there */
    STEP_INPUT = 'I',
    STEP_OUTPUT = 'O',
    STEP_IGNORE_SIGNAL = 'S', /* any other signal is as it would be without a tool */
    STEP_CPUS = 'C',
    STEP_JOIN_GROUP = 'G', /* without it, the program gets a process group of its own */
    STEP_IN_PLACE = 'X',   /* the stub becomes the program */
    STEP_NO_STUB = 'N',    /* a tool launches the program by itself */
};

int launch_plan(const pmx_value *params, const char *const *env, const char *const *wrapper,
                struct words *steps);
/* In a new process: takes the steps that arrange its environment, folder, CPUs and streams. Gives
 * the one that failed, with errno, or 0. */
char launch_arrange(const struct words *steps);
/* The text of the first step of that kind, or NULL. */
const char *launch_step(const struct words *steps, enum step kind);
const char *launch_getenv(const char *name);

#endif
