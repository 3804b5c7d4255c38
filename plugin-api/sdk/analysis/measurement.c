#include <profmux/sdk/measurement.h>

#include <profmux/sdk/facts.h>
#include <profmux/sdk/file.h>
#include <profmux/sdk/host.h>
#include <profmux/sdk/notes.h>
#include <profmux/sdk/parallel_job.h>
#include <profmux/sdk/sources.h>
#include <profmux/sdk/tables.h>
#include <profmux/sdk/values.h>

#include <string.h>
#include <unistd.h>

#define WARNINGS_OF_LATER_RUNS 6

struct measurement {
    const char *operation;
    pmx_value *params;
    pmx_result *result;
    uint32_t runs;
    bool failed;
};

/* A name that a result is given must be one by which it can be found again. */
static int check_names(const pmx_value *params)
{
    for (const char *const *key = KEYS("label", "group"); *key; key++) {
        const char *name = pmx_text(params, *key, ""), *at = name;
        for (size_t length; *at && (length = utf8_decode(at, NULL));)
            at += length;
        if (*at || same(name, "last"))
            return pmx->fail(PMX_INVALID_ARGUMENT, "Choose another.",
                             "a `%s` must be valid UTF-8, and cannot be 'last'", *key);
    }
    return PMX_OK;
}

int name_result(pmx_result *result, const pmx_value *params)
{
    pmx_value *facts = pmx->result_info(result);
    value_pick(facts, params, KEYS("label"));
    /* GitHub, GitLab, Jenkins, Buildkite, CircleCI, Azure and Bitbucket. A copy of a result keeps
     * its own. */
    for (const char *const *name =
             KEYS("GITHUB_SHA", "CI_COMMIT_SHA", "GIT_COMMIT", "BUILDKITE_COMMIT", "CIRCLE_SHA1",
                  "BUILD_SOURCEVERSION", "BITBUCKET_COMMIT");
         *name; name++)
        if (env_text(*name) && !pmx_get(pmx_get(facts, "tags"), "commit") &&
            !pmx_get(facts, "stored_on"))
            pmx_put_text(pmx_map(facts, "tags"), "commit", env_text(*name));
    PMX_EACH (tag, pmx_get(params, "tags")) {
        AUTO_FREE char *key = xstrdup(pmx->value_text(tag));
        char *text = key;
        strsep(&text, "=");
        if (!text || !*key)
            return pmx->fail(PMX_INVALID_ARGUMENT, "Write KEY=VALUE, as in commit=4f2a.",
                             "`tags` has '%s', which is no tag", pmx->value_text(tag));
        pmx_put_text(pmx_map(facts, "tags"), key, text);
    }
    return check_names(params);
}

static char *describe_target(const pmx_value *params)
{
    struct buf target = {0};
    buf_command(&target, pmx_get(params, "command"));
    if (pmx_get(params, "pid"))
        buf_printf(&target, "pid %.0f", pmx_number(params, "pid", 0));
    PMX_EACH (pid, pmx_get(params, "pids"))
        buf_printf(&target, "%s%.0f", target.length ? ", " : "pid ", pmx->value_number(pid));
    if (!target.length)
        buf_puts(&target, "system");
    return buf_take(&target);
}

static void put_first_facts(const struct measurement *measurement, pmx_value *facts)
{
    const pmx_value *params = measurement->params;
    AUTO_FREE char *target = describe_target(params);
    pmx_put_text(facts, "target", target);
    pmx_put_text(facts, "analysis", pmx_text(params, "config", measurement->operation));
    if (cpu_model())
        pmx_put_text(facts, "cpu_model", cpu_model());
    value_pick(facts, params, KEYS("interval_ms", "accept_exit_codes"));
    launcher_put_facts(facts, pmx_text(params, "group", NULL));
}

struct measurement *measurement_start(const char *operation, const pmx_value *params)
{
    struct measurement *measurement = xcalloc(1, sizeof *measurement);
    measurement->operation = operation;
    measurement->params = pmx_new_map();
    PMX_EACH (declared, pmx_get(pmx->describe(operation), "params")) {
        const char *name = pmx_text(declared, "name", "");
        const pmx_value *given = pmx_get(params, name);
        pmx_put_copy(measurement->params, name, given ? given : pmx_get(declared, "default"));
    }
    if (!prepare_launch(operation, measurement->params))
        measurement->result = pmx->result_new(NULL);
    if (!measurement->result || name_result(measurement->result, params)) {
        measurement_free(measurement);
        return NULL;
    }
    return measurement;
}

/* The first run's tables and notes stand for all. */
static int add_later_run(struct measurement *measurement, pmx_result *run)
{
    pmx_value *facts = pmx->result_info(measurement->result), *theirs = pmx->result_info(run);
    int status = pmx->result_merge(measurement->result, run, PMX_AS_REPEAT, measurement->runs);
    if (status)
        return status;
    merge_facts(facts, theirs, PMX_AS_REPEAT);
    limit_notes_to(facts, "the first run");
    PMX_EACH (warning, pmx_get(theirs, "warnings"))
        if (pmx->value_text(warning) &&
            (measurement->failed || pmx_count(pmx_get(facts, "warnings")) < WARNINGS_OF_LATER_RUNS))
            add_line(facts, "warnings", "%s", pmx->value_text(warning));
    pmx_table *table;
    for (uint32_t id = 1; (table = pmx->get_table(run, id)); id++)
        if (!is_table_of_program(pmx_text(pmx->table_info(table), "name", "")))
            add_line(facts, "notes", "The tables are those of the first run.");
    return PMX_OK;
}

static int run_into(struct measurement *measurement, pmx_result *run)
{
    pmx_value *facts = pmx->result_info(run);
    put_first_facts(measurement, facts);
    int status = pmx->measure(measurement->operation, measurement->params, run);
    measurement->failed = run_failed(facts);
    if (status)
        return status;
    if (!measurement->failed)
        pmx->value_put(facts, "output_tail", NULL);
    complete_facts(run);
    if (run != measurement->result && (status = add_later_run(measurement, run)))
        return status;
    pmx_value *entry = pmx_map(pmx_list(pmx->result_info(measurement->result), "runs"), NULL);
    value_pick(entry, facts, KEYS(RUN_FACTS));
    value_pick(entry, pmx_get(facts, "metrics"), KEYS("ready_sec"));
    measurement->runs++;
    return PMX_OK;
}

int measurement_run(struct measurement *measurement)
{
    if (!measurement->runs)
        return run_into(measurement, measurement->result);
    AUTO_RESULT pmx_result *run = pmx->result_new(measurement->result);
    if (!run)
        return pmx->status();
    int status = run_into(measurement, run);
    if (status)
        remove_tree(pmx->result_dir(run));
    else
        rmdir(pmx->result_dir(run)); /* if it is empty */
    return status;
}

bool measurement_failed(const struct measurement *measurement)
{
    return measurement->failed;
}

pmx_result *measurement_result(struct measurement *measurement)
{
    return measurement->result;
}

int measurement_publish(struct measurement *measurement, pmx_value *reply)
{
    pmx_result *result = measurement->result;
    if (same(pmx_text(pmx->result_info(result), "mode", NULL), "real"))
        sources_record(result);
    int status = write_timechart_csv(result);
    if (status || (status = pmx->result_publish(result)))
        return status;
    put_stored_fields(reply, result);
    return PMX_OK;
}

void measurement_free(struct measurement *measurement)
{
    if (!measurement)
        return;
    pmx->result_close(measurement->result);
    pmx->value_free(measurement->params);
    free(measurement);
}
