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
    struct config_lines lines = {0};
    AUTO_VALUE pmx_value *values = pmx_new_map();
    layers_read(input_file(data, size), &lines);
    EACH_LINE (line, &lines) {
        config_read_line(line, core_declarations("core"), values);
        PMX_EACH (param, core_declarations("core"))
            pmx->value_free(param_from_text(param, line->text, "/"));
    }
    layers_free(&lines);
    return 0;
}
