/* The importer of the plugin file in FUZZ_PLUGIN. */
#include "core/plugins/loader.h"
#include "tests/fuzz/fuzz.h"
#include <profmux/sdk/values.h>

#define HEAD_BYTES 65536

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct plugin *plugin = plugin_load(getenv("FUZZ_PLUGIN"));
    if (!plugin)
        abort();
    setenv("PATH", "/nonexistent", 1); /* so that no importer hands the bytes to a vendor's tool */
    const char *path = input_file(data, size);
    AUTO_BUF struct buf head = {0};
    buf_add(&head, data, size < HEAD_BYTES ? size : HEAD_BYTES);
    if (plugin->table.recognise(path, head.data, head.length) <= 0)
        return 0;
    AUTO_RESULT pmx_result *result = result_new(".");
    if (!plugin->table.import(path, result) && !result->misuse)
        exercise(result);
    return 0;
}
