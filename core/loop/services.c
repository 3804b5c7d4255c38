/* The table of services that plugins get, and that the core itself uses through `pmx`. */
#include "core/base/error.h"
#include "core/base/json.h"
#include "core/base/pulse.h"
#include "core/base/scratch.h"
#include "core/base/value.h"
#include "core/loop/requests.h"
#include "core/loop/watches.h"
#include "core/operations/operations.h"
#include "core/plugins/loader.h"
#include "core/plugins/render.h"
#include "core/result/file.h"
#include "core/result/table.h"
#include "core/run/current_run.h"
#include "core/run/launch_steps.h"
#include "core/run/process.h"
#include "core/store/lookup.h"

static void text_free(char *text)
{
    free(text);
}

static const struct pmx_host services = {
    .size = sizeof services,
    .abi_major = PMX_ABI_MAJOR,
    .abi_minor = PMX_ABI_MINOR,
    .version = PACKAGE_VERSION,

    .value_new = value_new,
    .value_copy = value_copy,
    .value_free = value_free,
    .value_put = value_put,
    .value_get = value_get,
    .value_next = value_next,
    .value_key = value_key,
    .value_type = value_type,
    .value_number = value_number,
    .value_text = value_text,
    .value_parse = json_parse,
    .value_print = json_print,
    .text_free = text_free,

    .fail = fail,
    .status = error_status,
    .error = error_value,
    .log = log_line,
    .progress = pulse_progress,
    .cancelled = run_cancelled,
    .settings = plugin_settings,

    .result_open = result_open,
    .result_close = result_free,
    .result_info = result_info,
    .result_dir = result_dir,
    .result_write = result_write,
    .add_metric = result_add_metric,
    .add_frame = result_add_frame,
    .add_stack = result_add_stack,
    .add_labels = result_add_labels,
    .add_sample = result_add_sample,
    .get_metric = result_get_metric,
    .get_frame = result_get_frame,
    .get_stack = result_get_stack,
    .get_labels = result_get_labels,
    .get_sample = result_get_sample,

    .add_table = table_add,
    .get_table = table_get,
    .table_info = table_info,
    .add_column = table_add_column,
    .set_cell = table_set_cell,
    .cell_number = table_cell_number,
    .cell_text = table_cell_text,

    .program_start = process_start_program,
    .program_getenv = launch_getenv,
    .program_stub = process_offer_stub,
    .tool_start = process_start_tool,
    .tool_start_to = process_start_tool_to,
    .process_id = process_id,
    .process_wait = process_wait,
    .process_finish = process_finish,
    .process_abort = process_abort,
    .scratch_dir = scratch_dir,

    .call = operation_call,
    .render = render,

    .describe = operation_describe,
    .start = request_start,
    .cancel = request_cancel,
    .watch = watch_set,
    .step = requests_step,
};

const struct pmx_host *pmx = &services;
