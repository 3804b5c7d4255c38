#include "plugins/results/wait.h"

#include "plugins/results/lookup.h"
#include <profmux/sdk/facts.h>
#include <profmux/sdk/file.h>
#include <profmux/sdk/host.h>
#include <profmux/sdk/parallel_job.h>
#include <profmux/sdk/tables.h>
#include <profmux/sdk/values.h>

#include <string.h>

#define WAIT_POLL_SEC 0.02

static char *newest_job_named(const char *name)
{
    if (!same(name, "last"))
        return is_stored(name) ? NULL : job_newest("label", name);
    return scheduler_job() ? job_newest("stored_in_job", scheduler_job())
                           : job_newest("stored_on", host_name());
}

/* `last` or a label means the newest background job of that name, unless that has ended and a
 * result of the name is newer. */
static char *awaited_id(const char *name)
{
    AUTO_FREE char *newest = newest_job_named(name);
    AUTO_WORDS struct words ids = {0};
    bool is_group;
    if (newest && !lookup(name, &ids, &is_group) && strcmp(words_argv(&ids)[0], newest) > 0) {
        AUTO_VALUE pmx_value *job = pmx->job_state(newest, PMX_READ_JOB);
        if (!same(pmx_text(job, "state", NULL), "running") &&
            !same(pmx_text(pmx_get(job, "reply"), "candidate_id", NULL), words_argv(&ids)[0]))
            return xstrdup(words_argv(&ids)[0]);
    }
    return xstrdup(newest ? newest : name);
}

int wait_for_job(const pmx_value *params, pmx_value *reply)
{
    AUTO_FREE char *id = awaited_id(pmx_text(params, "result_id", ""));
    double deadline = monotonic_seconds() + pmx_number(params, "max_wait_sec", 0);
    pmx->progress(-1, "waiting");
    for (bool first = true;; first = false) {
        AUTO_VALUE pmx_value *job = pmx->job_state(id, PMX_READ_JOB);
        if (!job)
            break;
        bool running = same(pmx_text(job, "state", NULL), "running");
        bool cancels = running && first && pmx_flag(params, "cancel");
        AUTO_VALUE pmx_value *cancelled = cancels ? pmx->job_state(id, PMX_CANCEL_JOB) : NULL;
        if (cancels && !cancelled)
            return pmx->status();
        if (!running || monotonic_seconds() >= deadline) {
            pmx_put_text(reply, "result_id", id);
            put_all(reply, pmx_get(job, "reply"));
            value_pick(reply, job, KEYS("state", "operation", "error"));
            return PMX_OK;
        }
        if (pmx->process_wait(NULL, -1, WAIT_POLL_SEC))
            return pmx->fail(PMX_CANCELLED, "The work goes on: wait again, or with `cancel`.",
                             "the wait was cancelled");
    }
    AUTO_RESULT pmx_result *result = pmx->result_open(id);
    if (!result)
        return pmx->status();
    put_stored_fields(reply, result);
    pmx_put_text(reply, "state", "done");
    put_timechart(reply, result);
    put_roofline(reply, result);
    pmx_put_text(reply, "operation", pmx_get(reply, "ceilings") ? "roofline" : "collect");
    if (pmx_get(reply, "counters"))
        pmx_put_text(reply, "operation", "timechart");
    return PMX_OK;
}
