/* The operations that make a new result. */
#include "plugins/measure/advice.h"
#include "plugins/measure/ranks.h"
#include <profmux/sdk/facts.h>
#include <profmux/sdk/file.h>
#include <profmux/sdk/measurement.h>
#include <profmux/sdk/notes.h>
#include <profmux/sdk/parallel_job.h>
#include <profmux/sdk/tables.h>
#include <profmux/sdk/values.h>

#include <errno.h>
#include <string.h>
#include <unistd.h>

static const char manifest[] = {
#include "plugins/measure/manifest.json.inc"
};

/* ---- Answering ------------------------------------------------------------------------------ */

/* Calls an operation on the stored result, with those of our parameters that it shares. */
static int call_on_result(const char *operation, const pmx_value *params, pmx_result *result,
                          pmx_value *reply)
{
    AUTO_VALUE pmx_value *own = pmx_new_map();
    PMX_EACH (declared, pmx_get(pmx->describe(operation), "params"))
        value_pick(own, params, KEYS(pmx_text(declared, "name", "")));
    value_pick(own, pmx->result_info(result), KEYS("result_id"));
    return pmx->call(operation, own, reply);
}

static void put_tables(pmx_result *result, pmx_value *reply)
{
    put_timechart(reply, result);
    put_roofline(reply, result);
    add_report_notes(reply, result);
}

/* A tracer finds nothing in a program that makes none of its calls. The warnings say so. */
static int put_hotspots(pmx_result *result, const pmx_value *params, pmx_value *reply)
{
    if (pmx->result_count(result, PMX_METRICS))
        return call_on_result("report_hotspots", params, result, reply);
    pmx_list(reply, "rows");
    pmx_put_number(reply, "row_count_total", 0);
    pmx_put_flag(reply, "truncated", false);
    add_report_notes(reply, result);
    add_line(reply, "notes", "The result has no profile of functions.");
    return PMX_OK;
}

static int write_report(pmx_result *result, const pmx_value *params, pmx_value *reply)
{
    AUTO_VALUE pmx_value *request = pmx->value_copy(params);
    AUTO_VALUE pmx_value *written = pmx_new_map();
    pmx_put_copy(request, "output", pmx_get(params, "report"));
    int status = call_on_result("export", request, result, written);
    value_pick(reply, written, KEYS("path"));
    const char *path = pmx_text(written, "path", "");
    if (same(pmx_text(written, "format", NULL), "result") && !ends_with(path, ".pmx"))
        add_line(reply, "warnings",
                 "No format has the ending of %s, so it holds the result itself. For a page, end "
                 "`report` in .html.",
                 path);
    return status;
}

/* The result is already stored, so a copy that fails does not fail the request. */
static void copy_result(pmx_result *result, const char *output, pmx_value *reply)
{
    double rank = pmx_number(pmx->result_info(result), "rank", 0);
    AUTO_FREE char *dir =
        under_launcher() ? xasprintf("%s/rank-%.0f", output, rank) : xstrdup(output);
    AUTO_FREE char *earlier = xasprintf("%s/result.pmx", dir);
    if (is_file(earlier))
        add_line(reply, "warnings",
                 "The copy replaces an earlier one in %s, of which other files may remain.", dir);
    if (!copy_tree(pmx->result_dir(result), dir))
        add_line(reply, "warnings", "The result is stored, but its copy in %s failed: %s.", dir,
                 strerror(errno));
    for (const char *const *ending = KEYS(".html", ".svg", ".md", ".csv", ".json"); *ending;
         ending++)
        if (ends_with(output, *ending))
            add_line(reply, "warnings",
                     "%s is a folder with a copy of the result. For a file of that kind, give "
                     "`report` to `profile`, or call `export`.",
                     output);
}

/* One rank cannot see whether the others were given files of their own, so the first one warns. */
static void warn_of_shared_files(pmx_result *result, const pmx_value *params, pmx_value *reply)
{
    const pmx_value *facts = pmx->result_info(result);
    if (pmx_number(facts, "rank_count", 0) < 2 || pmx_number(facts, "rank", 0) != 0)
        return;
    if (pmx_get(params, "stdout"))
        add_line(reply, "warnings",
                 "Ranks that have the same `stdout` write over one another. Redirect the "
                 "launcher's output, or give each rank a file of its own.");
    if (pmx_get(params, "report"))
        add_line(reply, "warnings",
                 "`report` holds one rank alone: of those that name the same file, the last to "
                 "end. For all ranks, `export` the group '%s'.",
                 pmx_text(facts, "group", ""));
}

static int answer(const char *operation, pmx_result *result, const pmx_value *params,
                  pmx_value *reply)
{
    int status = PMX_OK;
    if (pmx_get(params, "output"))
        copy_result(result, pmx_text(params, "output", ""), reply);
    warn_of_shared_files(result, params, reply);
    if (same(operation, "profile"))
        status = put_hotspots(result, params, reply);
    else if (same(operation, "collect"))
        put_accounting(reply, result);
    else
        put_tables(result, reply);
    if (!status && pmx_get(params, "report"))
        status = write_report(result, params, reply);
    if (!status && same(operation, "profile"))
        put_advice(result, params, reply);
    if (!status)
        return PMX_OK;
    return pmx->fail(status, pmx_text(pmx->error(), "hint", NULL),
                     "the result is stored as %s, but: %s", pmx_text(reply, "result_id", ""),
                     pmx_text(pmx->error(), "message", ""));
}

/* ---- Making --------------------------------------------------------------------------------- */

static int run_repeats(struct measurement *measurement, const pmx_value *params)
{
    int repeats = (int)pmx_number(params, "repeat", 1), done = 0, status = PMX_OK;
    bool ends_by_itself = pmx_get(params, "command") || pmx_get(params, "duration_sec");
    pmx->progress(-1, ends_by_itself ? "measuring" : "measuring until Ctrl-C");
    while (done < repeats && !status && !measurement_failed(measurement)) {
        AUTO_FREE char *message = xasprintf("measuring, run %d of %d", done + 1, repeats);
        if (repeats > 1)
            pmx->progress((double)done / repeats, message);
        status = measurement_run(measurement);
        done += !status;
    }
    pmx_value *facts = pmx->result_info(measurement_result(measurement));
    if (done && status)
        add_line(facts, "warnings", "Only %d of %d runs were made: %s.", done, repeats,
                 pmx_text(pmx->error(), "message", ""));
    else if (done && done < repeats)
        add_line(facts, "warnings", "Only %d of %d runs were made.", done, repeats);
    return done ? PMX_OK : status;
}

static int measure(const char *operation, const pmx_value *params, pmx_value *reply)
{
    const char *output = pmx_text(params, "output", NULL);
    bool new_folder = output && !is_dir(output);
    if (output && (!make_dirs(output, 0777) || access(output, W_OK)))
        return fail_errno("cannot write to the output folder %s", output);
    struct measurement *measurement =
        measurement_start(same(operation, "profile") ? "collect" : operation, params);
    int status = measurement ? run_repeats(measurement, params) : pmx->status();
    if (!status)
        status = measurement_publish(measurement, reply);
    if (status && new_folder)
        rmdir(output);
    if (!status)
        status = answer(operation, measurement_result(measurement), params, reply);
    measurement_free(measurement);
    return status;
}

static int import(const pmx_value *params, pmx_value *reply)
{
    AUTO_RESULT pmx_result *result = pmx->result_new(NULL);
    if (!result || pmx->result_import(result, pmx_text(params, "path", "")))
        return pmx->status();
    complete_facts(result);
    if (name_result(result, params) || write_timechart_csv(result) || pmx->result_publish(result))
        return pmx->status();
    put_stored_fields(reply, result);
    put_tables(result, reply);
    return PMX_OK;
}

static int operate(const char *operation, const pmx_value *params, pmx_value *reply)
{
    return same(operation, "import") ? import(params, reply) : measure(operation, params, reply);
}

static const struct pmx_plugin plugin = {
    PMX_PLUGIN_HEAD,      .kind = PMX_EXTENSION, .name = "measure",   .version = PACKAGE_VERSION,
    .manifest = manifest, .operate = operate,    .merge = merge_ranks};
PMX_PLUGIN(plugin)
