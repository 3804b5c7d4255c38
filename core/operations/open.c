#include "core/operations/open.h"

#include "core/base/error.h"
#include "core/base/scratch.h"
#include "core/operations/operations.h"
#include "core/plugins/importer.h"
#include "core/store/lookup.h"
#include "core/store/store.h"
#include <profmux/sdk/facts.h>
#include <profmux/sdk/file.h>
#include <profmux/sdk/values.h>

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

static pmx_result *open_group(const char *name, const struct words *ids)
{
    const struct plugin *plugin = operation_plugin("collect");
    AUTO_VALUE pmx_value *members = pmx_new_list();
    put_words(members, words_argv(ids));
    pmx_result *group = result_new(NULL);
    pmx_put_text(group->info, "result_id", name);
    if (plugin && !PLUGIN_CALL(plugin, merge(members, group)))
        return group;
    result_free(group);
    return NULL;
}

pmx_result *result_open(const char *name)
{
    AUTO_WORDS struct words ids = {0};
    bool is_group;
    if (!lookup(name, &ids, &is_group))
        return is_group ? open_group(name, &ids) : store_load(words_argv(&ids)[0]);
    return error_status() == PMX_BAD_INPUT || access(name, F_OK) ? NULL : open_path(name);
}
