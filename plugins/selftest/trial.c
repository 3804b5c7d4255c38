#include "plugins/selftest/trial.h"

#include <profmux/sdk/file.h>
#include <profmux/sdk/values.h>

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define RECORD_BYTES 65536
#define DYING_SEC 3 /* a killed process needs a turn on a CPU to go */

void judge(struct selftest *test, const char *name, enum verdict verdict, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    AUTO_FREE char *detail = xvasprintf(format, args);
    va_end(args);
    pmx_value *check = pmx_map(pmx_list(test->reply, "checks"), NULL);
    pmx_put_text(check, "name", name);
    pmx_put_flag(check, "passed", verdict != FAILED);
    pmx_put_flag(check, "skipped", verdict == SKIPPED);
    put_printf(check, "detail", "%s%s", verdict == SKIPPED ? "Not judged: " : "", detail);
    if (verdict == FAILED)
        pmx_put_flag(test->reply, "passed", false);
}

char *last_failure(void)
{
    const char *message = pmx_text(pmx->error(), "message", "");
    return xasprintf("%s%s %s", message, ends_with(message, ".") ? "" : ".",
                     pmx_text(pmx->error(), "hint", ""));
}

bool was_refused_by_policy(void)
{
    return pmx->status() == PMX_PERMISSION_DENIED &&
           strstr(pmx_text(pmx->error(), "message", ""), "[policy");
}

void trial_prepare(struct selftest *test, struct trial *trial, const char *cpu_seconds,
                   const char *ending)
{
    trial->record_path = xasprintf("%s/record-%d", test->folder, ++test->trials);
    trial->params = pmx_new_map();
    AUTO_WORDS struct words wrapper = {0};
    words_split(&wrapper, test->wrapper ? test->wrapper : "", " ");
    put_words(pmx_list(trial->params, "command"), words_argv(&wrapper));
    put_words(pmx_list(trial->params, "command"),
              (const char *[]){test->program, trial->record_path, cpu_seconds, ending, NULL});
    pmx_put_copy(trial->params, "backend", pmx_get(test->reply, "backend"));
    pmx_put_text(trial->params, "label", "profmux-selftest");
}

static int mark_file(const char *path)
{
    return write_file(path, KNOWN_MARK, sizeof KNOWN_MARK) ? PMX_OK
                                                           : fail_errno("cannot write %s", path);
}

static void read_after_mark(const char *path, struct buf *content)
{
    if (read_file(path, content, RECORD_BYTES) && content->length >= sizeof KNOWN_MARK)
        buf_drop(content, sizeof KNOWN_MARK);
}

void trial_run(struct selftest *test, struct trial *trial)
{
    AUTO_VALUE pmx_value *reply = pmx_new_map();
    AUTO_FREE char *times_path = xasprintf("%s" KNOWN_TIMES_SUFFIX, trial->record_path);
    if (mark_file(trial->record_path) || mark_file(times_path) ||
        pmx->call("collect", trial->params, reply)) {
        trial->failure = last_failure();
        trial->refused = was_refused_by_policy();
    } else {
        trial->reply = pmx->value_put(test->stored, NULL, pmx->value_copy(reply));
    }

    AUTO_BUF struct buf times = {0};
    read_after_mark(trial->record_path, &trial->record);
    read_after_mark(times_path, &times);
    trial->finished = times.length == sizeof trial->times;
    if (trial->finished)
        memcpy(trial->times, times.data, times.length);
}

bool trial_left_running(const struct trial *trial)
{
    AUTO_CLOSE int fd = open(trial->record_path, O_RDWR | O_CLOEXEC);
    double deadline = monotonic_seconds() + DYING_SEC;
    while (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB))
        if (monotonic_seconds() > deadline || pmx->process_wait(NULL, -1, 0.02))
            return true;
    return false;
}

void trial_free(struct trial *trial)
{
    if (trial->record_path)
        unlink(trial->record_path);
    pmx->value_free(trial->params);
    free(trial->failure);
    free(trial->record_path);
    buf_free(&trial->record);
}
