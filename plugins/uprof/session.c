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

/* uProf's guide has a value only as a word of its own. */
static int add_report_args(struct call *call, const pmx_value *extra_args)
{
    static const char *const reserved[] = {
        "i",      "o",        "input-dir",      "output-dir",       "report-output",
        "stdout", "log-path", "export-session", "symbol-cache-dir", "remove-raw-files",
        NULL};
    AUTO_WORDS struct words words = {0};
    if (add_extra_args(&words, extra_args, reserved))
        return pmx->status();
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i], *equals = strchr(word, '=');
        if (word[0] == '-' && word[1] != '-' && strlen(word) > 2)
            return pmx->fail(
                PMX_INVALID_ARGUMENT,
                "Give each option as an entry of its own, with its value after a space.",
                "extra_args: '%s' joins more to a one-letter option", word);
        if (*word == '-' && equals) {
            words_printf(&call->args, "%.*s", (int)(equals - word), word);
            word = equals + 1;
        }
        if (check_word(word, word != words.items[i]))
            return pmx->status();
        words_add(&call->args, word);
    }
    return PMX_OK;
}

static int report_on_copy(const char *session, const char *collection, const pmx_value *extra_args,
                          const char *path, pmx_value *command)
{
    AUTO_FREE char *copy = new_scratch_path();
    AUTO_CALL struct call call = {
        .kind = CALL_REPORT, .tool = CLI, .folder = copy, .collection = collection};
    words_add(&call.args, "report");
    if (!copy || add_report_args(&call, extra_args))
        return pmx->status();
    if (!copy_tree(session, copy))
        return fail_errno("cannot copy the session %s", session);
    AUTO_FREE char *report = xasprintf("%s/" REPORT_FILE, copy);
    unlink(report);
    AUTO_VALUE pmx_value *answer = pmx_new_map();
    if (call_tool(&call, answer))
        return pmx->status();
    if (!is_file(report))
        return pmx->fail(PMX_BACKEND_FAILED, "Try it without extra_args.",
                         CLI " report told of no error, but wrote no " REPORT_FILE);
    PMX_EACH (word, pmx_get(answer, "command"))
        pmx_put_copy(command, NULL, word);
    unlink(path);
    return move_tree(report, path) ? PMX_OK : fail_errno("cannot write %s", path);
}

int uprof_report_raw(const pmx_value *params, pmx_result *result, const char *path,
                     pmx_value *command)
{
    const pmx_value *facts = pmx->result_info(result);
    const char *place = pmx_text(facts, "uprof_session", ""), *root = pmx->result_dir(result);
    AUTO_FREE char *session =
        *place == '/' || !root ? xstrdup(place) : xasprintf("%s/%s", root, place);
    if (!*place || !is_session(session))
        return pmx->fail(PMX_NOT_FOUND,
                         "Leave out extra_args, or use a result of collect or an imported session "
                         "folder that is still in its place.",
                         "this result has no uProf session to report on");
    return report_on_copy(session, pmx_text(facts, "uprof_collection", ""),
                          pmx_get(params, "extra_args"), path, command);
}

int report_on_session(const char *session, const char *path, pmx_value *command)
{
    return report_on_copy(session, "", NULL, path, command);
}
