/* The operations on the store as a whole. */
#include "core/base/error.h"
#include "core/base/pulse.h"
#include "core/base/value.h"
#include "core/operations/handlers.h"
#include "core/operations/open.h"
#include "core/run/process.h"
#include "core/store/jobs.h"
#include "core/store/lookup.h"
#include "core/store/store.h"
#include <profmux/sdk/facts.h>
#include <profmux/sdk/file.h>
#include <profmux/sdk/host.h>
#include <profmux/sdk/parallel_job.h>
#include <profmux/sdk/tables.h>
#include <profmux/sdk/values.h>

#include <math.h>
#include <string.h>

#define FAULTS_TO_NAME 20
#define WAIT_POLL_SEC 0.02
#define SEC_PER_DAY 86400

static pmx_value *list_entry(pmx_value *facts, const char *id)
{
    pmx_value *entry = pmx_new_map();
    AUTO_FREE char *dir = store_path(id);
    pmx_put_text(entry, "result_id", id);
    pmx_put_text(entry, "result_dir", dir);
    pmx_put_text(entry, "server", PACKAGE_NAME);
    for (const char *const *key =
             KEYS("analysis", "mode", "created_at", "target", "label", "backend", "host");
         *key; key++)
        pmx_put_text(entry, *key, pmx_text(facts, *key, NULL));
    value_pick(entry, facts, KEYS("group", "rank", "tags"));
    return entry;
}

int op_list_results(const pmx_value *params, pmx_value *reply)
{
    AUTO_WORDS struct words ids = {0};
    int status = store_ids(&ids);
    const char *label = pmx_text(params, "label", NULL);
    AUTO_BUF struct buf mention = {0};
    buf_json(&mention, pmx_get(params, "label"));
    pmx_value *results = pmx_list(reply, "results");
    pmx_list(reply, "notes");
    AUTO_FREE pmx_value **entries = xcalloc(ids.count, sizeof *entries);
    size_t found = 0, faults = 0;
    for (size_t i = ids.count; i-- && (double)found < pmx_number(params, "limit", INFINITY);) {
        AUTO_VALUE pmx_value *facts = store_facts(ids.items[i], label ? mention.data : NULL);
        if (!facts && error_status() != PMX_NOT_FOUND && ++faults <= FAULTS_TO_NAME)
            add_line(reply, "notes", "Not listed: %s. %s", error_message(),
                     pmx_text(error_value(), "hint", ""));
        if (facts && (!label || same(pmx_text(facts, "label", NULL), label)))
            entries[found++] = list_entry(facts, ids.items[i]);
    }
    while (found)
        value_put(results, NULL, entries[--found]);
    if (faults > FAULTS_TO_NAME)
        add_line(reply, "notes", "%zu more results cannot be read.", faults - FAULTS_TO_NAME);
    return status;
}

/* By age, only the user's own: a results folder may be a team's. */
static int choose_doomed(const pmx_value *params, struct words *doomed, size_t *foreign)
{
    AUTO_WORDS struct words all = {0};
    int status = pmx_get(params, "older_than_days") ? store_ids(&all) : PMX_OK;
    double limit = (double)time(NULL) + 1 - pmx_number(params, "older_than_days", 0) * SEC_PER_DAY;
    for (size_t i = 0; i < all.count && id_time(all.items[i]) < limit; i++) {
        if (store_is_own(all.items[i]))
            words_add(doomed, all.items[i]);
        else
            *foreign += store_is_result(all.items[i]);
    }
    PMX_EACH (name, pmx_get(params, "result_ids")) {
        AUTO_WORDS struct words ids = {0};
        bool is_group;
        if ((status = lookup(value_text(name), &ids, &is_group)))
            return fail_within(status, "nothing was deleted");
        for (size_t i = 0; i < ids.count; i++)
            words_add(doomed, ids.items[i]);
    }
    words_sort(doomed);
    return status;
}

int op_delete(const pmx_value *params, pmx_value *reply)
{
    if (!pmx_get(params, "result_ids") == !pmx_get(params, "older_than_days"))
        return fail(PMX_INVALID_ARGUMENT, "Name the results, or give `older_than_days`.",
                    "delete needs exactly one of `result_ids` and `older_than_days`");
    AUTO_WORDS struct words doomed = {0};
    size_t foreign = 0;
    int status = choose_doomed(params, &doomed, &foreign);
    pmx_list(reply, "notes");
    if (foreign)
        add_line(reply, "notes",
                 "Old results of other users were kept: %zu. Name one to delete it.", foreign);
    pmx_value *deleted = pmx_list(reply, "deleted");
    for (size_t i = 0; i < doomed.count && !status; i++) {
        if (i && same(doomed.items[i], doomed.items[i - 1]))
            continue;
        pulse_progress((double)i / (double)doomed.count, "deleting");
        status = store_remove(doomed.items[i]);
        job_remove(doomed.items[i]);
        if (status && i)
            fail_within(status, "%zu were deleted, up to %s, but", pmx_count(deleted),
                        doomed.items[i - 1]);
        pmx_put_text(deleted, NULL, doomed.items[i]);
    }
    if (!status)
        store_sweep();
    return status;
}

static char *newest_job_named(const char *name)
{
    if (!same(name, "last"))
        return store_has(name) ? NULL : job_newest("label", name);
    return scheduler_job() ? job_newest("stored_in_job", scheduler_job())
                           : job_newest("stored_on", host_name());
}

/* `last` or a label is the newest such work, unless it is over and a result is newer. */
static char *awaited_id(const char *name)
{
    AUTO_FREE char *newest = newest_job_named(name);
    AUTO_WORDS struct words ids = {0};
    bool is_group;
    if (newest && !lookup(name, &ids, &is_group) && strcmp(words_argv(&ids)[0], newest) > 0) {
        AUTO_VALUE pmx_value *job = job_load(newest);
        if (!same(pmx_text(job, "state", NULL), "running") &&
            !same(pmx_text(pmx_get(job, "reply"), "candidate_id", NULL), words_argv(&ids)[0]))
            return xstrdup(words_argv(&ids)[0]);
    }
    return xstrdup(newest ? newest : name);
}

int op_wait(const pmx_value *params, pmx_value *reply)
{
    AUTO_FREE char *id = awaited_id(pmx_text(params, "result_id", ""));
    double deadline = monotonic_seconds() + pmx_number(params, "max_wait_sec", 0);
    pulse_progress(-1, "waiting");
    for (bool first = true;; first = false) {
        AUTO_VALUE pmx_value *job = job_load(id);
        if (!job)
            break;
        bool running = same(pmx_text(job, "state", NULL), "running");
        if (running && first && pmx_flag(params, "cancel") && job_ask_cancel(id))
            return error_status();
        if (!running || monotonic_seconds() >= deadline) {
            pmx_put_text(reply, "result_id", id);
            put_all(reply, pmx_get(job, "reply"));
            value_pick(reply, job, KEYS("state", "operation", "error"));
            return PMX_OK;
        }
        if (process_wait(NULL, -1, WAIT_POLL_SEC))
            return fail(PMX_CANCELLED, "The work goes on: wait again, or with `cancel`.",
                        "the wait was cancelled");
    }
    AUTO_RESULT pmx_result *result = result_open(id);
    if (!result)
        return error_status();
    put_stored_fields(reply, result);
    pmx_put_text(reply, "state", "done");
    put_timechart(reply, result);
    put_roofline(reply, result);
    pmx_put_text(reply, "operation", pmx_get(reply, "ceilings") ? "roofline" : "collect");
    if (pmx_get(reply, "counters"))
        pmx_put_text(reply, "operation", "timechart");
    return PMX_OK;
}
