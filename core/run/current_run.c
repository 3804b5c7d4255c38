#include "core/run/current_run.h"

#include "core/base/pulse.h"
#include "core/base/scratch.h"
#include "core/base/signals.h"
#include "core/config/policy.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/values.h>

#include <math.h>

#define TOOL_START_SEC 10     /* what a tool may take to launch the program */
#define AFTER_DURATION_SEC 30 /* what a default time-out leaves beyond `duration_sec` */

static bool shared;
static double default_timeout;
static struct run run;

void run_configure(bool shares_stdio, double default_timeout_sec)
{
    shared = shares_stdio;
    default_timeout = default_timeout_sec;
}

bool run_shares_stdio(void)
{
    return shared;
}

static double timeout_for(const pmx_value *params)
{
    double planned =
        pmx_number(params, "duration_sec", 0) + pmx_number(params, "start_delay_sec", 0);
    double usual = INFINITY, longest = policy_limit_sec("max_timeout_sec");
    if (default_timeout > 0)
        usual = planned > 0 ? fmax(default_timeout, planned + AFTER_DURATION_SEC) : default_timeout;
    if (longest > 0) /* a duration of just that length must be able to finish */
        usual = fmin(usual, longest + (pmx_get(params, "duration_sec") ? 1 : 0));
    return pmx_number(params, "timeout_sec", usual);
}

struct run run_begin(const pmx_value *params)
{
    struct run outer = run;
    run = (struct run){.params = params, .timeout_sec = timeout_for(params)};
    run.deadline =
        monotonic_seconds() + run.timeout_sec + (pmx_get(params, "command") ? TOOL_START_SEC : 0);
    return outer;
}

void run_end(struct run outer, pmx_value *facts)
{
    bool until_cancelled = !pmx_get(run.params, "command") && !pmx_get(run.params, "duration_sec");
    if (run.timed_out) {
        pmx_put_flag(facts, "timed_out", true);
        pmx_put_number(facts, "timeout_sec", run.timeout_sec);
    } else if (interrupted() && !until_cancelled) {
        pmx_put_flag(facts, "cancelled", true);
    }
    /* A file in the scratch folder is a plugin's, which can see that it is missing. */
    const char *output = pmx_text(run.params, "stdout", NULL);
    if (!run.launched && (pmx_get(run.params, "stdin") || (output && !is_in_scratch(output))))
        add_line(facts, "warnings",
                 "`stdin` and `stdout` had no effect: the backend did not have profmux launch the "
                 "program.");
    outer.launched = run.launched;
    outer.deadline = 0; /* each inner run has its own */
    run = outer;
}

const pmx_value *run_params(void)
{
    return run.params;
}

double run_program_started(void)
{
    run.launched = true;
    run.deadline = monotonic_seconds() + run.timeout_sec;
    return run.timeout_sec;
}

void run_program_ended(void)
{
    run.deadline = 0;
}

int run_cancelled(void)
{
    pulse_beat();
    own_pulse->knows_of_cancel = interrupted();
    if (run.saving)
        return PMX_OK;
    if (interrupted())
        return PMX_CANCELLED;
    run.timed_out = run.timed_out || (run.deadline > 0 && monotonic_seconds() > run.deadline);
    return run.timed_out ? PMX_TIMEOUT : PMX_OK;
}

void run_set_saving(bool saving)
{
    run.saving = saving && run.params && run_cancelled();
}
