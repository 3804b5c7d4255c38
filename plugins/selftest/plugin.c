#include "plugins/selftest/checks.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/values.h>

#include <unistd.h>

static const char manifest[] = {
#include "plugins/selftest/manifest.json.inc"
};

static int operate(const char *operation, const pmx_value *params, pmx_value *reply)
{
    (void)operation;
    AUTO_FREE char *program = beside_plugin("selftest/" KNOWN_PROGRAM);
    if (access(program, X_OK))
        return pmx->fail(PMX_UNAVAILABLE, "Install profmux again, on a file system without noexec.",
                         "cannot run the self-test's program, %s", program);
    AUTO_VALUE pmx_value *stored = pmx_new_list();
    struct selftest test = {reply, program, pmx->scratch_dir(), stored, 0};
    if (!test.folder)
        return pmx->status();

    pmx_put_flag(reply, "passed", true);
    pmx_put_copy(reply, "backend", pmx_get(params, "backend"));
    bool works = check_backend(&test) && check_collect(&test);
    if (works && !pmx->cancelled())
        check_launch(&test);
    if (works && !pmx->cancelled())
        check_timeout(&test);
    check_removal(&test);
    if (pmx->cancelled() == PMX_CANCELLED)
        return pmx->fail(PMX_CANCELLED, "Run it again; it takes a few seconds.",
                         "the self-test was cancelled");
    return PMX_OK;
}

static const struct pmx_plugin plugin = {
    PMX_PLUGIN_HEAD,      .kind = PMX_EXTENSION, .name = "selftest", .version = PACKAGE_VERSION,
    .manifest = manifest, .operate = operate,
};
PMX_PLUGIN(plugin)
