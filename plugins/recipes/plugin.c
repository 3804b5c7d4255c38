/* Backends that an INI section describes: the vtable, and what they say about this host. */
#include "plugins/recipes/collect.h"
#include "plugins/recipes/importers.h"
#include "plugins/recipes/recipe.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/tool.h>

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static const char manifest[] = {
#include "plugins/recipes/manifest.json.inc"
};

static int accepts(const char *operation, const pmx_value *params)
{
    AUTO_RECIPE struct recipe recipe = {0};
    if (recipe_load(&recipe))
        return pmx->status();
    return same(operation, "collect") ? recipe_accepts(&recipe, params) : PMX_OK;
}

/* Only the shipped tools are asked: a site's script might take --version for a file's name. */
static void add_version(const struct recipe *recipe, pmx_value *reply)
{
    const char *name = recipe->launch.command.words.items[0];
    AUTO_TOOL_RUN struct tool_run run = {0};
    if ((!same(name, "py-spy") && !same(name, "heaptrack")) ||
        run_tool(KEYS(recipe->launch.tool, "--version"), NULL, &run))
        return;
    AUTO_FREE char *version = tool_line(&run, name);
    pmx_put_text(reply, "version", version);
}

static int check(pmx_value *reply)
{
    AUTO_RECIPE struct recipe recipe = {0};
    int status = recipe_load(&recipe);
    pmx_put_flag(reply, "binary_found", recipe.launch.tool != NULL);
    if (status)
        return status;
    pmx_put_text(reply, "binary", recipe.launch.tool);
    add_version(&recipe, reply);
    return PMX_OK;
}

static int32_t recognise(const char *path, const char *head, size_t length)
{
    if (!head || !length)
        return 0;
    int32_t score = recognise_py_spy(head);
    return score ? score : recognise_heaptrack(path, head);
}

static int import(const char *path, pmx_result *result)
{
    char head[64] = "";
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0 || read(fd, head, sizeof head - 1) < 0)
        return fail_errno("cannot read %s", path);
    return recognise_py_spy(head) ? import_py_spy(path, result)
                                  : import_heaptrack(path, head, result);
}

static const struct pmx_plugin plugin = {
    PMX_PLUGIN_HEAD,        .kind = PMX_BACKEND, .name = "recipes", .version = PACKAGE_VERSION,
    .manifest = manifest,   .accepts = accepts,  .check = check,    .collect = recipe_collect,
    .recognise = recognise, .import = import,
};

PMX_PLUGIN(plugin)
