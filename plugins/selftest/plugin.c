#include "plugins/selftest/checks.h"

#include "plugins/common/selftest_recording.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/values.h>

#include <unistd.h>

static const char manifest[] = {
#include "plugins/selftest/manifest.json.inc"
};

/* A folder beside the scratch folder, which outlives the request; or NULL. Yours to free. */
static char *begin_recording(const char *scratch)
{
    AUTO_FREE char *temporary = folder_of(scratch);
    AUTO_FREE char *folder = xasprintf("%s/uprof-selftest-XXXXXX", temporary);
    return mkdtemp(folder) && !setenv(SELFTEST_RECORDING, folder, true) ? xstrdup(folder) : NULL;
}

/* `check` asks every backend, so there may be a recording though another one was tested. */
static void end_recording(const char *folder, pmx_value *reply)
{
    AUTO_WORDS struct words calls = {0};
    list_dir(folder, &calls);
    if (calls.count && same(pmx_text(reply, "backend", NULL), SELFTEST_RECORDER))
        pmx_put_text(reply, "recording", folder);
    else
        remove_tree(folder);
}

static int operate(const char *operation, const pmx_value *params, pmx_value *reply)
{
    (void)operation;
    AUTO_FREE char *program = beside_plugin("selftest/" KNOWN_PROGRAM);
    if (access(program, X_OK))
        return pmx->fail(PMX_UNAVAILABLE, "Install profmux again, on a file system without noexec.",
                         "cannot run the self-test's program, %s", program);
    AUTO_VALUE pmx_value *stored = pmx_new_list();
    struct selftest test = {
        .reply = reply, .program = program, .folder = pmx->scratch_dir(), .stored = stored};
    if (!test.folder)
        return pmx->status();

    pmx_put_flag(reply, "passed", true);
    pmx_put_copy(reply, "backend", pmx_get(params, "backend"));
    AUTO_FREE char *recording = begin_recording(test.folder);
    bool works = check_backend(&test) && check_collect(&test);
    if (test.names_functions && !pmx->cancelled())
        check_stacks(&test);
    if (test.names_functions && !pmx->cancelled())
        check_static(&test);
    if (works && !pmx->cancelled())
        check_launch(&test);
    if (works && !pmx->cancelled())
        check_timeout(&test);
    check_removal(&test);
    if (recording)
        end_recording(recording, reply);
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
