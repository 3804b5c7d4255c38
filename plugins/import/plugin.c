/* The import plugin's vtable: the formats that belong to no backend. */
#include "plugins/import/input.h"
#include <profmux/sdk/values.h>

static const char manifest[] = {
#include "plugins/import/manifest.json.inc"
};

static int32_t recognise(const char *path, const char *head, size_t length)
{
    (void)path;
    AUTO_BUF struct buf start = {0};
    if (!head)
        return 0;
    peek_input(head, length, &start);
    int32_t score = recognise_pprof(&start);
    return score ? score : recognise_folded(&start);
}

static int import(const char *path, pmx_result *result)
{
    AUTO_BUF struct buf content = {0};
    int status = read_input(path, &content);
    if (status)
        return status;
    /* Scripts know these two formats by the name of the plugin that writes them. */
    pmx_put_text(pmx->result_info(result), "backend", "export");
    if (recognise_pprof(&content))
        return import_pprof(path, &content, result);
    return import_folded(path, &content, result);
}

static const struct pmx_plugin plugin = {
    PMX_PLUGIN_HEAD,      .kind = PMX_EXTENSION,  .name = "import", .version = PACKAGE_VERSION,
    .manifest = manifest, .recognise = recognise, .import = import};
PMX_PLUGIN(plugin)
