/* The request's program, as the worker follows it through its stub. */
#ifndef CORE_RUN_PROGRAM_H
#define CORE_RUN_PROGRAM_H

#include "core/run/capture.h"
#include "core/run/descendants.h"
#include "core/run/stub.h"

#include <profmux/plugin.h>

struct program {
    pmx_result *result;
    struct words steps, stub_words;
    int listener, link; /* for a tool's stubs; to the present one */
    struct capture output;
    enum { PROGRAM_ABSENT, PROGRAM_HELD, PROGRAM_RUNNING } state;
    pid_t pid;
    int pidfd; /* of a program that took its stub's place; else -1 */
    bool in_place, own_group, past_duration;
    unsigned left_running; /* descendants that outlived it */
    double started_at, grace_sec;
    struct stopping stopping;
    struct stub_report failure; /* its `step` is 0 if there was none */
    pmx_value *facts;           /* of its end; of the first bad one, if a tool runs it again */
};

struct program *program_new(pmx_result *result, const char *const *env, const char *const *wrapper);
int program_spawn(struct program *program);  /* as our child, held before its exec */
int program_listen(struct program *program); /* for a tool to run `stub_words` */
void program_release(struct program *program);
void program_tend(struct program *program);
void program_changed(struct program *program, int status, const struct rusage *usage);
bool program_leaves_nothing(const struct program *program); /* whether its leftovers are ended */
/* Writes how it ended into the result and `outcome`. Fails if it could not be executed. */
int program_conclude(struct program *program, pmx_value *outcome);
void program_free(struct program *program);

#endif
