/* uprof-replay: answers from a recording, or from a plain session folder or report. */
#include "plugins/uprof/driver.h"
#include "plugins/uprof/import.h"
#include "plugins/uprof/recording.h"
#include <profmux/sdk/file.h>

#include <string.h>

#define NAME "uprof-replay"
#define MAX_LISTED 40
#define KEPT_FILE "replayed.csv"

static const char manifest[] = {
#include "plugins/uprof/replay.json.inc"
};

static pmx_value *recording; /* empty for a plain source */

static const char *source_path(void)
{
    return pmx_text(pmx->settings(NAME), "source", NULL);
}

static int open_source(void)
{
    const char *path = source_path();
    if (!path)
        return pmx->fail(PMX_UNAVAILABLE,
                         "Set `source` under [backend." NAME "] to a recording, a uProf session "
                         "folder or a report.",
                         NAME " has no source");
    if (!recording)
        recording = is_file(path) ? pmx_new_list() : read_recording(path);
    if (!recording)
        return pmx->status();
    if (!pmx->value_next(recording, NULL) && kind_of_path(path) == FILE_UNKNOWN)
        return pmx->fail(PMX_BAD_INPUT,
                         "Record with uprof-real's record_dir, and name that folder.",
                         "%s is no recording, uProf session folder or report", path);
    return PMX_OK;
}

static bool is_plain(void)
{
    return !pmx->value_next(recording, NULL);
}

static const char *plain_operation(void)
{
    enum file_kind kind = kind_of_path(source_path());
    if (kind == FILE_ROOFLINE)
        return "roofline";
    return kind == FILE_TIMECHART || kind == FILE_PCM ? "timechart" : "collect";
}

static char *what_was_recorded(void)
{
    if (is_plain())
        return xasprintf("one %s", plain_operation());
    AUTO_VALUE pmx_value *listed = pmx_new_list();
    struct buf text = {0};
    PMX_EACH (recorded, recording) {
        const char *call = pmx_text(recorded, "call", "");
        if (list_has(listed, call))
            continue;
        if (pmx_count(listed) == MAX_LISTED) {
            buf_puts(&text, "; and more");
            break;
        }
        pmx_put_text(listed, NULL, call);
        buf_join(&text, "; ", call);
    }
    return buf_take(&text);
}

static int fail_unrecorded(const char *request)
{
    AUTO_FREE char *recorded = what_was_recorded();
    return pmx->fail(PMX_NOT_FOUND,
                     "Ask for what it holds, or record this request with uprof-real's record_dir.",
                     "`%s` was not recorded in %s, which holds: %s", request, source_path(),
                     recorded);
}

static bool matches(const pmx_value *recorded, const struct call *call, const char *text)
{
    return same(pmx_text(recorded, "call", NULL), text) &&
           (!call->collection || same(pmx_text(recorded, "collection", NULL), call->collection));
}

/* Of the newest request that made this call, the first run that is not yet replayed; else its
 * last, again. */
static pmx_value *find_recorded_call(const struct call *call, const char *text)
{
    pmx_value *newest = NULL;
    PMX_EACH (recorded, recording)
        if (matches(recorded, call, text))
            newest = recorded;
    PMX_EACH (recorded, recording)
        if (matches(recorded, call, text) && !pmx_flag(recorded, "replayed") &&
            same(pmx_text(recorded, "request", ""), pmx_text(newest, "request", "")))
            return recorded;
    return newest;
}

static int answer_call(const struct call *call, pmx_value *answer)
{
    if (open_source())
        return pmx->status();
    AUTO_FREE char *text = call_text(call);
    pmx_value *recorded = find_recorded_call(call, text);
    if (!recorded)
        return fail_unrecorded(text);
    if (pmx_flag(recorded, "replayed") && call->kind == CALL_COLLECT)
        return pmx->fail(PMX_NOT_FOUND, "Ask for fewer runs, or record as many.",
                         "%s holds no further run of `%s`", source_path(), text);
    pmx_put_flag(recorded, "replayed", true);
    put_all(answer, pmx_get(recorded, "answer"));
    return restore_call(source_path(), recorded, call);
}

const struct source source = {NAME, answer_call, .recorded = true};

/* A plain source answers its one operation, for any program. */
static int answer_plainly(const char *operation, const pmx_value *params, pmx_result *result)
{
    if (!same(operation, plain_operation()))
        return fail_unrecorded(operation);
    if (pmx_number(params, "repeat", 1) > 1)
        return fail_unrecorded("repeat");
    if (import_path(source_path(), NULL, result))
        return pmx->status();
    pmx_value *facts = pmx->result_info(result);
    const char *root = pmx->result_dir(result);
    if (root && !pmx_get(facts, "raw_file") && !pmx_get(facts, "uprof_session")) {
        AUTO_FREE char *copy = xasprintf("%s/" KEPT_FILE, root);
        if (!copy_tree(source_path(), copy))
            return fail_errno("cannot copy %s", source_path());
        pmx_put_text(facts, "raw_file", KEPT_FILE);
    }
    const char *config = pmx_text(params, "config", "tbp");
    if (!same(config, "tbp") && !same(config, pmx_text(facts, "analysis", NULL)))
        return pmx->fail(PMX_NOT_FOUND, "Leave out `config`, or name another source.",
                         "the config %s was not recorded in %s, which holds: %s", config,
                         source_path(), pmx_text(facts, "analysis", "one report"));
    add_line(facts, "notes", "Nothing was launched: this is the content of %s.", source_path());
    return PMX_OK;
}

static int accepts(const char *operation, const pmx_value *params)
{
    (void)operation;
    (void)params;
    return open_source();
}

static int check(pmx_value *reply)
{
    if (open_source() || uprof_check(reply))
        return pmx->status();
    AUTO_FREE char *recorded = what_was_recorded();
    add_line(reply, "notes", "%s holds: %s", source_path(), recorded);
    return PMX_OK;
}

static int collect(const pmx_value *params, pmx_result *result)
{
    if (open_source())
        return pmx->status();
    return is_plain() ? answer_plainly("collect", params, result) : uprof_collect(params, result);
}

static int timechart(const pmx_value *params, pmx_result *result)
{
    if (open_source())
        return pmx->status();
    return is_plain() ? answer_plainly("timechart", params, result)
                      : uprof_timechart(params, result);
}

static int roofline(const pmx_value *params, pmx_result *result)
{
    if (open_source())
        return pmx->status();
    return is_plain() ? answer_plainly("roofline", params, result) : uprof_roofline(params, result);
}

static const struct pmx_plugin plugin = {
    PMX_PLUGIN_HEAD,      .kind = PMX_BACKEND,
    .name = NAME,         .version = PACKAGE_VERSION,
    .manifest = manifest, .accepts = accepts,
    .check = check,       .system_info = uprof_system_info,
    .collect = collect,   .timechart = timechart,
    .roofline = roofline, .report_raw = uprof_report_raw,
};
PMX_PLUGIN(plugin)
