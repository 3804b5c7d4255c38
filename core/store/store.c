#include "core/store/store.h"

#include "core/base/error.h"
#include "core/config/config.h"
#include "core/result/file.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/host.h>
#include <profmux/sdk/owner.h>
#include <profmux/sdk/parallel_job.h>
#include <profmux/sdk/values.h>

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define PENDING "pending"
#define OPEN_FOLDERS 16

static char promised[ID_SIZE];

void store_promise_id(const char *id)
{
    snprintf(promised, sizeof promised, "%s", id);
}

char *store_path(const char *name)
{
    const char *root = pmx_text(core_settings(), "results_dir", NULL);
    struct stat info;
    /* In somebody else's results folder we have working folders of our own. */
    if (root && *name && !is_result_id(name) && !stat(root, &info) && info.st_uid != geteuid())
        return xasprintf("%s/%s-%u", root, name, (unsigned)geteuid());
    if (root)
        return xasprintf("%s%s%s", root, *name && !ends_with(root, "/") ? "/" : "", name);
    fail(PMX_IO, "Set HOME, or PROFMUX_RESULTS_DIR.", "there is no home folder to keep results in");
    return NULL;
}

static mode_t folder_mode(void)
{
    return pmx_flag(core_settings(), "private_results") ? 0700 : 0777;
}

static int cannot_write(const char *path)
{
    int status = fail_errno("cannot write to the results folder: %s", path);
    AUTO_FREE char *hint =
        xasprintf("%s PROFMUX_RESULTS_DIR, or results_dir in [core], names another.",
                  pmx_text(error_value(), "hint", ""));
    return fail(status == PMX_NOT_FOUND ? PMX_IO : status, hint, "%s", error_message());
}

char *store_folder(const char *name)
{
    char *path = store_path(name);
    if (!path || is_dir(path))
        return path;
    /* Folders above the results folder may be meant for other users too. */
    AUTO_FREE char *root = store_path("");
    AUTO_FREE char *above = folder_of(root);
    if (make_dirs(above, 0777) && make_dirs(path, folder_mode()))
        return path;
    cannot_write(path);
    free(path);
    return NULL;
}

void store_sweep(void)
{
    AUTO_FREE char *pending = store_path(PENDING);
    if (pending)
        sweep_abandoned(pending, "");
}

static char *pending_path(const char *id)
{
    AUTO_FREE char *pending = store_folder(PENDING);
    return pending ? xasprintf("%s/%s@%s", pending, id, owner_name()) : NULL;
}

static pmx_result *begin_further_run(const pmx_result *whole)
{
    AUTO_FREE char *dir =
        xasprintf("%s/run-%zu", whole->dir, pmx_count(pmx_get(whole->info, "runs")) + 1);
    if (!make_dirs(dir, 0777) && cannot_write(dir))
        return NULL;
    pmx_result *run = result_new(dir);
    value_pick(run->info, whole->info, KEYS("result_id", "created_at", "host", "label"));
    return run;
}

pmx_result *store_begin(const pmx_result *whole)
{
    if (whole)
        return begin_further_run(whole);
    char id[ID_SIZE], created[32];
    if (*promised)
        memcpy(id, promised, sizeof id);
    else
        new_result_id(id);
    *promised = '\0';
    store_sweep();
    AUTO_FREE char *dir = pending_path(id);
    if (!dir || (mkdir(dir, folder_mode()) && cannot_write(dir)))
        return NULL;
    pmx_result *result = result_new(dir);
    result->pending = true;
    time_t now = time(NULL);
    strftime(created, sizeof created, "%Y-%m-%dT%H:%M:%SZ", gmtime(&now));
    pmx_put_text(result->info, "result_id", id);
    pmx_put_text(result->info, "created_at", created);
    pmx_put_text(result->info, "host", host_name());
    return result;
}

static int write_result_file(pmx_result *result)
{
    AUTO_FREE char *path = xasprintf("%s/" RESULT_FILE, result->dir);
    unlink(path);
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0)
        return cannot_write(path);
    int status = result_write(result, fd);
    return close(fd) && !status ? cannot_write(path) : status;
}

void store_put_place(pmx_value *facts)
{
    pmx_put_text(facts, "stored_on", host_name());
    pmx->value_put(facts, "stored_in_job", NULL);
    if (scheduler_job())
        pmx_put_text(facts, "stored_in_job", scheduler_job());
}

/* Some file systems cannot sync a folder, and a tool may leave a file that we cannot read. */
static int sync_entry(const char *path, const struct stat *info, int kind, struct FTW *place)
{
    (void)kind, (void)place;
    bool holds_data = !info || S_ISREG(info->st_mode) || S_ISDIR(info->st_mode);
    AUTO_CLOSE int fd = holds_data ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    return fd >= 0 && fsync(fd) && errno != EINVAL && errno != ENOTSUP;
}

/* The files reach the disk before their folder gets its name, and the name before we answer. */
int store_publish(pmx_result *result)
{
    if (!result->pending)
        return fail(PMX_INVALID_ARGUMENT, "Report this to the plugin's author.",
                    "only a new result can be published");
    if (result_check_use(result))
        return error_status();
    store_put_place(result->info);
    char id[ID_SIZE];
    snprintf(id, sizeof id, "%s", base_name(result->dir));
    for (;; new_result_id(id)) {
        pmx_put_text(result->info, "result_id", id);
        int status = write_result_file(result);
        if (status)
            return status;
        if (nftw(result->dir, sync_entry, OPEN_FOLDERS, FTW_PHYS | FTW_DEPTH))
            return cannot_write(result->dir);
        AUTO_FREE char *root = store_path("");
        AUTO_FREE char *dir = store_path(id);
        if (!rename(result->dir, dir)) {
            free(result->dir);
            result->dir = xstrdup(dir);
            result->pending = false;
            return sync_entry(root, NULL, 0, NULL) ? cannot_write(root) : PMX_OK;
        }
        if (errno != ENOTEMPTY && errno != EEXIST) /* else another writer drew the same id */
            return cannot_write(dir);
    }
}

void store_close(pmx_result *result)
{
    if (result && result->pending)
        remove_tree(result->dir);
    result_free(result);
}

bool store_has(const char *id)
{
    AUTO_FREE char *dir = is_result_id(id) ? store_path(id) : NULL;
    return dir && is_dir(dir);
}

static char *file_of(const char *id)
{
    AUTO_FREE char *dir = store_path(id);
    return xasprintf("%s/" RESULT_FILE, dir ? dir : "");
}

static void name_in_error(const char *id)
{
    if (error_status() == PMX_NOT_FOUND && store_has(id))
        fail(PMX_BAD_INPUT, "Look into its folder, and move that away or remove it.",
             "it is damaged, or not profmux's (no " RESULT_FILE ")");
    fail_within(error_status(), "result %s", id);
}

/* The folder's name is the id, also where somebody has renamed it. */
pmx_value *store_facts(const char *id, const char *mention)
{
    AUTO_FREE char *path = file_of(id);
    pmx_value *facts = result_read_facts(path, mention);
    if (!facts)
        name_in_error(id);
    pmx_put_text(facts, "result_id", id);
    return facts;
}

pmx_result *store_load(const char *id)
{
    AUTO_FREE char *path = file_of(id);
    pmx_result *result = result_read(path);
    if (!result) {
        name_in_error(id);
        return NULL;
    }
    result->dir = store_path(id);
    pmx_put_text(result->info, "result_id", id);
    return result;
}

int store_remove(const char *id)
{
    AUTO_FREE char *file = file_of(id);
    if (!store_has(id))
        return PMX_OK;
    if (!is_file(file))
        return fail(PMX_BAD_INPUT, "Look into that folder, and remove it yourself.",
                    "%s is not provably profmux's, as it has no " RESULT_FILE, id);
    AUTO_FREE char *dir = store_path(id);
    AUTO_FREE char *doomed = pending_path(id);
    if (!doomed)
        return error_status();
    if (rename(dir, doomed))
        return errno == ENOENT ? PMX_OK : fail_errno("cannot delete %s", dir);
    return remove_tree(doomed) ? PMX_OK : fail_errno("cannot delete all of %s", doomed);
}
