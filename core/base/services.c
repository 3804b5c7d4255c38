#include "core/base/services.h"

#include "core/base/error.h"
#include "core/base/json.h"
#include "core/base/pulse.h"
#include "core/base/scratch.h"
#include "core/base/value.h"

static void text_free(char *text)
{
    free(text);
}

struct pmx_host services = {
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
    .scratch_dir = scratch_dir,
};

const struct pmx_host *pmx = &services;
