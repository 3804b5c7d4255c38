/* Made-up runs of a program on a noisy machine, fed to the real schedule and judge. */
#ifndef TESTS_COMPARE_SIMULATION_H
#define TESTS_COMPARE_SIMULATION_H

#include "plugins/compare/judge.h"

#define SLOWED_FUNCTION 2 /* has a 30% share in every program */

enum program {
    STEADY_LOOP, /* 60/30/10, which a timer samples almost exactly */
    SCRIPT       /* 20/30 and 200 small functions, sampled at random */
};

enum machine { QUIET, HEAVY_TAILS, DRIFTING, TWO_SPEEDS, FIRST_RUN_SLOWER, MACHINES };

struct scenario {
    enum program program;
    enum machine machine;
    double samples;       /* in a run of the baseline */
    double slowdown;      /* of SLOWED_FUNCTION, as a fraction */
    uint32_t runs[SIDES]; /* for `ab`, the most pairs there is time for */
    bool plain;
};

struct outcomes {
    unsigned count[INCONCLUSIVE + 1];
    unsigned named;   /* regressions blamed on SLOWED_FUNCTION */
    unsigned covered; /* its interval held the true change */
    double mean_pairs;
};

/* The same scenario always gives the same outcomes. */
struct outcomes simulate_ab(const struct scenario *scenario, unsigned trials);
struct outcomes simulate_compare(const struct scenario *scenario, unsigned trials);

#endif
