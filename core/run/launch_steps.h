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
    STEP_DROP = 'D', /* KEY=VALUE to unset, unless a tool has changed it */
    STEP_SET = 'E',
    STEP_CPUS = 'C',
    STEP_JOIN_GROUP = 'G', /* without it, the program gets a process group of its own */
    STEP_IN_PLACE = 'X',   /* the stub becomes the program */
};

int launch_plan(const pmx_value *params, const char *const *env, const char *const *wrapper,
                struct words *steps);
const char *launch_getenv(const char *name);

#endif
