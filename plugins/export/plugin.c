/* The export plugin's vtable. */
#include "plugins/export/input.h"

#include "support/values.h"

static const char manifest[] = {
#include "plugins/export/manifest.json.inc"
};

static int32_t recognise(const char *path, const char *head, size_t length)
{
    (void)path;
    AUTO_BUF struct buf start = {0};
    if (!head)
        return 0;
    peek_input(head, length, &start);
    return recognise_folded(&start);
}

static int import(const char *path, pmx_result *result)
{
    AUTO_BUF struct buf content = {0};
    int status = read_input(path, &content);
    return status ? status : import_folded(path, &content, result);
}

static int operate(const char *operation, const pmx_value *params, pmx_value *reply)
{
    (void)operation;
    AUTO_RESULT pmx_result *result = pmx->result_open(pmx_text(params, "result_id", ""));
    if (!result)
        return pmx->status();
    struct pmx_document document = {.size = sizeof document,
                                    .format = pmx_text(params, "format", NULL),
                                    .params = params,
                                    .result = result};
    return pmx->render(&document, reply);
}

static int write_document(const struct pmx_document *document, int fd)
{
    return pmx->result_write(document->result, fd);
}

static const struct pmx_plugin plugin = {
    PMX_PLUGIN_HEAD,        .kind = PMX_EXTENSION,  .name = "export", .version = PACKAGE_VERSION,
    .manifest = manifest,   .recognise = recognise, .import = import, .operate = operate,
    .write = write_document};
PMX_PLUGIN(plugin)
