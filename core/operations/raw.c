#include "core/base/error.h"
#include "core/base/json.h"
#include "core/base/value.h"
#include "core/config/policy.h"
#include "core/operations/notes.h"
#include "core/operations/ops.h"
#include "core/operations/rows.h"
#include "core/plugins/catalog.h"
#include "core/store/lookup.h"
#include "core/store/store.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/values.h>

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define HEAD_BYTES 14000
#define TAIL_BYTES 4000
#define CACHED_REPORT "report-raw.csv"
#define CACHE_KEY "report-raw.json"

static void add_part(struct buf *text, int fd, off_t from, size_t length)
{
    AUTO_FREE char *part = xcalloc(length + 1, 1);
    ssize_t got = pread(fd, part, length, from);
    for (ssize_t i = 0; i < got; i++)
        if (part[i])
            buf_putc(text, part[i]);
}

static int put_text(int fd, pmx_value *reply)
{
    struct stat info;
    if (fd < 0 || fstat(fd, &info))
        return fail_errno("cannot read the raw report");
    AUTO_BUF struct buf text = {0};
    bool cut = info.st_size > HEAD_BYTES + TAIL_BYTES;
    add_part(&text, fd, 0, cut ? HEAD_BYTES : (size_t)info.st_size);
    if (cut) {
        buf_printf(&text, "\n[%lld bytes left out]\n",
                   (long long)info.st_size - HEAD_BYTES - TAIL_BYTES);
        add_part(&text, fd, info.st_size - TAIL_BYTES, TAIL_BYTES);
    }
    pmx_put_text(reply, "text", buf_text(&text));
    pmx_put_flag(reply, "truncated", cut);
    pmx_put_number(reply, "total_bytes", (double)info.st_size);
    return PMX_OK;
}

static int put_file(const pmx_result *result, const char *name, pmx_value *reply)
{
    AUTO_FREE char *path = xasprintf("%s/%s", result->dir, name);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (is_result_id(base_name(result->dir)))
        pmx_put_text(reply, "path", path);
    return put_text(fd, reply);
}

/* The cache holds one report, and beside it {asked, command}. Requests take turns on that file,
 * since a tool may also write into its own data as it reports. Without locks they go ahead. */
static int put_tools_report(const struct plugin *backend, pmx_result *result,
                            const pmx_value *params, pmx_value *reply)
{
    AUTO_FREE char *key_path = xasprintf("%s/" CACHE_KEY, result->dir);
    AUTO_FREE char *path = xasprintf("%s/" CACHED_REPORT, result->dir);
    AUTO_FREE char *args = json_print(pmx_get(params, "extra_args"));
    AUTO_FREE char *asked = xasprintf("%s %s", backend->table.name, args);
    AUTO_CLOSE int turn = open(key_path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    int refusal = errno;
    TEMP_FAILURE_RETRY(flock(turn, LOCK_EX));
    AUTO_FREE char *stored = read_small_file("%s", key_path);
    AUTO_VALUE pmx_value *key = stored ? json_parse(stored, strlen(stored)) : NULL;
    if (!is_file(path) || !same(pmx_text(key, "asked", NULL), asked)) {
        errno = refusal;
        if (turn < 0 || ftruncate(turn, 0))
            return fail_errno("cannot write a new report into %s", result->dir);
        value_free(key);
        key = pmx_new_map();
        unlink(path);
        int status =
            PLUGIN_CALL(backend, report_raw(params, result, path, pmx_list(key, "command")));
        if (status)
            return status;
        pmx_put_text(key, "asked", asked);
        AUTO_FREE char *json = json_print(key);
        write_all(turn, json, strlen(json));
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
        return error_status();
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
             "The result holds no tool's report, so this lists its functions; export with "
             "format=csv has all of it.");
    AUTO_CLOSE int fd = memfd_create("table", MFD_CLOEXEC);
    return put_text(write_all(fd, csv.data, csv.length) ? fd : -1, reply);
}

static int ask_backend(const char *name, pmx_result *result, const pmx_value *params,
                       pmx_value *reply)
{
    const struct plugin *backend = plugin_find(name, PMX_BACKEND);
    if (backend && backend->table.report_raw && result->dir)
        return put_tools_report(backend, result, params, reply);
    if (!backend && error_status() != PMX_NOT_FOUND)
        return error_status();
    return fail(PMX_UNAVAILABLE, "Leave extra_args out.",
                "this result of %s has no tool to pass extra_args to", name);
}

static bool has_file(const pmx_result *result, const char *name)
{
    AUTO_FREE char *path = name && result->dir ? xasprintf("%s/%s", result->dir, name) : NULL;
    return path && !strstr(name, "../") && is_file(path);
}

int op_report_raw(const pmx_value *params, pmx_value *reply)
{
    const pmx_value *extra = pmx_get(params, "extra_args");
    PMX_EACH (word, extra)
        if (*value_text(word) != '-')
            return fail(
                PMX_INVALID_ARGUMENT, "Join an option and its value, as in --sort-by=event.",
                "each of extra_args must start with '-', and '%s' does not", value_text(word));
    AUTO_RESULT pmx_result *result = result_open(pmx_text(params, "result_id", ""));
    if (!result)
        return error_status();
    value_pick(reply, result->info, KEYS("result_id"));
    pmx_list(reply, "command");
    add_result_notes(reply, result, NULL);
    for (const char *const *name = KEYS(pmx_text(result->info, "raw_file", ""), "timechart.csv");
         *name && !extra; name++) {
        if (!has_file(result, *name))
            continue;
        if (pmx_get(result->info, "raw_command"))
            pmx_put_copy(reply, "command", pmx_get(result->info, "raw_command"));
        return put_file(result, *name, reply);
    }
    const char *name = pmx_text(params, "backend", pmx_text(result->info, "backend", ""));
    int status =
        policy_is_read_only() ? PMX_PERMISSION_DENIED : ask_backend(name, result, params, reply);
    return status && !extra ? put_own_table(result, reply) : status;
}
