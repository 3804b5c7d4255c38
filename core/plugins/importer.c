#include "core/plugins/importer.h"

#include "core/base/error.h"
#include "core/base/pulse.h"
#include "core/base/value.h"
#include "core/plugins/catalog.h"
#include "core/result/file.h"
#include "core/result/table.h"
#include "core/run/current_run.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/result_id.h>
#include <profmux/sdk/values.h>

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define HEAD_BYTES 65536

static int take_own_file(pmx_result *result, const char *path)
{
    pmx_result *read = result_read(path);
    if (!read)
        return fail_within(error_status(), "%s", path);
    pmx_result empty = *result;
    *result = *read;
    *read = empty;
    result->dir = read->dir;
    result->pending = read->pending;
    read->dir = NULL;
    result_free(read);
    for (size_t i = 0; i < result->table_count; i++)
        result->tables[i]->result = result;
    /* The vendor's files did not come along. And a copy is no further member of its group. */
    value_put(result->info, "raw_file", NULL);
    value_put(result->info, "imported_group", value_take(result->info, "group"));
    return PMX_OK;
}

static const struct plugin *best_importer(const char *path, const char *head, size_t length)
{
    const struct plugin *best = NULL;
    int32_t best_score = 0;
    AUTO_BUF struct buf asked = {0};
    PMX_EACH (entry, catalog()) {
        const struct plugin *plugin =
            pmx_flag(entry, "imports") ? plugin_load(pmx_text(entry, "path", "")) : NULL;
        if (!plugin)
            continue;
        struct visit visit = plugin_enter(plugin);
        int32_t score = plugin->table.recognise(path, head, length);
        plugin_leave(&visit, PMX_OK);
        buf_join(&asked, ", ", plugin->table.name);
        if (score > best_score) {
            best = plugin;
            best_score = score;
        }
    }
    if (best)
        return plugin_check_settings(best) ? NULL : best;
    AUTO_FREE char *hint =
        xasprintf("Give the report as its tool wrote it, or the tool's result folder. "
                  "These plugins import: %s.",
                  asked.length ? asked.data : "none");
    fail(PMX_BAD_INPUT, hint, "%s %s", path,
         head && !length ? "is empty" : "is in no format that profmux knows");
    return NULL;
}

static void keep_raw_file(pmx_result *result, const char *path)
{
    AUTO_FREE char *name = xasprintf("imported-%.200s", base_name(path));
    AUTO_FREE char *copy = xasprintf("%s/%s", result->dir, name);
    if (copy_tree(path, copy))
        pmx_put_text(result->info, "raw_file", name);
    else
        unlink(copy);
}

int import_into(pmx_result *result, const char *path)
{
    AUTO_FREE char *inner = xasprintf("%s/" RESULT_FILE, path);
    if (is_file(inner))
        return take_own_file(result, inner);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd >= 0 && !is_file(path) && !is_dir(path))
        return fail(PMX_INVALID_ARGUMENT, "Save it to a file first.", "%s is a pipe or a device",
                    path);
    if (fd < 0)
        return fail_errno("cannot read %s", path);
    AUTO_FREE char *head = is_dir(path) ? NULL : xcalloc(HEAD_BYTES + 1, 1);
    ssize_t length = head ? read(fd, head, HEAD_BYTES) : 0;
    if (length < 0)
        return fail_errno("cannot read %s", path);
    if (head && is_result_file(head, (size_t)length))
        return take_own_file(result, path);

    const struct plugin *plugin = best_importer(path, head, (size_t)length);
    if (!plugin)
        return error_status();
    pmx_put_text(result->info, "backend", plugin->table.name);
    pmx_put_text(result->info, "mode", "real");
    pmx_put_text(result->info, "analysis", "import");
    pmx_put_text(result->info, "target", path);
    pmx_put_text(result->info, "imported_from", path);
    pulse_progress(-1, "importing");
    run_set_saving(true);
    int status = PLUGIN_CALL(plugin, import(path, result));
    run_set_saving(false);
    if (status || (status = result_check_use(result)))
        return status;
    bool is_text = head && strlen(head) == (size_t)length;
    if (result->pending && is_text && !pmx_get(result->info, "raw_file"))
        keep_raw_file(result, path);
    return PMX_OK;
}
