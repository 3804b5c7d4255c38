#include "core/operations/services.h"

#include "core/base/error.h"
#include "core/base/scratch.h"
#include "core/base/value.h"
#include "core/operations/operations.h"
#include "core/plugins/importer.h"
#include "core/store/store.h"
#include <profmux/sdk/facts.h>
#include <profmux/sdk/file.h>
#include <profmux/sdk/values.h>

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static pmx_result *open_path(const char *name)
{
    static unsigned opened;
    if (!scratch_dir())
        return NULL;
    AUTO_FREE char *dir = xasprintf("%s/opened-%u", scratch_dir(), ++opened);
    AUTO_FREE char *path = absolute_path(name);
    pmx_result *result = result_new(dir);
    if (mkdir(dir, 0700) ? fail_errno("cannot make %s", dir) : import_into(result, path)) {
        result_free(result);
        return NULL;
    }
    complete_facts(result);
    pmx_put_text(result->info, "result_id", path);
    return result;
}

static pmx_result *open_group(const char *name, const pmx_value *members)
{
    const struct plugin *plugin = operation_plugin("collect");
    pmx_result *group = result_new(NULL);
    pmx_put_text(group->info, "result_id", name);
    if (plugin && !PLUGIN_CALL(plugin, merge(members, group)))
        return group;
    result_free(group);
    return NULL;
}

pmx_result *result_open(const char *name)
{
    if (store_has(name))
        return store_load(name);
    AUTO_VALUE pmx_value *found = pmx_new_map();
    const struct plugin *plugin = operation_plugin("list_results");
    if (plugin && !PLUGIN_CALL(plugin, resolve(name, found))) {
        const pmx_value *ids = pmx_get(found, "ids");
        return pmx_flag(found, "is_group") ? open_group(name, ids)
                                           : store_load(value_text(value_next(ids, NULL)));
    }
    bool is_path = !access(name, F_OK) && (error_status() != PMX_BAD_INPUT || strchr(name, '/'));
    return is_path ? open_path(name) : NULL;
}
