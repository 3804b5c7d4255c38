/* The import plugin's vtable: the formats that belong to no backend. */
#include "plugins/import/input.h"
#include <profmux/sdk/values.h>

static const char manifest[] = {
#include "plugins/import/manifest.json.inc"
};

static const struct format {
    int32_t (*recognise)(const struct buf *start);
    int (*import)(const char *path, const struct buf *content, pmx_result *result);
    const char *backend; /* scripts know two formats by the name of the plugin that writes them */
} formats[] = {
    {recognise_pprof, import_pprof, "export"},
    {recognise_speedscope, import_speedscope, "import"},
    {recognise_cpuprofile, import_cpuprofile, "import"},
    {recognise_folded, import_folded, "export"},
    {recognise_foreign, refuse_foreign, NULL},
};

static const struct format *find_format(const struct buf *start)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (formats[i].recognise(start))
            return &formats[i];
    return NULL;
}

static int32_t recognise(const char *path, const char *head, size_t length)
{
    (void)path;
    AUTO_BUF struct buf start = {0};
    if (!head)
        return 0;
    peek_input(head, length, &start);
    const struct format *format = find_format(&start);
    return format ? format->recognise(&start) : is_gzip(head);
}

static int import(const char *path, pmx_result *result)
{
    AUTO_BUF struct buf start = {0};
    AUTO_BUF struct buf content = {0};
    bool gzipped;
    int status = read_start(path, &start, &gzipped);
    if (status)
        return status;
    const struct format *format = find_format(&start);
    /* Folded stacks are only a guess, which another plugin may beat. */
    if (gzipped && (!format || format->import == import_folded))
        return import_gzip(path, result);
    if (!format)
        return pmx->fail(PMX_BAD_INPUT, "Import it again.", "%s changed while it was read", path);
    if (!format->backend)
        return format->import(path, &start, result);
    pmx_put_text(pmx->result_info(result), "backend", format->backend);
    status = read_input(path, &content);
    return status ? status : format->import(path, &content, result);
}

static const struct pmx_plugin plugin = {
    PMX_PLUGIN_HEAD,      .kind = PMX_EXTENSION,  .name = "import", .version = PACKAGE_VERSION,
    .manifest = manifest, .recognise = recognise, .import = import};
PMX_PLUGIN(plugin)
