#include "core/operations/measure.h"

#include "core/base/error.h"
#include "core/base/value.h"
#include "core/operations/operations.h"
#include "core/plugins/backends.h"
#include "core/result/result.h"
#include "core/run/current_run.h"
#include "core/run/process.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/values.h>

#include <unistd.h>

static int check_target(const char *operation, const pmx_value *params)
{
    static bool cpus[MAX_CPUS];
    bool launches = pmx_get(params, "command");
    int attaches = (pmx_get(params, "pid") != NULL) + (pmx_get(params, "pids") != NULL);
    int targets = launches + attaches + pmx_flag(params, "system_wide");
    bool until_ctrl_c = attaches && run_shares_stdio() && isatty(STDERR_FILENO);
    const char *affinity = pmx_text(params, "affinity", NULL);
    if (same(operation, "collect") && targets != 1)
        return fail(
            PMX_INVALID_ARGUMENT,
            "Give a command (`-- PROGRAM ARGS`), or `pid` or `system_wide` with `duration_sec`.",
            targets ? "give only one of a command, `pid`, `pids` and `system_wide`"
                    : "there is nothing to profile");
    if (!launches && !until_ctrl_c && !pmx_get(params, "duration_sec"))
        return fail(PMX_INVALID_ARGUMENT, "Give `duration_sec`, such as 5.",
                    "without a command, %s needs `duration_sec` to know when to stop", operation);
    for (const char *const *key = KEYS("working_dir", "env", "env_file", "stdin", "stdout");
         *key && !launches; key++)
        if (pmx_get(params, *key))
            return fail(PMX_INVALID_ARGUMENT, "Leave it out, or give a command.",
                        "`%s` is only for a program that is launched", *key);
    if (affinity && !parse_cpu_list(affinity, cpus, MAX_CPUS))
        return fail(PMX_INVALID_ARGUMENT, "Write CPU numbers and ranges, such as 0-3,8.",
                    "`affinity` '%s' is not a list of CPUs", affinity);
    return PMX_OK;
}

static int call_entry(const struct plugin *backend, const char *operation, const pmx_value *params,
                      pmx_result *result)
{
    if (same(operation, "timechart"))
        return PLUGIN_CALL(backend, timechart(params, result));
    if (same(operation, "roofline"))
        return PLUGIN_CALL(backend, roofline(params, result));
    return PLUGIN_CALL(backend, collect(params, result));
}

int measure(const char *operation, const pmx_value *given, pmx_result *result)
{
    const pmx_value *declaration = NULL;
    AUTO_VALUE pmx_value *params = operation_admit(operation, given, &declaration);
    if (!params || check_target(operation, params))
        return error_status();
    if (pmx_count(pmx_get(params, "pids")) == 1) /* which every backend can do */
        value_put(params, "pid", value_copy(value_next(pmx_get(params, "pids"), NULL)));
    if (pmx_get(params, "pid"))
        value_put(params, "pids", NULL);
    const struct plugin *backend =
        backend_choose(operation, pmx_get(declaration, "params"), params);
    if (!backend)
        return error_status();
    if (pmx_get(params, "pid") && list_has(pmx_get(backend->manifest, "takes"), "pids"))
        pmx_put_copy(pmx_list(params, "pids"), NULL, pmx_get(params, "pid"));
    pmx_put_text(result->info, "backend", backend->table.name);
    pmx_put_text(result->info, "mode", backend_mode(backend));

    double started_at = monotonic_seconds();
    struct run outer = run_begin(params);
    int status = call_entry(backend, operation, params, result);
    run_end(outer, result->info);
    process_abort_all();
    if (!pmx_get(result->info, "elapsed_sec"))
        pmx_put_number(result->info, "elapsed_sec", monotonic_seconds() - started_at);
    return status ? status : result_check_use(result);
}

int run_unmeasured(const pmx_value *given, pmx_value *facts)
{
    const pmx_value *declaration = NULL;
    AUTO_VALUE pmx_value *params = operation_admit("collect", given, &declaration);
    if (!params || !pmx->scratch_dir())
        return error_status();
    AUTO_RESULT pmx_result *result = result_new(pmx->scratch_dir());
    struct run outer = run_begin(params);
    pmx_process *process = process_start_program(result, NULL);
    int status = process ? process_finish(process, NULL) : error_status();
    run_end(outer, result->info);
    put_all(facts, result->info);
    return status;
}
