/* The operations that make a new result. */
#include "core/base/error.h"
#include "core/base/pulse.h"
#include "core/base/value.h"
#include "core/operations/measurement.h"
#include "core/operations/notes.h"
#include "core/operations/operations.h"
#include "core/operations/ops.h"
#include "core/operations/rows.h"
#include "core/plugins/importer.h"
#include "core/result/derived.h"
#include "core/result/file.h"
#include "core/store/store.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/parallel_job.h>
#include <profmux/sdk/values.h>

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* A result that is stored is never lost over its copy. */
static void copy_result(pmx_result *result, const char *output, pmx_value *reply)
{
    AUTO_FREE char *dir =
        under_launcher() ? xasprintf("%s/rank-%.0f", output, pmx_number(result->info, "rank", 0))
                         : xstrdup(output);
    AUTO_FREE char *earlier = xasprintf("%s/" RESULT_FILE, dir);
    if (is_file(earlier))
        add_line(reply, "warnings",
                 "The copy replaces an earlier one in %s, of which other files may remain.", dir);
    if (!copy_tree(result->dir, dir))
        add_line(reply, "warnings", "The result is stored, but its copy in %s failed: %s.", dir,
                 strerror(errno));
}

static int run_repeats(struct measurement *measurement, const pmx_value *params)
{
    int repeats = (int)pmx_number(params, "repeat", 1), done = 0, status = PMX_OK;
    pmx_value *facts = NULL;
    while (done < repeats && !status && !measurement_spoiled(measurement)) {
        AUTO_FREE char *message = xasprintf("measuring, run %d of %d", done + 1, repeats);
        pulse_progress(repeats > 1 ? (double)done / repeats : -1,
                       repeats > 1 ? message : "measuring");
        status = measurement_run(measurement);
        done += !status;
        facts = measurement_result(measurement)->info;
    }
    if (done && done < repeats)
        add_line(facts, "warnings", "Only %d of %d runs were made%s%s.", done, repeats,
                 status ? ": " : "", status ? error_message() : "");
    return done ? PMX_OK : status;
}

/* `report` adds to the reply what the operation shows of its result. */
static int measure(const char *operation, const pmx_value *params, pmx_value *reply,
                   int (*report)(pmx_result *, const pmx_value *, pmx_value *))
{
    AUTO_VALUE pmx_value *own = pmx_new_map();
    PMX_EACH (param, pmx_get(operation_describe(operation), "params"))
        value_pick(own, params, KEYS(pmx_text(param, "name", "")));
    const char *output = pmx_text(params, "output", NULL);
    bool new_folder = output && !is_dir(output);
    if (output && (!make_dirs(output, 0777) || access(output, W_OK)))
        return fail_errno("cannot write to the output folder %s", output);
    struct measurement *measurement = measurement_start(operation, own);
    int status = measurement ? run_repeats(measurement, params) : error_status();
    if (!status)
        status = measurement_publish(measurement, reply);
    if (status && new_folder)
        rmdir(output);
    if (!status && output)
        copy_result(measurement_result(measurement), output, reply);
    if (!status && report && (status = report(measurement_result(measurement), params, reply)))
        fail_within(status, "the result is stored as %s, but", pmx_text(reply, "result_id", ""));
    measurement_free(measurement);
    return status;
}

static int report_tables(pmx_result *result, const pmx_value *params, pmx_value *reply)
{
    (void)params;
    put_timechart(reply, result);
    put_roofline(reply, result);
    add_report_notes(reply, result);
    return PMX_OK;
}

/* A tracer finds nothing in a program that makes none of its calls. The warnings say so. */
static int report_hotspots(pmx_result *result, const pmx_value *params, pmx_value *reply)
{
    if (result->metrics.count)
        return put_hotspots(result, params, reply);
    pmx_list(reply, "rows");
    pmx_put_number(reply, "row_count_total", 0);
    pmx_put_flag(reply, "truncated", false);
    add_report_notes(reply, result);
    add_line(reply, "notes", "The result has no profile of functions.");
    return PMX_OK;
}

int op_collect(const pmx_value *params, pmx_value *reply)
{
    return measure("collect", params, reply, NULL);
}

int op_profile(const pmx_value *params, pmx_value *reply)
{
    return measure("collect", params, reply, report_hotspots);
}

int op_timechart(const pmx_value *params, pmx_value *reply)
{
    return measure("timechart", params, reply, report_tables);
}

int op_roofline(const pmx_value *params, pmx_value *reply)
{
    return measure("roofline", params, reply, report_tables);
}

int op_import(const pmx_value *params, pmx_value *reply)
{
    pmx_result *result = store_begin();
    if (!result)
        return error_status();
    int status = import_into(result, pmx_text(params, "path", ""), true);
    value_pick(result->info, params, KEYS("label"));
    if (!status && !(status = write_timechart_csv(result)) && !(status = store_publish(result))) {
        put_stored_fields(reply, result);
        report_tables(result, params, reply);
    }
    store_abandon(result);
    return status;
}
