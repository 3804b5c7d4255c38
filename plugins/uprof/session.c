/* Reports on a session that exists. uProf rewrites a session as it reads it, so it gets a copy. */
#include "plugins/uprof/driver.h"
#include "plugins/uprof/import.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/tool.h>

#include <string.h>
#include <unistd.h>

char *new_scratch_path(void)
{
    static unsigned paths;
    const char *scratch = pmx->scratch_dir();
    return scratch ? xasprintf("%s/uprof%u", scratch, ++paths) : NULL;
}

/* Gives the copy, which then has a new report; or NULL. Yours to free. */
static char *report_on_copy(const char *session, const char *collection,
                            const pmx_value *extra_args, pmx_value *command)
{
    static const char *const reserved[] = {
        "i",      "o",        "input-dir",      "output-dir",       "report-output",
        "stdout", "log-path", "export-session", "symbol-cache-dir", "remove-raw-files",
        NULL};
    AUTO_FREE char *copy = new_scratch_path();
    AUTO_CALL struct call call = {
        .kind = CALL_REPORT, .tool = CLI, .folder = copy, .collection = collection};
    AUTO_WORDS struct words options = {0};
    words_add(&call.args, "report");
    if (!copy || add_extra_args(&options, extra_args, reserved) || add_options(&call, &options))
        return NULL;
    if (!copy_tree(session, copy)) {
        fail_errno("cannot copy the session %s", session);
        return NULL;
    }
    AUTO_FREE char *report = xasprintf("%s/" REPORT_FILE, copy);
    unlink(report);
    AUTO_VALUE pmx_value *answer = pmx_new_map();
    if (call_tool(&call, answer))
        return NULL;
    if (!is_file(report)) {
        pmx->fail(PMX_BACKEND_FAILED, "Try it without `extra_args`.",
                  CLI " report told of no error, but wrote no " REPORT_FILE);
        return NULL;
    }
    PMX_EACH (word, pmx_get(answer, "command"))
        pmx_put_copy(command, NULL, word);
    return xstrdup(copy);
}

int uprof_report_raw(const pmx_value *params, pmx_result *result, const char *path,
                     pmx_value *command)
{
    const pmx_value *facts = pmx->result_info(result);
    const char *place = pmx_text(facts, "uprof_session", ""), *root = pmx->result_dir(result);
    AUTO_FREE char *session =
        *place == '/' || !root ? xstrdup(place) : xasprintf("%s/%s", root, place);
    if (!*place || !is_session(session))
        return pmx->fail(
            PMX_NOT_FOUND,
            "Leave out `extra_args`, or use a result of collect or an imported session "
            "folder that is still in its place.",
            "this result has no uProf session to report on");
    AUTO_FREE char *copy = report_on_copy(session, pmx_text(facts, "uprof_collection", ""),
                                          pmx_get(params, "extra_args"), command);
    if (!copy)
        return pmx->status();
    AUTO_FREE char *report = xasprintf("%s/" REPORT_FILE, copy);
    unlink(path);
    return move_tree(report, path) ? PMX_OK : fail_errno("cannot write %s", path);
}

char *report_on_session(const char *session, pmx_value *command)
{
    /* Without the tool, a large session is not worth its copy. */
    return query(CLI, "--version") ? report_on_copy(session, "", NULL, command) : NULL;
}
