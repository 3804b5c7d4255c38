#include "core/operations/services.h"

#include "core/base/error.h"
#include "core/base/sized.h"
#include "core/config/policy.h"
#include "core/operations/operations.h"
#include "core/plugins/catalog.h"
#include "core/run/current_run.h"
#include <profmux/sdk/values.h>

#include <sys/stat.h>
#include <unistd.h>

int render(const struct pmx_document *given, pmx_value *reply)
{
    struct pmx_document document;
    sized_read(&document, sizeof document, given);
    document.size = sizeof document;
    const struct plugin *plugin = operation_plugin("list_results");
    return plugin ? PLUGIN_CALL(plugin, render(&document, reply)) : error_status();
}

const pmx_value *formats(void)
{
    static pmx_value *all;
    if (all)
        return all;
    all = pmx_new_list();
    PMX_EACH (entry, catalog_of_operations())
        PMX_EACH (format, pmx_get(pmx_get(entry, "manifest"), "formats"))
            pmx_put_copy(all, NULL, format);
    return all;
}

int format_write(const struct pmx_document *document, int fd)
{
    PMX_EACH (entry, catalog_of_operations()) {
        const pmx_value *format =
            list_find(pmx_get(pmx_get(entry, "manifest"), "formats"), "name", document->format);
        if (!format || (document->baseline && !pmx_flag(format, "compares")))
            continue;
        const struct plugin *plugin = plugin_of(entry);
        return plugin ? PLUGIN_CALL(plugin, write(document, fd)) : error_status();
    }
    return fail(PMX_INVALID_ARGUMENT, "Name one of formats().", "there is no such format");
}

int check_output(const char *path)
{
    struct stat target, log;
    if (!run_shares_stdio() && !stat(path, &target) && !fstat(STDERR_FILENO, &log) &&
        target.st_dev == log.st_dev && target.st_ino == log.st_ino && !same(path, "/dev/null"))
        return fail(PMX_INVALID_ARGUMENT, "Name a file.", "%s is one of profmux's own streams",
                    path);
    return policy_check_output(path);
}
