#include "core/loop/services.h"

#include "core/base/services.h"
#include "core/loop/requests.h"
#include "core/loop/watches.h"
#include "core/operations/operations.h"
#include "core/operations/services.h"
#include "core/plugins/backends.h"
#include "core/plugins/catalog.h"
#include "core/plugins/importer.h"
#include "core/result/file.h"
#include "core/result/slices.h"
#include "core/result/table.h"
#include "core/run/current_run.h"
#include "core/run/launch_steps.h"
#include "core/run/process.h"
#include "core/store/jobs.h"
#include "core/store/store.h"

void services_complete(void)
{
    services.cancelled = run_cancelled;
    services.settings = plugin_settings;

    services.result_open = result_open;
    services.result_close = store_close;
    services.result_info = result_info;
    services.result_dir = result_dir;
    services.result_write = result_write;
    services.add_metric = result_add_metric;
    services.add_frame = result_add_frame;
    services.add_stack = result_add_stack;
    services.add_labels = result_add_labels;
    services.add_sample = result_add_sample;
    services.get_metric = result_get_metric;
    services.get_frame = result_get_frame;
    services.get_stack = result_get_stack;
    services.get_labels = result_get_labels;
    services.get_sample = result_get_sample;

    services.add_table = table_add;
    services.get_table = table_get;
    services.table_info = table_info;
    services.add_column = table_add_column;
    services.set_cell = table_set_cell;
    services.cell_number = table_cell_number;
    services.cell_text = table_cell_text;

    services.program_start = process_start_program;
    services.program_getenv = launch_getenv;
    services.program_stub = process_offer_stub;
    services.tool_start = process_start_tool;
    services.tool_start_to = process_start_tool_to;
    services.process_id = process_id;
    services.process_wait = process_wait;
    services.process_finish = process_finish;
    services.process_abort = process_abort;

    services.call = operation_call;
    services.render = render;

    services.describe = operation_describe;
    services.start = request_start;
    services.cancel = request_cancel;
    services.watch = watch_set;
    services.step = requests_step;

    services.result_count = result_count;
    services.get_slice = result_get_slice;
    services.result_narrow = result_narrow;
    services.result_import = import_into;
    services.result_new = store_begin;
    services.measure = measure;
    services.result_merge = result_merge;
    services.result_publish = store_publish;
    services.backend_ask = backend_ask;
    services.program_start_under = process_start_program_under;
    services.program_run = run_unmeasured;
    services.backend_name = plugin_running;
    services.result_facts = store_facts;
    services.result_remove = store_remove;
    services.job_state = job_state;
    services.formats = formats;
    services.format_write = format_write;
    services.check_output = check_output;
}
