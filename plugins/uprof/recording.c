#include "plugins/uprof/recording.h"

#include "plugins/common/selftest_recording.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/intern.h>

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define FORMAT_KEY "uprof_recording"
#define FORMAT 1
#define MAX_CALL_BYTES (32 << 20)

/* What the core learns of a run by itself. */
static const char *const run_facts[] = {
    "app_exit_code", "app_signal",      "timed_out",     "cancelled", "elapsed_sec",
    "user_time_sec", "system_time_sec", "max_rss_bytes", "cpu_model",
};

static void copy_run_facts(pmx_value *to, const pmx_value *from)
{
    for (size_t i = 0; i < COUNT_OF(run_facts); i++)
        if (pmx_get(from, run_facts[i]))
            pmx_put_copy(to, run_facts[i], pmx_get(from, run_facts[i]));
}

static bool is_recorded(const char *name)
{
    return ends_with(name, ".csv") || same(name, SESSION_FILE) || same(name, SAMPLE_DATABASE) ||
           same(name, STACK_DATABASE) || same(name, WAIT_DATABASE) || same(name, LOG_FOLDER);
}

/* Leaves out uProf's raw samples, which are of no use without the tool. A report rewrites the
 * session's files, so they replace those of its collection. */
static bool copy_read_files(const char *from, const char *to)
{
    AUTO_WORDS struct words names = {0};
    if (!is_dir(from))
        return true;
    if (!list_dir(from, &names) || !make_dirs(to, 0777))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *original = xasprintf("%s/%s", from, names.items[i]);
        AUTO_FREE char *copy = xasprintf("%s/%s", to, names.items[i]);
        if (!is_recorded(names.items[i]) || !(is_file(original) || is_dir(original)))
            continue;
        remove_tree(copy);
        if (!copy_tree(original, copy))
            return false;
    }
    return true;
}

/* Names this request, so that the runs of one `repeat` can be told from those of another. */
static const char *request_id(void)
{
    static char id[64];
    if (!*id) {
        struct timespec now;
        clock_gettime(CLOCK_REALTIME, &now);
        size_t length = strftime(id, sizeof id, "%Y%m%d-%H%M%S", gmtime(&now.tv_sec));
        AUTO_FREE char *rest = xasprintf(".%09ld-%d", now.tv_nsec, (int)getpid());
        memcpy(id + length, rest, strlen(rest) + 1);
    }
    return id;
}

static bool write_call(const char *folder, const struct call *call, const pmx_value *answer)
{
    AUTO_FREE char *text = call_text(call);
    AUTO_VALUE pmx_value *recorded = pmx_new_map();
    pmx_put_number(recorded, FORMAT_KEY, FORMAT);
    pmx_put_text(recorded, "call", text);
    pmx_put_text(recorded, "request", request_id());
    if (call->collection)
        pmx_put_text(recorded, "collection", call->collection);
    else if (call->result)
        copy_run_facts(pmx_map(recorded, "facts"), pmx->result_info(call->result));
    pmx_put_copy(recorded, "answer", answer);
    AUTO_BUF struct buf json = {0};
    buf_json(&json, recorded);
    buf_putc(&json, '\n');

    /* The files come first, so that a call that is listed is whole. */
    AUTO_FREE char *files = xasprintf("%s/%s", folder, pmx_text(answer, "id", ""));
    AUTO_FREE char *path = xasprintf("%s.json", files);
    return make_dirs(folder, 0777) && (!call->folder || copy_read_files(call->folder, files)) &&
           write_file(path, json.data, json.length);
}

static void record_in(const char *folder, const struct call *call, const pmx_value *answer)
{
    if (!folder || write_call(folder, call, answer))
        return;
    AUTO_FREE char *problem = xasprintf("The call was not recorded in %s: %s. Check record_dir.",
                                        folder, strerror(errno));
    pmx->log("%s", problem);
    if (call->result)
        add_line(pmx->result_info(call->result), "warnings", "%s", problem);
}

void record_call(const struct call *call, pmx_value *answer)
{
    static unsigned calls;
    AUTO_FREE char *text = call_text(call);
    if (call->kind == CALL_QUERY) /* a newer answer replaces the older */
        put_printf(answer, "id", "query-%016" PRIx64, hash_bytes(text, strlen(text), 0));
    else
        put_printf(answer, "id", "%s-%05u-%s", request_id(), ++calls, call->args.items[0]);

    record_in(pmx_text(pmx->settings(source.name), "record_dir", NULL), call, answer);
    if (same(source.name, SELFTEST_RECORDER))
        record_in(env_text(SELFTEST_RECORDING), call, answer);
}

static int read_call(const char *folder, const char *name, pmx_value *calls)
{
    AUTO_FREE char *path = xasprintf("%s/%s", folder, name);
    AUTO_BUF struct buf json = {0};
    if (!read_file(path, &json, MAX_CALL_BYTES))
        return fail_errno("cannot read %s", path);
    if (!strstr(buf_text(&json), "\"" FORMAT_KEY "\""))
        return PMX_OK;
    pmx_value *recorded = pmx->value_parse(json.data, json.length);
    if (recorded)
        pmx->value_put(calls, NULL, recorded);
    if (pmx_number(recorded, FORMAT_KEY, 0) > FORMAT)
        return pmx->fail(PMX_BAD_INPUT, "Replay it with the profmux that recorded it.",
                         "%s was recorded by a newer profmux", path);
    /* The id names a folder, so it must be the file's own name. */
    AUTO_FREE char *expected =
        xasprintf("%s.json", pmx_text(pmx_get(recorded, "answer"), "id", ""));
    if (!pmx_text(recorded, "call", NULL) || !same(expected, name) || *name == '.')
        return pmx->fail(PMX_BAD_INPUT, "Copy the recording again, or remove that file.",
                         "%s is damaged or was renamed", path);
    return PMX_OK;
}

pmx_value *read_recording(const char *folder)
{
    AUTO_WORDS struct words names = {0};
    if (!list_dir(folder, &names)) {
        fail_errno("cannot read %s", folder);
        return NULL;
    }
    pmx_value *calls = pmx_new_list();
    for (size_t i = 0; i < names.count; i++) {
        /* macOS adds "._NAME" files to archives. */
        if (ends_with(names.items[i], ".json") && !starts_with(names.items[i], "._") &&
            read_call(folder, names.items[i], calls)) {
            pmx->value_free(calls);
            return NULL;
        }
    }
    return calls;
}

int restore_call(const char *folder, const pmx_value *recorded, const struct call *call)
{
    if (call->result)
        copy_run_facts(pmx->result_info(call->result), pmx_get(recorded, "facts"));
    AUTO_FREE char *files =
        xasprintf("%s/%s", folder, pmx_text(pmx_get(recorded, "answer"), "id", ""));
    if (call->folder && !copy_read_files(files, call->folder))
        return fail_errno("cannot copy %s", files);
    return PMX_OK;
}
