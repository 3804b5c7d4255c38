/* The report of the tool that made a result, as the tool wrote it. */
#include "plugins/common/view/view.h"
#include "plugins/reports/reports.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/notes.h>
#include <profmux/sdk/values.h>

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define LARGEST_REPORT (256 << 20)
#define CACHED_REPORT "report-raw.csv"
#define CACHE_KEY "report-raw.json"

static void put_text(struct buf *text, pmx_value *reply)
{
    pmx_put_number(reply, "total_bytes", (double)text->length);
    size_t kept = 0;
    for (size_t i = 0; i <= text->length; i++) /* a NUL within would end the text there */
        if (text->data[i] || i == text->length)
            text->data[kept++] = text->data[i];
    pmx_put_text(reply, "text", text->data);
    pmx_put_flag(reply, "truncated", false);
}

static int put_file(pmx_result *result, const char *name, pmx_value *reply)
{
    AUTO_FREE char *path = xasprintf("%s/%s", pmx->result_dir(result), name);
    AUTO_BUF struct buf text = {0};
    if (!read_file(path, &text, LARGEST_REPORT))
        return fail_errno("cannot read the raw report %s", path);
    /* A file that was only opened, and not stored, has a folder that ends with the request. */
    if (same(base_name(pmx->result_dir(result)), pmx_text(reply, "result_id", NULL)))
        pmx_put_text(reply, "path", path);
    put_text(&text, reply);
    return PMX_OK;
}

/* The cache holds one report, and beside it {asked, command}. Requests take turns on that file,
 * since a tool may also write into its own data as it reports. Without locks they go ahead. */
static int put_tools_report(const char *backend, pmx_result *result, const pmx_value *params,
                            pmx_value *reply)
{
    AUTO_FREE char *key_path = xasprintf("%s/" CACHE_KEY, pmx->result_dir(result));
    AUTO_FREE char *path = xasprintf("%s/" CACHED_REPORT, pmx->result_dir(result));
    AUTO_BUF struct buf asked = {0};
    buf_printf(&asked, "%s ", backend);
    buf_json(&asked, pmx_get(params, "extra_args"));
    AUTO_CLOSE int turn = open(key_path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    int refusal = errno;
    TEMP_FAILURE_RETRY(flock(turn, LOCK_EX));
    AUTO_FREE char *stored = read_small_file("%s", key_path);
    AUTO_VALUE pmx_value *key = stored ? pmx->value_parse(stored, strlen(stored)) : NULL;
    if (!is_file(path) || !same(pmx_text(key, "asked", NULL), asked.data)) {
        errno = refusal;
        if (turn < 0 || ftruncate(turn, 0))
            return fail_errno("cannot write a new report into %s", pmx->result_dir(result));
        pmx->value_free(key);
        key = pmx_new_map();
        unlink(path);
        AUTO_VALUE pmx_value *request = pmx->value_copy(params);
        pmx_put_text(request, "backend", backend);
        pmx_put_text(request, "path", path);
        int status = pmx->backend_ask("report_raw", request, result, key);
        if (status)
            return status;
        pmx_put_text(key, "asked", asked.data);
        AUTO_BUF struct buf json = {0};
        buf_json(&json, key);
        write_all(turn, json.data, json.length);
    }
    value_pick(reply, key, KEYS("command"));
    return put_file(result, CACHED_REPORT, reply);
}

/* Where no tool has written a report, every function stands in for it. */
static int put_own_table(pmx_result *result, pmx_value *reply)
{
    AUTO_VIEW struct view view;
    AUTO_VALUE pmx_value *heading = pmx_new_map();
    if (view_open(&view, result, BY_FUNCTION, NULL, heading))
        return pmx->status();
    AUTO_BUF struct buf csv = {0};
    buf_puts(&csv, "function,module,");
    buf_csv_text(&csv, view.about.name, ',');
    AUTO_FREE uint32_t *ranking = rollup_ranking(view.rollup, view.metric, false);
    for (const uint32_t *row = ranking; *row; row++) {
        struct pmx_frame frame = rollup_frame(view.rollup, *row);
        buf_putc(&csv, '\n');
        buf_csv_text(&csv, frame.function, ',');
        buf_putc(&csv, ',');
        buf_csv_text(&csv, base_name(frame.module), ',');
        buf_printf(&csv, ",%.9g", rollup_value(view.rollup, *row, view.metric));
    }
    buf_putc(&csv, '\n');
    add_line(reply, "notes",
             "The result holds no tool's report, so this lists its functions; `export` with "
             "`format=csv` has all of it.");
    put_text(&csv, reply);
    return PMX_OK;
}

static bool has_file(pmx_result *result, const char *name)
{
    AUTO_FREE char *path =
        name && pmx->result_dir(result) ? xasprintf("%s/%s", pmx->result_dir(result), name) : NULL;
    return path && !strstr(name, "../") && is_file(path);
}

int report_raw(const pmx_value *params, pmx_value *reply)
{
    const pmx_value *extra = pmx_get(params, "extra_args");
    PMX_EACH (word, extra)
        if (*pmx->value_text(word) != '-')
            return pmx->fail(PMX_INVALID_ARGUMENT,
                             "Join an option and its value, as in --sort-by=event.",
                             "each of `extra_args` must start with '-', and '%s' does not",
                             pmx->value_text(word));
    AUTO_RESULT pmx_result *result = pmx->result_open(pmx_text(params, "result_id", ""));
    if (!result)
        return pmx->status();
    value_pick(reply, pmx->result_info(result), KEYS("result_id"));
    pmx_list(reply, "command");
    add_result_notes(reply, result, NULL);
    for (const char *const *name =
             KEYS(pmx_text(pmx->result_info(result), "raw_file", ""), "timechart.csv");
         *name && !extra; name++) {
        if (!has_file(result, *name))
            continue;
        if (pmx_get(pmx->result_info(result), "raw_command"))
            pmx_put_copy(reply, "command", pmx_get(pmx->result_info(result), "raw_command"));
        return put_file(result, *name, reply);
    }
    const char *name =
        pmx_text(params, "backend", pmx_text(pmx->result_info(result), "backend", ""));
    bool may_write = pmx->result_dir(result) && !pmx_flag(pmx->settings("policy"), "read_only");
    int status = may_write ? put_tools_report(name, result, params, reply) : PMX_UNAVAILABLE;
    bool has_no_tool = !may_write || (status == PMX_NOT_FOUND && !pmx_get(params, "backend"));
    if (extra && has_no_tool)
        return pmx->fail(PMX_UNAVAILABLE, "Leave `extra_args` out.",
                         "this result of %s has no tool to pass `extra_args` to", name);
    return status && !extra ? put_own_table(result, reply) : status;
}
