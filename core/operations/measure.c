#include "core/operations/services.h"

#include "core/base/error.h"
#include "core/base/value.h"
#include "core/operations/operations.h"
#include "core/plugins/backends.h"
#include "core/result/result.h"
#include "core/run/current_run.h"
#include "core/run/process.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/values.h>

static pmx_value *admit_launch(const char *operation, const pmx_value *given,
                               const pmx_value **declaration)
{
    pmx_value *params = operation_admit(operation, given, declaration);
    if (!pmx_get(params, "env_file"))
        return params;
    fail(PMX_INVALID_ARGUMENT, "Have the plugin call prepare_launch().", "`env_file` was not read");
    value_free(params);
    return NULL;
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
    AUTO_VALUE pmx_value *params = admit_launch(operation, given, &declaration);
    if (!params)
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
    AUTO_VALUE pmx_value *params = admit_launch("collect", given, &declaration);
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
