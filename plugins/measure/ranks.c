
#include "plugins/measure/ranks.h"
#include <profmux/sdk/facts.h>
#include <profmux/sdk/intern.h>
#include <profmux/sdk/notes.h>
#include <profmux/sdk/tables.h>
#include <profmux/sdk/values.h>

#include <math.h>
#include <time.h>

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
        if (missing)
            add_range(&text, &named, next, first - 1);
        else
            add_range(&text, &named, first, ranks->items[i]);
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

static void copy_table(pmx_result *into, pmx_table *from)
{
    const pmx_value *about = pmx->table_info(from);
    pmx_table *table = pmx->add_table(into, pmx_text(about, "name", ""));
    uint32_t rows = (uint32_t)pmx_number(about, "rows", 0);
    PMX_EACH (column, pmx_get(about, "columns")) {
        uint32_t type = same(pmx_text(column, "type", NULL), "string") ? PMX_STRING : PMX_NUMBER;
        uint32_t number = pmx->add_column(table, pmx_text(column, "name", ""), type,
                                          pmx_text(column, "unit", NULL));
        for (uint32_t row = 0; row < rows; row++)
            pmx->set_cell(table, row, number, pmx->cell_number(from, row, number),
                          pmx->cell_text(from, row, number));
    }
}

/* Takes from the first rank what is the same in all, and what merge_facts() does not add up. */
static void begin_with(pmx_result *group, pmx_result *first)
{
    pmx_value *facts = pmx->result_info(group);
    value_pick(facts, pmx->result_info(first),
               KEYS("created_at", "host", "label", "tags", "backend", "mode", "analysis", "target",
                    "cpu_model", "platform_info", "group", "job", "rank_count", "notes",
                    "app_exit_code", "accept_exit_codes", "naming", "sampler", "frequency_hz",
                    "exact_metrics", "distorts_time", "simulated"));
    AUTO_FREE char *rank = xasprintf("rank %.0f", pmx_number(pmx->result_info(first), "rank", 0));
    limit_notes_to(facts, rank);
    pmx_table *table;
    for (uint32_t id = 1; (table = pmx->get_table(first, id)); id++) {
        if (is_table_of_program(pmx_text(pmx->table_info(table), "name", "")))
            copy_table(group, table);
        else
            add_line(facts, "notes", "Tables are not merged: see the results of the single ranks.");
    }
}

/* Run N of the group is run N of every rank. */
static void merge_runs(pmx_value *group, const pmx_value *rank)
{
    pmx_value *runs = pmx_list(group, "runs"), *ours = NULL;
    PMX_EACH (theirs, pmx_get(rank, "runs")) {
        ours = pmx->value_next(runs, ours);
        if (ours)
            merge_facts(ours, theirs, PMX_AS_RANK);
        else
            ours = pmx->value_put(runs, NULL, pmx->value_copy(theirs));
    }
}

static int add_rank(pmx_result *group, pmx_result *member, uint32_t rank, struct remarks *remarks)
{
    merge_facts(pmx->result_info(group), pmx->result_info(member), PMX_AS_RANK);
    merge_runs(pmx->result_info(group), pmx->result_info(member));
    PMX_EACH (warning, pmx_get(pmx->result_info(member), "warnings"))
        remark(remarks, pmx->value_text(warning), rank);
    for (const char *const *key = KEYS("backend", "analysis", "cpu_model"); *key; key++) {
        const char *theirs = pmx_text(pmx->result_info(member), *key, "unknown");
        AUTO_FREE char *text =
            xasprintf("its %s differs from that of other ranks: %s.", *key, theirs);
        if (!same(theirs, pmx_text(pmx->result_info(group), *key, "unknown")))
            remark(remarks, text, rank);
    }
    return pmx->result_merge(group, member, PMX_AS_RANK, rank);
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

/* In whole seconds since 1970, rounded down. */
static double start_of(const pmx_value *facts)
{
    struct tm start = {0};
    strptime(pmx_text(facts, "created_at", ""), "%Y-%m-%dT%H:%M:%SZ", &start);
    return (double)timegm(&start);
}

int merge_ranks(const pmx_value *members, pmx_result *group)
{
    pmx_value *facts = pmx->result_info(group);
    AUTO_WORDS struct words ids = {0};
    words_add_list(&ids, members);
    struct ranks present = {0};
    struct remarks remarks = {0};
    double last_start = 0, first_end = INFINITY;
    int status = PMX_OK;
    for (size_t i = ids.count; i-- && !status;) {
        pmx->progress(1 - (double)i / (double)ids.count, "merging ranks");
        AUTO_RESULT pmx_result *member = pmx->result_open(ids.items[i]);
        if (!member) {
            if (pmx_count(pmx_get(facts, "warnings")) < WARNINGS_TO_KEEP)
                add_line(facts, "warnings", "Left out: %s.", pmx_text(pmx->error(), "message", ""));
            continue;
        }
        const pmx_value *theirs = pmx->result_info(member);
        if (!present.count)
            begin_with(group, member);
        uint32_t rank = (uint32_t)fmin(fmax(pmx_number(theirs, "rank", 0), 0), UINT32_MAX);
        ranks_add(&present, rank);
        status = add_rank(group, member, rank, &remarks);
        last_start = fmax(last_start, start_of(theirs));
        first_end = fmin(first_end, start_of(theirs) + pmx_number(theirs, "elapsed_sec", 0));
    }
    if (!pmx_get(facts, "job") && last_start > first_end + START_SLACK_SEC)
        add_line(facts, "warnings",
                 "These ranks did not run at the same time, so some may be of an earlier launch: "
                 "give each launch a group name of its own.");
    if (!present.count)
        status = pmx->status();
    put_ranks(facts, &present);
    put_remarks(facts, &remarks);
    return status;
}
