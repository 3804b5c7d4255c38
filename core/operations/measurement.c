#include "core/operations/measurement.h"

#include "core/base/error.h"
#include "core/base/machine.h"
#include "core/base/value.h"
#include "core/config/policy.h"
#include "core/operations/notes.h"
#include "core/operations/operations.h"
#include "core/plugins/backends.h"
#include "core/result/derived.h"
#include "core/result/merge.h"
#include "core/result/sources.h"
#include "core/run/current_run.h"
#include "core/run/launch_steps.h"
#include "core/run/process.h"
#include "core/store/store.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/parallel_job.h>
#include <profmux/sdk/values.h>

#include <stdio.h>

#define WARNINGS_OF_LATER_RUNS 6

struct measurement {
    const char *operation;
    pmx_value *params;
    const struct plugin *backend;
    pmx_result *result;
    uint32_t runs;
    bool spoiled;
};

static int check_target(const char *operation, const pmx_value *params)
{
    static bool cpus[MAX_CPUS];
    bool launches = pmx_get(params, "command");
    int targets = launches + (pmx_get(params, "pid") != NULL) + pmx_flag(params, "system_wide");
    const char *affinity = pmx_text(params, "affinity", NULL);
    if (same(operation, "collect") && targets != 1)
        return fail(
            PMX_INVALID_ARGUMENT,
            "Give a command (`-- PROGRAM ARGS`), or `pid` or system_wide with duration_sec.",
            targets ? "give only one of a command, `pid` and system_wide"
                    : "there is nothing to profile");
    if (!launches && !pmx_get(params, "duration_sec"))
        return fail(PMX_INVALID_ARGUMENT, "Give duration_sec, such as 5.",
                    "without a command, %s needs duration_sec to know when to stop", operation);
    for (const char *const *key = KEYS("working_dir", "env", "env_file"); *key && !launches; key++)
        if (pmx_get(params, *key))
            return fail(PMX_INVALID_ARGUMENT, "Leave it out, or give a command.",
                        "%s is only for a program that is launched", *key);
    if (affinity && !parse_cpu_list(affinity, cpus, MAX_CPUS))
        return fail(PMX_INVALID_ARGUMENT, "Write CPU numbers and ranges, such as 0-3,8.",
                    "affinity '%s' is not a list of CPUs", affinity);
    AUTO_WORDS struct words steps = {0};
    /* Here too, since a stranger's backend might launch the program by its own means. */
    return launches && policy_limits_programs() ? launch_plan(params, NULL, &steps) : PMX_OK;
}

static void put_first_facts(const struct measurement *measurement, pmx_value *facts)
{
    const pmx_value *params = measurement->params;
    AUTO_BUF struct buf target = {0};
    buf_command(&target, pmx_get(params, "command"));
    if (pmx_get(params, "pid"))
        buf_printf(&target, "pid %.0f", pmx_number(params, "pid", 0));
    pmx_put_text(facts, "target", target.length ? target.data : "system");
    pmx_put_text(facts, "analysis", pmx_text(params, "config", measurement->operation));
    pmx_put_text(facts, "backend", measurement->backend->table.name);
    pmx_put_text(facts, "mode", backend_mode(measurement->backend));
    if (cpu_model())
        pmx_put_text(facts, "cpu_model", cpu_model());
    value_pick(facts, params, KEYS("label", "interval_ms"));
    launcher_put_facts(facts, pmx_text(params, "group", NULL));
}

struct measurement *measurement_start(const char *operation, const pmx_value *params)
{
    const pmx_value *declaration = NULL;
    struct measurement *measurement = xcalloc(1, sizeof *measurement);
    measurement->operation = operation;
    measurement->params = operation_admit(operation, params, &declaration);
    if (measurement->params && !check_target(operation, measurement->params))
        measurement->backend = backend_choose(operation, measurement->params);
    if (measurement->backend)
        measurement->result = store_begin();
    if (!measurement->backend || !measurement->result) {
        measurement_free(measurement);
        return NULL;
    }
    put_first_facts(measurement, measurement->result->info);
    return measurement;
}

static int call_backend(const struct measurement *measurement, pmx_result *run)
{
    const struct plugin *backend = measurement->backend;
    const pmx_value *params = measurement->params;
    double started_at = monotonic_seconds();
    run_begin(params);
    int status =
        same(measurement->operation, "timechart")  ? PLUGIN_CALL(backend, timechart(params, run))
        : same(measurement->operation, "roofline") ? PLUGIN_CALL(backend, roofline(params, run))
                                                   : PLUGIN_CALL(backend, collect(params, run));
    run_end(run->info);
    process_abort_all();
    if (status || (status = result_check_use(run, backend->table.name)))
        return status;
    if (!pmx_get(run->info, "elapsed_sec"))
        pmx_put_number(run->info, "elapsed_sec", monotonic_seconds() - started_at);
    if (!run_is_spoiled(run->info))
        value_put(run->info, "output_tail", NULL);
    put_cpu_time(run);
    add_ending_warnings(run->info);
    return PMX_OK;
}

/* Takes `run` over. The first one becomes the result, and its tables and notes stand for all. */
static void add_run(struct measurement *measurement, pmx_result *run)
{
    pmx_value *entry = pmx_new_map();
    value_pick(entry, run->info, KEYS(RUN_FACTS));
    if (!measurement->runs) {
        result_free(measurement->result);
        measurement->result = run;
    } else {
        pmx_value *facts = measurement->result->info;
        merge_profile(measurement->result, run, AS_REPEAT, measurement->runs);
        merge_facts(facts, run->info, AS_REPEAT);
        merge_metrics(facts, run->info, AS_REPEAT);
        PMX_EACH (warning, pmx_get(run->info, "warnings"))
            if (value_text(warning) &&
                (measurement->spoiled ||
                 pmx_count(pmx_get(facts, "warnings")) < WARNINGS_OF_LATER_RUNS))
                add_line(facts, "warnings", "%s", value_text(warning));
        if (run->table_count)
            add_line(facts, "notes", "The tables are those of the first run.");
        result_free(run);
    }
    value_put(pmx_list(measurement->result->info, "runs"), NULL, entry);
    measurement->runs++;
}

int measurement_run(struct measurement *measurement)
{
    const pmx_result *whole = measurement->result;
    AUTO_FREE char *dir = measurement->runs
                              ? xasprintf("%s/run-%u", whole->dir, measurement->runs + 1)
                              : xstrdup(whole->dir);
    if (!make_dirs(dir, 0777))
        return fail_errno("cannot make %s", dir);
    pmx_result *run = result_new(dir);
    value_pick(run->info, whole->info, KEYS("result_id", "created_at", "host"));
    put_first_facts(measurement, run->info);
    int status = call_backend(measurement, run);
    measurement->spoiled = run_is_spoiled(run->info);
    bool later = measurement->runs;
    if (status)
        result_free(run);
    else
        add_run(measurement, run);
    if (later && status)
        remove_tree(dir);
    else if (later)
        remove(dir); /* if it is empty */
    return status;
}

bool measurement_spoiled(const struct measurement *measurement)
{
    return measurement->spoiled;
}

pmx_result *measurement_result(struct measurement *measurement)
{
    return measurement->result;
}

void put_stored_fields(pmx_value *reply, pmx_result *result)
{
    for (const char *const *key = KEYS("result_id", "analysis", "mode", "backend", "target",
                                       "app_exit_code", "app_signal", "elapsed_sec");
         *key; key++) {
        const pmx_value *fact = pmx_get(result->info, *key);
        value_put(reply, *key, fact ? value_copy(fact) : value_new(PMX_NULL, 0, NULL));
    }
    pmx_put_text(reply, "result_dir", result->dir);
    pmx_put_flag(reply, "timed_out", pmx_flag(result->info, "timed_out"));
    value_pick(reply, result->info, KEYS("cancelled", "warnings", "output_tail"));
    pmx_list(reply, "warnings");
}

int measurement_publish(struct measurement *measurement, pmx_value *reply)
{
    pmx_result *result = measurement->result;
    if (same(pmx_text(result->info, "mode", NULL), "real"))
        sources_record(result);
    int status = result_check_use(result, measurement->backend->table.name);
    if (status || (status = write_timechart_csv(result)) || (status = store_publish(result)))
        return status;
    put_stored_fields(reply, result);
    return PMX_OK;
}

void measurement_free(struct measurement *measurement)
{
    if (!measurement)
        return;
    store_abandon(measurement->result);
    value_free(measurement->params);
    free(measurement);
}
