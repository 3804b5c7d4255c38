/* The run that a backend is making: its parameters, and when it must stop. */
#ifndef CORE_RUN_CURRENT_RUN_H
#define CORE_RUN_CURRENT_RUN_H

#include <profmux/plugin.h>
#include <stdbool.h>

void run_configure(bool shares_stdio, double default_timeout_sec); /* once, for a worker */
bool run_shares_stdio(void);

struct run {
    const pmx_value *params;
    double timeout_sec, deadline; /* a deadline of 0 is none */
    bool timed_out, launched, saving;
};

/* A backend may measure with another, so run_end() goes back to the run that run_begin() gave. */
struct run run_begin(const pmx_value *params);
void run_end(struct run outer, pmx_value *facts); /* marks a time-out or a cancellation */
const pmx_value *run_params(void);
/* With a program, the time-out is for the program alone. */
double run_program_started(void); /* gives the time-out */
void run_program_ended(void);
int run_cancelled(void);
/* While a run that was cut short saves what it has, run_cancelled() gives PMX_OK. */
void run_set_saving(bool saving);

#endif
