/* The operations on the store as a whole. */
#include "plugins/results/lookup.h"
#include "plugins/results/render.h"
#include "plugins/results/wait.h"
#include <profmux/sdk/result_id.h>
#include <profmux/sdk/values.h>

#include <math.h>
#include <time.h>
#include <unistd.h>

#define FAULTS_TO_NAME 20
#define SEC_PER_DAY 86400

static const char manifest[] = {
#include "plugins/results/manifest.json.inc"
};

static pmx_value *list_entry(pmx_value *facts, const char *id)
{
    pmx_value *entry = pmx_new_map();
    AUTO_FREE char *dir = stored_folder(id);
    pmx_put_text(entry, "result_id", id);
    pmx_put_text(entry, "result_dir", dir);
    pmx_put_text(entry, "server", PACKAGE_NAME);
    for (const char *const *key =
             KEYS("analysis", "mode", "created_at", "target", "label", "backend", "host");
         *key; key++)
        pmx_put_text(entry, *key, pmx_text(facts, *key, NULL));
    value_pick(entry, facts, KEYS("group", "rank", "tags"));
    return entry;
}

static int list_results(const pmx_value *params, pmx_value *reply)
{
    AUTO_WORDS struct words ids = {0};
    int status = stored_ids(&ids);
    const char *label = pmx_text(params, "label", NULL);
    AUTO_BUF struct buf mention = {0};
    buf_json(&mention, pmx_get(params, "label"));
    pmx_value *results = pmx_list(reply, "results");
    pmx_list(reply, "notes");
    AUTO_FREE pmx_value **entries = xcalloc(ids.count, sizeof *entries);
    size_t found = 0, faults = 0;
    for (size_t i = ids.count; i-- && (double)found < pmx_number(params, "limit", INFINITY);) {
        AUTO_VALUE pmx_value *facts = pmx->result_facts(ids.items[i], label ? mention.data : NULL);
        if (!facts && pmx->status() != PMX_NOT_FOUND && ++faults <= FAULTS_TO_NAME)
            add_line(reply, "notes", "Not listed: %s. %s", pmx_text(pmx->error(), "message", ""),
                     pmx_text(pmx->error(), "hint", ""));
        if (facts && (!label || same(pmx_text(facts, "label", NULL), label)))
            entries[found++] = list_entry(facts, ids.items[i]);
    }
    while (found)
        pmx->value_put(results, NULL, entries[--found]);
    if (faults > FAULTS_TO_NAME)
        add_line(reply, "notes", "%zu more results cannot be read.", faults - FAULTS_TO_NAME);
    return status;
}

/* By age, only the user's own: a results folder may be a team's. */
static int choose_doomed(const pmx_value *params, struct words *doomed, size_t *foreign)
{
    AUTO_WORDS struct words all = {0};
    int status = pmx_get(params, "older_than_days") ? stored_ids(&all) : PMX_OK;
    double limit = (double)time(NULL) + 1 - pmx_number(params, "older_than_days", 0) * SEC_PER_DAY;
    for (size_t i = 0; i < all.count && id_time(all.items[i]) < limit; i++) {
        struct stat info;
        if (!stat_result(all.items[i], &info))
            continue;
        if (info.st_uid == geteuid())
            words_add(doomed, all.items[i]);
        else
            ++*foreign;
    }
    PMX_EACH (name, pmx_get(params, "result_ids")) {
        AUTO_WORDS struct words ids = {0};
        bool is_group;
        if ((status = lookup(pmx->value_text(name), &ids, &is_group)))
            return fail_within(status, "nothing was deleted");
        for (size_t i = 0; i < ids.count; i++)
            words_add(doomed, ids.items[i]);
    }
    words_sort(doomed);
    return status;
}

static int delete_results(const pmx_value *params, pmx_value *reply)
{
    if (!pmx_get(params, "result_ids") == !pmx_get(params, "older_than_days"))
        return pmx->fail(PMX_INVALID_ARGUMENT, "Name the results, or give `older_than_days`.",
                         "delete needs exactly one of `result_ids` and `older_than_days`");
    AUTO_WORDS struct words doomed = {0};
    size_t foreign = 0;
    int status = choose_doomed(params, &doomed, &foreign);
    pmx_list(reply, "notes");
    if (foreign)
        add_line(reply, "notes",
                 "Old results of other users were kept: %zu. Name one to delete it.", foreign);
    pmx_value *deleted = pmx_list(reply, "deleted");
    for (size_t i = 0; i < doomed.count && !status; i++) {
        if (i && same(doomed.items[i], doomed.items[i - 1]))
            continue;
        pmx->progress((double)i / (double)doomed.count, "deleting");
        status = pmx->result_remove(doomed.items[i]);
        if (status && i)
            fail_within(status, "%zu were deleted, up to %s, but", pmx_count(deleted),
                        doomed.items[i - 1]);
        if (!status)
            pmx->value_free(pmx->job_state(doomed.items[i], PMX_FORGET_JOB));
        pmx_put_text(deleted, NULL, doomed.items[i]);
    }
    return status;
}

static int operate(const char *operation, const pmx_value *params, pmx_value *reply)
{
    if (same(operation, "wait"))
        return wait_for_job(params, reply);
    return same(operation, "delete") ? delete_results(params, reply) : list_results(params, reply);
}

static int resolve(const char *name, pmx_value *found)
{
    AUTO_WORDS struct words ids = {0};
    bool is_group;
    int status = lookup(name, &ids, &is_group);
    put_words(pmx_list(found, "ids"), words_argv(&ids));
    pmx_put_flag(found, "is_group", is_group);
    return status;
}

static const struct pmx_plugin plugin = {
    PMX_PLUGIN_HEAD,      .kind = PMX_EXTENSION, .name = "results",  .version = PACKAGE_VERSION,
    .manifest = manifest, .operate = operate,    .resolve = resolve, .render = render,
};
PMX_PLUGIN(plugin)
