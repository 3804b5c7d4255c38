#include "plugins/results/lookup.h"

#include <profmux/sdk/file.h>
#include <profmux/sdk/host.h>
#include <profmux/sdk/intern.h>
#include <profmux/sdk/parallel_job.h>
#include <profmux/sdk/result_id.h>
#include <profmux/sdk/values.h>

#include <errno.h>
#include <string.h>
#include <unistd.h>

#define LABELS_TO_SUGGEST 200

int stored_ids(struct words *ids)
{
    const char *root = pmx_text(pmx->settings("core"), "results_dir", NULL);
    AUTO_WORDS struct words names = {0};
    if (!root)
        return pmx->fail(PMX_IO, "Set HOME, or PROFMUX_RESULTS_DIR.",
                         "there is no home folder to keep results in");
    if (!list_dir(root, &names) && errno != ENOENT)
        return fail_errno("cannot read the results folder %s", root);
    for (size_t i = 0; i < names.count; i++)
        if (is_result_id(names.items[i]))
            words_add(ids, names.items[i]);
    return PMX_OK;
}

char *stored_folder(const char *id)
{
    const char *root = pmx_text(pmx->settings("core"), "results_dir", "");
    return xasprintf("%s%s%s", root, ends_with(root, "/") ? "" : "/", id);
}

bool is_stored(const char *name)
{
    AUTO_FREE char *folder = stored_folder(name);
    return is_result_id(name) && is_dir(folder);
}

bool stat_result(const char *id, struct stat *info)
{
    AUTO_FREE char *folder = stored_folder(id);
    AUTO_FREE char *path = xasprintf("%s/" RESULT_FILE, folder);
    return !stat(path, info) && S_ISREG(info->st_mode);
}

/* After result_facts() has failed. Such a result is named, never passed over for an older one. */
static bool is_unreadable(const char *id)
{
    struct stat info;
    bool is_private = pmx->status() == PMX_PERMISSION_DENIED;
    return stat_result(id, &info) && (!is_private || info.st_uid == geteuid());
}

static bool find_newest(const struct words *all, const char *key, const char *text,
                        struct words *ids)
{
    for (size_t i = all->count; text && i--;) {
        AUTO_VALUE pmx_value *facts = pmx->result_facts(all->items[i], NULL);
        if (facts ? same(pmx_text(facts, key, NULL), text) : is_unreadable(all->items[i])) {
            words_add(ids, all->items[i]);
            return true;
        }
    }
    return false;
}

static int find_last(const struct words *all, struct words *ids)
{
    if (find_newest(all, "stored_in_job", scheduler_job(), ids) ||
        find_newest(all, "stored_on", host_name(), ids))
        return PMX_OK;
    return pmx->fail(PMX_NOT_FOUND,
                     all->count ? "Name one from `profmux list`."
                                : "Make one with `profmux profile -- PROGRAM`.",
                     "there is no last result: none was stored from this host");
}

/* Its label and group are unknown, so an older result of that name may be the wrong one. */
static int refuse_for_damage(const char *id, const char *name)
{
    pmx->value_free(pmx->result_facts(id, NULL)); /* for its error */
    AUTO_FREE char *hint =
        xasprintf("Name a result by its id, or remove that one: profmux delete %s", id);
    return pmx->fail(PMX_BAD_INPUT, hint,
                     "a result that cannot be read may be the newest '%.200s': %s", name,
                     pmx_text(pmx->error(), "message", ""));
}

/* One pass, newest first. Of a rank that is there twice the newer counts; without a job id, that
 * is where the launch before begins. */
static int find_named(const struct words *all, const char *name, struct words *ids, bool *is_group)
{
    AUTO_VALUE pmx_value *text = pmx->value_new(PMX_STRING, 0, name);
    AUTO_BUF struct buf mention = {0};
    buf_json(&mention, text);
    AUTO_VALUE pmx_value *newest = NULL;
    struct records ranks = RECORDS(double, sizeof(double));
    const char *labelled = NULL, *damaged = NULL;
    for (size_t i = all->count;
         i-- && (!newest || ranks.count != pmx_number(newest, "rank_count", 0));) {
        AUTO_VALUE pmx_value *facts = pmx->result_facts(all->items[i], mention.data);
        if (!facts && !damaged && !labelled && !newest && is_unreadable(all->items[i]))
            damaged = all->items[i];
        if (!labelled && same(pmx_text(facts, "label", NULL), name))
            labelled = all->items[i];
        if (!same(pmx_text(facts, "group", NULL), name))
            continue;
        newest = newest ? newest : pmx->value_copy(facts);
        if (!same(pmx_text(facts, "job", ""), pmx_text(newest, "job", "")) ||
            pmx_number(facts, "rank_count", 0) != pmx_number(newest, "rank_count", 0))
            continue;
        if (records_intern(&ranks, &(double){pmx_number(facts, "rank", 0)}) > ids->count)
            words_add(ids, all->items[i]);
        else if (!pmx_get(newest, "job"))
            break;
    }
    records_free(&ranks);
    *is_group = newest != NULL;
    if (!newest && labelled)
        words_add(ids, labelled);
    return damaged ? refuse_for_damage(damaged, name) : PMX_OK;
}

char *job_newest(const char *key, const char *text)
{
    AUTO_VALUE pmx_value *list = pmx->job_state(NULL, PMX_READ_JOB);
    AUTO_WORDS struct words ids = {0};
    words_add_list(&ids, list);
    for (size_t i = ids.count; i--;) {
        AUTO_VALUE pmx_value *job = pmx->job_state(ids.items[i], PMX_READ_JOB);
        if (same(pmx_text(job, key, NULL), text))
            return xstrdup(ids.items[i]);
    }
    return NULL;
}

static int refuse_name(const struct words *all, const char *name)
{
    AUTO_FREE char *labelled = job_newest("label", name);
    AUTO_VALUE pmx_value *job = pmx->job_state(labelled ? labelled : name, PMX_READ_JOB);
    if (job)
        return pmx->fail(PMX_NOT_FOUND, "Call `wait` on it.", "%s is background work that %s", name,
                         same(pmx_text(job, "state", NULL), "running")
                             ? "is still running"
                             : "has no result of that name");
    AUTO_WORDS struct words known = {0};
    for (size_t i = all->count; i-- && all->count - i <= LABELS_TO_SUGGEST;) {
        AUTO_VALUE pmx_value *facts = pmx->result_facts(all->items[i], NULL);
        for (const char *const *key = KEYS("result_id", "label", "group"); *key; key++)
            if (pmx_text(facts, *key, NULL))
                words_add(&known, pmx_text(facts, *key, NULL));
    }
    struct nearest nearest = {.word = name};
    for (size_t i = 0; i < known.count; i++)
        nearest_offer(&nearest, known.items[i]);
    return fail_near(PMX_NOT_FOUND, &nearest, "`list_results` shows what is stored.",
                     "there is no result named '%.200s'", name);
}

int lookup(const char *name, struct words *ids, bool *is_group)
{
    *is_group = false;
    if (is_stored(name)) {
        words_add(ids, name);
        return PMX_OK;
    }
    AUTO_WORDS struct words all = {0};
    int status = stored_ids(&all);
    if (status || same(name, "last"))
        return status ? status : find_last(&all, ids);
    status = find_named(&all, name, ids, is_group);
    return status || ids->count ? status : refuse_name(&all, name);
}
