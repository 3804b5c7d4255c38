/* One run of the known program through `collect`, and the verdicts of the self-test. */
#ifndef SELFTEST_TRIAL_H
#define SELFTEST_TRIAL_H

#include "plugins/selftest/known_shape.h"
#include <profmux/sdk/buf.h>

#include <profmux/plugin.h>
#include <stdbool.h>

struct selftest {
    pmx_value *reply; /* `backend` is there once it is known */
    const char *program, *folder;
    pmx_value *stored; /* the replies of `collect`, whose results are to be removed */
    int trials;
    const char *wrapper; /* the words that a backend for one language needs before the program */
    bool has_hotspots;   /* as a config of uProf */
    bool names_functions;
};

struct trial {
    pmx_value *params; /* of `collect` */
    pmx_value *reply;  /* belongs to `stored`; NULL if it failed */
    char *failure;     /* the cause and the fix */
    bool refused;      /* it failed since a policy forbids it */
    char *record_path;
    struct buf record; /* empty if the program never ran */
    bool finished;     /* it came to its end by itself, and `times` is set */
    double times[KNOWN_FUNCTIONS];
};

void trial_prepare(struct selftest *test, struct trial *trial, const char *cpu_seconds,
                   const char *ending);
void trial_run(struct selftest *test, struct trial *trial);
bool trial_left_running(const struct trial *trial);
void trial_free(struct trial *trial); /* which also ends what was left running */
#define AUTO_TRIAL __attribute__((cleanup(trial_free)))

enum verdict { FAILED, PASSED, SKIPPED };
void judge(struct selftest *test, const char *name, enum verdict verdict, const char *format, ...)
    PRINTF_LIKE(4, 5);
bool was_refused_by_policy(void); /* the last failure */
char *last_failure(void);         /* the cause and the fix; yours to free */

#endif
