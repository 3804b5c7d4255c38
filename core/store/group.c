#include "core/store/group.h"

#include "core/base/error.h"
#include "core/base/pulse.h"
#include "core/base/value.h"
#include "core/result/merge.h"
#include "core/result/sources.h"
#include "core/store/store.h"
#include <profmux/sdk/rollup.h>
#include <profmux/sdk/values.h>

#include <math.h>

#define START_SLACK_SEC 1
#define RANGES_TO_NAME 20
#define WARNINGS_TO_KEEP 12

struct ranks {
    uint32_t *items;
    size_t count, capacity;
};

static void ranks_add(struct ranks *ranks, uint32_t rank)
{
    GROW(ranks->items, ranks->capacity, ranks->count + 1);
    ranks->items[ranks->count++] = rank;
}

static int by_number(const void *a, const void *b)
{
    return (*(const uint32_t *)a > *(const uint32_t *)b) -
           (*(const uint32_t *)a < *(const uint32_t *)b);
}

static void add_range(struct buf *text, int *named, double first, double last)
{
    if (first > last || ++*named > RANGES_TO_NAME + 1)
        return;
    AUTO_FREE char *range = xasprintf(first < last ? "%.0f-%.0f" : "%.0f", first, last);
    buf_join(text, ", ", *named > RANGES_TO_NAME ? "..." : range);
}

/* Sorts them, and writes as "0-3, 8" those that are there, or those below `limit` that are not. */
static char *ranges(struct ranks *ranks, bool missing, double limit)
{
    struct buf text = {0};
    int named = 0;
    double next = 0;
    if (ranks->count)
        qsort(ranks->items, ranks->count, sizeof *ranks->items, by_number);
    for (size_t i = 0; i < ranks->count; i++) {
        double first = ranks->items[i];
        while (i + 1 < ranks->count && ranks->items[i + 1] == ranks->items[i] + 1)
            i++;
        add_range(&text, &named, missing ? next : first, missing ? first - 1 : ranks->items[i]);
        next = ranks->items[i] + 1.0;
    }
    if (missing)
        add_range(&text, &named, next, limit - 1);
    return buf_take(&text);
}

/* What the ranks have to say, each thing once. */
struct remarks {
    struct strings texts;
    struct ranks who[WARNINGS_TO_KEEP];
    bool more;
};

static void remark(struct remarks *remarks, const char *text, uint32_t rank)
{
    uint32_t id = remarks->texts.count < WARNINGS_TO_KEEP ? strings_intern(&remarks->texts, text)
                                                          : strings_find(&remarks->texts, text);
    if (id)
        ranks_add(&remarks->who[id - 1], rank);
    remarks->more = remarks->more || !id;
}

static void put_remarks(pmx_value *facts, struct remarks *remarks)
{
    for (uint32_t i = 0; i < remarks->texts.count; i++) {
        AUTO_FREE char *who = ranges(&remarks->who[i], false, 0);
        add_line(facts, "warnings", "%s %s: %s", remarks->who[i].count > 1 ? "Ranks" : "Rank", who,
                 strings_at(&remarks->texts, i + 1));
        free(remarks->who[i].items);
    }
    if (remarks->more)
        add_line(facts, "warnings", "Further warnings are in the results of the single ranks.");
    strings_free(&remarks->texts);
}

static void begin_with(pmx_result *group, const pmx_result *first, const char *name)
{
    value_pick(group->info, first->info,
               KEYS("created_at", "host", "label", "backend", "mode", "analysis", "target",
                    "cpu_model", "platform_info", "group", "job", "rank_count", "notes",
                    RUN_FACTS));
    pmx_put_text(group->info, "result_id", name);
    const pmx_table *sources = find_table(first, SOURCES_TABLE);
    if (sources)
        merge_table(group, sources);
    if (first->table_count > (sources ? 1U : 0U))
        add_line(group->info, "notes",
                 "Tables are not merged: see the results of the single ranks.");
}

/* Run N of the group is run N of every rank. */
static void merge_runs(pmx_value *group, const pmx_value *rank)
{
    pmx_value *runs = pmx_list(group, "runs"), *ours = NULL;
    PMX_EACH (theirs, pmx_get(rank, "runs")) {
        ours = value_next(runs, ours);
        if (ours)
            merge_facts(ours, theirs, AS_RANK);
        else
            ours = value_put(runs, NULL, value_copy(theirs));
    }
}

static void add_rank(pmx_result *group, const pmx_result *member, uint32_t rank,
                     struct remarks *remarks)
{
    merge_profile(group, member, AS_RANK, rank);
    merge_runs(group->info, member->info);
    merge_metrics(group->info, member->info, AS_RANK);
    PMX_EACH (warning, pmx_get(member->info, "warnings"))
        remark(remarks, value_text(warning), rank);
    for (const char *const *key = KEYS("backend", "analysis", "cpu_model"); *key; key++) {
        const char *theirs = pmx_text(member->info, *key, "unknown");
        AUTO_FREE char *text =
            xasprintf("its %s differs from that of other ranks: %s.", *key, theirs);
        if (!same(theirs, pmx_text(group->info, *key, "unknown")))
            remark(remarks, text, rank);
    }
}

static void put_ranks(pmx_value *facts, struct ranks *present)
{
    double expected = pmx_number(facts, "rank_count", 0);
    AUTO_FREE char *missing = ranges(present, true, expected);
    for (size_t i = 0; i < present->count; i++)
        pmx_put_number(pmx_list(facts, "ranks"), NULL, present->items[i]);
    if (*missing)
        add_line(facts, "warnings",
                 "Missing ranks: %s. They are still running, or stored no result.", missing);
    if ((double)present->count < expected)
        pmx_put_number(facts, "missing_ranks", expected - (double)present->count);
    free(present->items);
}

pmx_result *group_merge(const char *name, const struct words *ids)
{
    pmx_result *group = result_new(NULL);
    struct ranks present = {0};
    struct remarks remarks = {0};
    double last_start = 0, first_end = INFINITY;
    for (size_t i = ids->count; i--;) {
        pulse_progress(1 - (double)i / (double)ids->count, "merging ranks");
        pmx_result *member = store_load(ids->items[i]);
        if (!member) {
            if (pmx_count(pmx_get(group->info, "warnings")) < WARNINGS_TO_KEEP)
                add_line(group->info, "warnings", "Left out: %s.", error_message());
            continue;
        }
        if (present.count)
            merge_facts(group->info, member->info, AS_RANK);
        else
            begin_with(group, member, name);
        ranks_add(&present,
                  (uint32_t)fmin(fmax(pmx_number(member->info, "rank", 0), 0), UINT32_MAX));
        add_rank(group, member, present.items[present.count - 1], &remarks);
        last_start = fmax(last_start, id_time(ids->items[i]));
        first_end =
            fmin(first_end, id_time(ids->items[i]) + pmx_number(member->info, "elapsed_sec", 0));
        result_free(member);
    }
    if (!pmx_get(group->info, "job") && last_start > first_end + START_SLACK_SEC)
        add_line(group->info, "warnings",
                 "These ranks did not run at the same time, so some may be of an earlier launch: "
                 "give each launch a group name of its own.");
    bool any = present.count;
    put_ranks(group->info, &present);
    put_remarks(group->info, &remarks);
    if (any && !group->misuse)
        return group;
    if (any)
        fail(PMX_BAD_INPUT, "Open the single ranks by their ids.",
             "the ranks of '%s' give one metric different meanings", name);
    result_free(group);
    return NULL;
}
