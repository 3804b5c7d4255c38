#include "core/store/jobs.h"

#include "core/base/error.h"
#include "core/base/json.h"
#include "core/base/owner.h"
#include "core/base/value.h"
#include "core/store/store.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/values.h>

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define JOBS "jobs"
#define KEPT_SEC (30 * 86400)
#define LARGEST_JOB (256 << 20)

static char *job_path(const char *id, const char *suffix)
{
    AUTO_FREE char *dir = store_path(JOBS);
    return xasprintf("%s/%s%s", dir ? dir : "/nonexistent", id, suffix);
}

static void forget_old_jobs(const char *dir)
{
    AUTO_WORDS struct words names = {0};
    list_dir(dir, &names);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *path = job_path(names.items[i], "");
        struct stat info;
        if (lstat(path, &info) || time(NULL) - info.st_mtime < KEPT_SEC)
            break; /* the rest are newer */
        unlink(path);
    }
}

int job_save(const char *id, const char *operation, const pmx_value *params,
             const pmx_value *answer)
{
    AUTO_FREE char *dir = store_folder(JOBS);
    if (!dir)
        return error_status();
    AUTO_VALUE pmx_value *job = answer ? value_copy(answer) : pmx_new_map();
    pmx_put_text(job, "operation", operation);
    pmx_put_text(job, "state", !answer ? "running" : pmx_get(answer, "error") ? "failed" : "done");
    pmx_put_text(job, "owner", owner_name());
    value_pick(job, params, KEYS("label"));
    store_put_place(job);
    AUTO_FREE char *json = json_print(job);
    AUTO_FREE char *path = job_path(id, "");
    AUTO_FREE char *cancel = job_path(id, ".cancel");
    unlink(cancel);
    forget_old_jobs(dir);
    if (write_file(path, json, strlen(json)))
        return PMX_OK;
    int status = fail_errno("cannot write %s", path);
    unlink(path); /* or it would seem to run for ever */
    return status;
}

static pmx_value *read_job(const char *id)
{
    AUTO_FREE char *path = job_path(id, "");
    AUTO_BUF struct buf json = {0};
    return is_result_id(id) && read_file(path, &json, LARGEST_JOB)
               ? json_parse(json.data, json.length)
               : NULL;
}

static bool is_running(const pmx_value *job)
{
    return same(pmx_text(job, "state", NULL), "running");
}

pmx_value *job_load(const char *id)
{
    pmx_value *job = read_job(id);
    if (!is_running(job) || !owner_is_dead(pmx_text(job, "owner", "")))
        return job;
    value_free(job);
    job = read_job(id); /* it may have finished just before it ended */
    if (is_running(job)) {
        fail(PMX_BACKEND_FAILED, "Start it again.", "the process that did this work has died");
        pmx_put_text(job, "state", "failed");
        pmx_put_copy(job, "error", error_value());
    }
    return job;
}

char *job_newest(const char *key, const char *text)
{
    AUTO_FREE char *dir = job_path("", "");
    AUTO_WORDS struct words names = {0};
    list_dir(dir, &names);
    for (size_t i = names.count; text && i--;) {
        AUTO_VALUE pmx_value *job = read_job(names.items[i]);
        if (same(pmx_text(job, key, NULL), text))
            return xstrdup(names.items[i]);
    }
    return NULL;
}

int job_ask_cancel(const char *id)
{
    AUTO_FREE char *path = job_path(id, ".cancel");
    return write_file(path, "", 0) ? PMX_OK : fail_errno("cannot write %s", path);
}

bool job_cancel_asked(const char *id)
{
    AUTO_FREE char *path = job_path(id, ".cancel");
    return is_file(path);
}

void job_remove(const char *id)
{
    AUTO_FREE char *path = job_path(id, "");
    unlink(path);
}
