/* One side of an experiment: its command's runs, each prepared for, and what they printed. */
#ifndef COMPARE_CONTESTANT_H
#define COMPARE_CONTESTANT_H

#include "plugins/compare/comparison.h"
#include <profmux/sdk/measurement.h>

/* Set `params` and `side`, and leave the rest 0. */
struct contestant {
    const pmx_value *params; /* of `ab` */
    enum side side;
    struct measurement *measurement;
    char *failure;      /* of its last run, or NULL */
    char *output_file;  /* has the standard output of its last run */
    uint64_t digest;    /* of that run's output and exit status */
    uint32_t runs;      /* with the warm-up */
    bool output_varies; /* between runs, or cannot be read */
    bool warm_up_differs;
};

/* Drops the profile so far. A `frequency_hz` of 0 leaves the rate to the user or the backend. */
int contestant_start(struct contestant *contestant, double frequency_hz);
/* A program that fails is no error here: see `failure`. */
int contestant_run(struct contestant *contestant);
pmx_result *contestant_result(const struct contestant *contestant);
const pmx_value *contestant_facts(const struct contestant *contestant);
/* ". Its output ends:" and the last lines of a failed run, or nothing. Yours to free. */
char *contestant_last_words(const struct contestant *contestant);
void contestant_free(struct contestant *contestant);

enum outputs compare_outputs(const struct contestant contestants[SIDES]);

#endif
