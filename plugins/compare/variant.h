/* One side of an experiment: its command's runs, each prepared for, and what they printed. */
#ifndef COMPARE_VARIANT_H
#define COMPARE_VARIANT_H

#include "plugins/compare/comparison.h"
#include <profmux/sdk/measurement.h>

/* Set `params` and `side`, and leave the rest 0. */
struct variant {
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
int variant_start(struct variant *variant, double frequency_hz);
/* A program that fails is no error here: see `failure`. */
int variant_run(struct variant *variant);
pmx_result *variant_result(const struct variant *variant);
const pmx_value *variant_facts(const struct variant *variant);
/* ". Its output ends:" and the last lines of a failed run, or nothing. Yours to free. */
char *variant_last_words(const struct variant *variant);
void variant_free(struct variant *variant);

enum outputs compare_outputs(const struct variant variants[SIDES]);

#endif
