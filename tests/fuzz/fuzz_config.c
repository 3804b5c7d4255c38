/* A configuration file, with its values read as those of [core]. */
#include "core/base/params.h"
#include "core/config/config.h"
#include "core/config/layers.h"
#include "tests/fuzz/fuzz.h"
#include <profmux/sdk/values.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!core_settings())
        config_load(NULL, NULL);
    AUTO_VALUE pmx_value *lines = pmx_new_list();
    layers_read(input_file(data, size), lines);
    PMX_EACH (line, lines)
        PMX_EACH (param, core_declarations("core"))
            pmx->value_free(param_from_text(param, pmx_text(line, "text", ""), "/"));
    return 0;
}
