#include "core/store/lookup.h"

#include "core/base/error.h"
#include "core/base/json.h"
#include "core/base/value.h"
#include "core/store/jobs.h"
#include "core/store/store.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/host.h>
#include <profmux/sdk/parallel_job.h>
#include <profmux/sdk/values.h>

#include <string.h>

#define LABELS_TO_SUGGEST 200

/* After store_facts() has failed. Such a result is named, never passed over for an older one. */
static bool is_unreadable(const char *id)
{
    return (error_status() == PMX_BAD_INPUT || error_status() == PMX_UNAVAILABLE) &&
           store_is_result(id);
}

static bool find_newest(const struct words *all, const char *key, const char *text,
                        struct words *ids)
{
    for (size_t i = all->count; text && i--;) {
        AUTO_VALUE pmx_value *facts = store_facts(all->items[i], NULL);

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
    return fail(PMX_NOT_FOUND,
                all->count ? "Name one from `profmux list`."
                           : "Make one with `profmux profile -- PROGRAM`.",
                "there is no last result: none was stored from this host");
}

/* One pass, newest first. Of a rank that is there twice the newer counts; without a job id, that
 * is where the launch before begins. Gives whether it is a group. */
static bool find_named(const struct words *all, const char *name, struct words *ids)
{
    AUTO_VALUE pmx_value *text = value_new(PMX_STRING, 0, name);
    AUTO_FREE char *mention = json_print(text);
    AUTO_VALUE pmx_value *newest = NULL;
    struct records ranks = RECORDS(double, sizeof(double));
    const char *labelled = NULL;
    for (size_t i = all->count;
         i-- && (!newest || ranks.count != pmx_number(newest, "rank_count", 0));) {
        AUTO_VALUE pmx_value *facts = store_facts(all->items[i], mention);
        if (!labelled &&
            (facts ? same(pmx_text(facts, "label", NULL), name) : is_unreadable(all->items[i])))
            labelled = all->items[i];
        if (!same(pmx_text(facts, "group", NULL), name))
            continue;
        newest = newest ? newest : value_copy(facts);
        if (!same(pmx_text(facts, "job", ""), pmx_text(newest, "job", "")) ||
            pmx_number(facts, "rank_count", 0) != pmx_number(newest, "rank_count", 0))
            continue;
        if (records_intern(&ranks, &(double){pmx_number(facts, "rank", 0)}) > ids->count)
            words_add(ids, all->items[i]);
        else if (!pmx_get(newest, "job"))
            break;
    }
    records_free(&ranks);
    if (!newest && labelled)
        words_add(ids, labelled);
    return newest;
}

static int refuse_name(const struct words *all, const char *name)
{
    AUTO_VALUE pmx_value *job = job_load(name);
    if (job)
        return fail(PMX_NOT_FOUND, "Call wait on it.", "%s is background work that %s", name,
                    same(pmx_text(job, "state", NULL), "running") ? "is still running"
                                                                  : "has no result of that id");
    AUTO_WORDS struct words known = {0};
    for (size_t i = all->count; i-- && all->count - i <= LABELS_TO_SUGGEST;) {
        AUTO_VALUE pmx_value *facts = store_facts(all->items[i], NULL);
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
    if (store_has(name)) {
        words_add(ids, name);
        return PMX_OK;
    }
    AUTO_WORDS struct words all = {0};
    int status = store_ids(&all);
    if (status || same(name, "last"))
        return status ? status : find_last(&all, ids);
    *is_group = find_named(&all, name, ids);
    return ids->count ? PMX_OK : refuse_name(&all, name);
}
