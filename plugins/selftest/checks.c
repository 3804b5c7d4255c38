#include "plugins/selftest/checks.h"

#include <profmux/sdk/file.h>
#include <profmux/sdk/values.h>

#include <string.h>

#define ODD_EXIT_CODE 42
#define ODD_EXIT_TEXT "42"
#define ODD_VALUE "a b=c;$HOME 'd'"
#define TIMEOUT_SEC 1

/* Harmless even if a shell does get to read them. */
static const char *const odd_words[] = {
    "two words", "",    "it's", "\"quoted\"",  "a;true",      "$(echo x)", "`echo y`", "$HOME",
    "*",         "--o", "-d",   "back\\slash", "line\nbreak", "caf\u00e9", "a,b",      NULL};

bool check_backend(struct selftest *test)
{
    AUTO_VALUE pmx_value *params = pmx_new_map(), *host = pmx_new_map();
    pmx_put_copy(params, "backend", pmx_get(test->reply, "backend"));
    if (pmx->call("check", params, host)) {
        AUTO_FREE char *failure = last_failure();
        judge(test, "backend", FAILED, "%s", failure);
        return false;
    }
    const char *mode = pmx_text(host, "mode", "unavailable");
    pmx_put_text(test->reply, "mode", mode);
    if (same(mode, "unavailable")) {
        AUTO_BUF struct buf reasons = {0};
        const pmx_value *backends = pmx_get(host, "backends");
        const char *named = pmx_text(params, "backend", NULL);
        PMX_EACH (backend, backends)
            if (pmx_text(backend, "reason", NULL) &&
                (!named || same(named, pmx_text(backend, "name", NULL))))
                buf_printf(&reasons, "%s: %s ", pmx_text(backend, "name", ""),
                           pmx_text(backend, "reason", ""));
        judge(test, "backend", FAILED, "%s`profmux check` tells more.", buf_text(&reasons));
        return false;
    }
    const char *name = pmx_text(host, "backend", "");
    AUTO_FREE char *release = xasprintf("%s %s", name, pmx_text(host, "version", ""));
    judge(test, "backend", PASSED, "%s is available, in mode %s.", trim(release), mode);
    test->wrapper = pmx_text(pmx->settings(name), "selftest_wrapper", NULL);
    test->has_hotspots =
        starts_with(name, "uprof-") && list_has(pmx_get(host, "available_analyses"), "hotspots");
    pmx_put_copy(test->reply, "backend", pmx_get(host, "backend"));
    if (same(mode, "replay"))
        judge(test, "collect", SKIPPED,
              "a replay launches nothing. So neither are shares, arguments, exit code and "
              "time-out: test the backend that made the recording.");
    return !same(mode, "replay");
}

bool check_collect(struct selftest *test)
{
    AUTO_TRIAL struct trial trial = {0};
    trial_prepare(test, &trial, "1", "0");
    trial_run(test, &trial);
    if (!trial.reply)
        judge(test, "collect", trial.refused ? SKIPPED : FAILED, "%s", trial.failure);
    else if (!trial.finished)
        judge(test, "collect", FAILED, "A result was stored, but the program %s. %s",
              trial.record.length ? "did not reach its end" : "never ran",
              pmx_text(trial.reply, "output_tail", ""));
    else if (pmx_number(trial.reply, "app_exit_code", 0) != 0)
        judge(test, "collect", FAILED,
              "The program exited with 0, but the result does not say so.");
    else
        judge(test, "collect", PASSED, "The program ran, and its result was stored.");
    if (trial.reply && trial.finished)
        check_shares(test, &trial);
    return trial.reply && trial.finished;
}

/* The record's field after `previous`, or the first for NULL. NULL past the last. */
static const char *next_field(const struct buf *record, const char *previous)
{
    const char *field = previous ? previous + strlen(previous) + 1 : record->data;
    return field && field < record->data + record->length ? field : NULL;
}

static const char *or_none(const char *word)
{
    return word ? word : "(none)";
}

static void judge_words(struct selftest *test, const struct buf *record, const char *field)
{
    const char *const *sent = odd_words;
    for (field = next_field(record, field); same(*sent, field); sent++)
        field = next_field(record, field);
    if (!*sent && !field)
        judge(test, "arguments", PASSED, "Spaces, quotes, ; and $(...) arrived unchanged.");
    else
        judge(test, "arguments", FAILED,
              "The argument <%s> arrived as <%s>. Does the tool hand its arguments to a shell?",
              or_none(*sent), or_none(field));
}

/* Runs it with odd words and, if there is a `folder`, in that and with an odd variable. */
static void run_oddly(struct selftest *test, struct trial *trial, const char *folder)
{
    trial_prepare(test, trial, "0.2", ODD_EXIT_TEXT);
    put_words(pmx_list(trial->params, "command"), odd_words);
    if (folder) {
        pmx_put_text(trial->params, "working_dir", folder);
        pmx_put_text(pmx_list(trial->params, "env"), NULL, KNOWN_VARIABLE "=" ODD_VALUE);
    }
    trial_run(test, trial);
}

void check_launch(struct selftest *test)
{
    AUTO_TRIAL struct trial trial = {0};
    AUTO_FREE char *path = xasprintf("%s/odd folder", test->folder);
    AUTO_FREE char *folder = make_dirs(path, 0700) ? realpath(path, NULL) : NULL;
    run_oddly(test, &trial, path);
    AUTO_FREE char *refusal = trial.refused ? xstrdup(trial.failure) : NULL;
    if (refusal) { /* a policy that forbids `env` leaves the rest to be judged */
        trial_free(&trial);
        trial = (struct trial){0};
        run_oddly(test, &trial, NULL);
    }
    if (trial.refused) {
        judge(test, "arguments", SKIPPED, "%s", trial.failure);
        return;
    }
    const char *seen_folder = next_field(&trial.record, NULL);
    const char *seen_value = seen_folder ? next_field(&trial.record, seen_folder) : NULL;
    if (!seen_value) {
        judge(test, "arguments", FAILED, "With odd arguments the program never ran. %s",
              trial.reply ? "" : trial.failure);
        return;
    }
    judge_words(test, &trial.record, seen_value);
    if (refusal)
        judge(test, "environment", SKIPPED, "%s", refusal);
    else if (same(seen_folder, folder) && same(seen_value, ODD_VALUE))
        judge(test, "environment", PASSED, "`working_dir` and `env` reached the program.");
    else
        judge(test, "environment", FAILED, "It got <%s> for `working_dir` <%s>, and <%s> for <%s>.",
              seen_folder, path, seen_value, ODD_VALUE);

    double code = pmx_number(trial.reply, "app_exit_code", -1);
    if (!trial.reply)
        judge(test, "exit_code", FAILED, "The profile of a failing program was lost: %s",
              trial.failure);
    else if (code == ODD_EXIT_CODE)
        judge(test, "exit_code", PASSED, "The exit code " ODD_EXIT_TEXT " was reported.");
    else
        judge(test, "exit_code", FAILED, "The exit code " ODD_EXIT_TEXT " was reported as %g.",
              code);
}

void check_timeout(struct selftest *test)
{
    AUTO_TRIAL struct trial trial = {0};
    trial_prepare(test, &trial, "0.2", KNOWN_HANG);
    pmx_put_number(trial.params, "timeout_sec", TIMEOUT_SEC);
    trial_run(test, &trial);
    if (trial.refused) {
        judge(test, "timeout", SKIPPED, "%s", trial.failure);
        return;
    }
    if (trial.finished)
        judge(test, "timeout", FAILED, "The program ran its %d s despite a time-out of %d s.",
              KNOWN_HANG_SEC, TIMEOUT_SEC);
    else if (!trial.reply)
        judge(test, "timeout", FAILED, "The profile so far was lost: %s", trial.failure);
    else if (!pmx_flag(trial.reply, "timed_out"))
        judge(test, "timeout", FAILED, "The result does not say that the program timed out.");
    else
        judge(test, "timeout", PASSED, "A hanging program was ended, and its result was kept.");

    if (!trial.record.length)
        judge(test, "survivors", SKIPPED, "the program had not started by its time-out.");
    else if (trial_left_running(&trial))
        judge(test, "survivors", FAILED, "The program or its child outlived the time-out.");
    else
        judge(test, "survivors", PASSED, "Neither the program nor its child was left running.");
}

void check_removal(struct selftest *test)
{
    AUTO_VALUE pmx_value *params = pmx_new_map(), *reply = pmx_new_map();
    if (!pmx_count(test->stored))
        return;
    PMX_EACH (stored, test->stored)
        pmx_put_copy(pmx_list(params, "result_ids"), NULL, pmx_get(stored, "result_id"));
    if (pmx->call("delete", params, reply)) {
        AUTO_FREE char *failure = last_failure();
        judge(test, "removal", was_refused_by_policy() ? SKIPPED : FAILED, "%s", failure);
        return;
    }
    PMX_EACH (stored, test->stored) {
        if (is_dir(pmx_text(stored, "result_dir", ""))) {
            judge(test, "removal", FAILED, "%s is still there.",
                  pmx_text(stored, "result_dir", ""));
            return;
        }
    }
    judge(test, "removal", PASSED, "The results of this test were removed.");
}
