#include "core/store/jobs.h"

#include "core/base/error.h"
#include "core/base/json.h"
#include "core/base/value.h"
#include "core/store/store.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/owner.h>
#include <profmux/sdk/values.h>

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define JOBS "jobs"
#define CANCEL ".cancel"
#define DAY_SEC 86400
#define KEPT_SEC (30 * DAY_SEC)
#define LARGEST_JOB (256 << 20)

static char *job_path(const char *id, const char *suffix)
{
    AUTO_FREE char *dir = store_path(JOBS);
    return xasprintf("%s/%s%s", dir ? dir : "/nonexistent", id, suffix);
}

/* NULL unless the file is provably ours: the folder may have been the user's first. */
static pmx_value *read_job(const char *id)
{
    AUTO_FREE char *path = job_path(id, "");
    AUTO_BUF struct buf json = {0};
    pmx_value *job = is_result_id(id) && is_file(path) && read_file(path, &json, LARGEST_JOB)
                         ? json_parse(json.data, json.length)
                         : NULL;
    if (pmx_get(job, "operation") && pmx_get(job, "state") && pmx_get(job, "owner"))
        return job;
    value_free(job);
    return NULL;
}

static void forget_job(const char *id)
{
    AUTO_VALUE pmx_value *job = read_job(id);
    for (const char *const *suffix = KEYS("", CANCEL); job && *suffix; suffix++) {
        AUTO_FREE char *path = job_path(id, *suffix);
        unlink(path);
    }
}

static pmx_value *job_ids(void)
{
    AUTO_FREE char *dir = job_path("", "");
    AUTO_WORDS struct words names = {0};
    pmx_value *ids = pmx_new_list();
    list_dir(dir, &names);
    for (size_t i = 0; i < names.count; i++)
        if (is_result_id(names.items[i]))
            pmx_put_text(ids, NULL, names.items[i]);
    return ids;
}

static void forget_old_jobs(void)
{
    static time_t swept_at;
    if (time(NULL) - swept_at < DAY_SEC)
        return;
    swept_at = time(NULL);
    AUTO_VALUE pmx_value *ids = job_ids();
    PMX_EACH (id, ids) {
        AUTO_FREE char *path = job_path(value_text(id), "");
        struct stat info;
        if (!lstat(path, &info) && swept_at - info.st_mtime >= KEPT_SEC)
            forget_job(value_text(id));
    }
}

static void mark_failed(pmx_value *job)
{
    pmx_put_text(job, "state", "failed");
    pmx_put_copy(job, "error", error_value());
    value_put(job, "reply", NULL);
}

/* On a full disk, the block that the file already has still holds a short failure. */
static void overwrite_with_failure(const char *path, pmx_value *job)
{
    mark_failed(job);
    AUTO_FREE char *json = json_print(job);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CLOEXEC);
    if (fd < 0 || !write_all(fd, json, strlen(json)) || ftruncate(fd, (off_t)strlen(json)))
        log_line("the end of %s could not be recorded", path);
}

int job_save(const char *id, const char *operation, const pmx_value *params,
             const pmx_value *answer)
{
    AUTO_FREE char *dir = store_folder(JOBS);
    if (!dir)
        return error_status();
    AUTO_VALUE pmx_value *job = answer ? value_copy(answer) : read_job(id);
    job = job ? job : pmx_new_map();
    const char *ending = pmx_get(answer, "error") ? "failed" : "done";
    pmx_put_text(job, "operation", operation);
    pmx_put_text(job, "state", answer ? ending : "running");
    pmx_put_text(job, pmx_get(job, "owner") ? "worker" : "owner", owner_name());
    value_pick(job, params, KEYS("label"));
    store_put_place(job);
    AUTO_FREE char *json = json_print(job);
    AUTO_FREE char *path = job_path(id, "");
    AUTO_FREE char *cancel = job_path(id, CANCEL);
    if (answer)
        unlink(cancel);
    forget_old_jobs();
    if (write_file(path, json, strlen(json)))
        return PMX_OK;
    int status = fail_errno("cannot write %s", path);
    if (answer)
        overwrite_with_failure(path, job);
    return status;
}

static bool is_running(const pmx_value *job)
{
    return same(pmx_text(job, "state", NULL), "running");
}

/* A worker outlives a host that is killed, to store what it has. */
static bool is_abandoned(const pmx_value *job)
{
    const char *host = pmx_text(job, "owner", "");
    return is_running(job) && owner_is_dead(host) && owner_is_dead(pmx_text(job, "worker", host));
}

pmx_value *job_state(const char *id, uint32_t action)
{
    if (!id)
        return job_ids();
    if (action == PMX_FORGET_JOB)
        forget_job(id);
    AUTO_VALUE pmx_value *job = read_job(id);
    AUTO_FREE char *cancel = job_path(id, CANCEL);
    if (action == PMX_CANCEL_JOB && is_running(job) && !write_file(cancel, "", 0)) {
        fail_errno("cannot write %s", cancel);
        return NULL;
    }
    if (!is_abandoned(job))
        return value_copy(job);
    pmx_value *final = read_job(id); /* it may have finished just before it ended */
    if (is_running(final)) {
        fail(PMX_BACKEND_FAILED, "Start it again.", "the process that did this work has died");
        mark_failed(final);
    }
    return final;
}

bool job_cancel_asked(const char *id)
{
    AUTO_FREE char *path = job_path(id, CANCEL);
    return is_file(path);
}
