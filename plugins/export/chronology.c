#include "plugins/export/chronology.h"

#include <math.h>

#define ROUNDING 1e-6

/* A thread's cost in one call, and how much of it the slices account for. */
struct balance {
    struct balance_key {
        uint32_t thread, call;
    } key;
    double total, timed;
};

struct builder {
    const struct job *job;
    struct calltree *tree;
    bool by_thread;
    struct records threads, balances;
    struct moment *moments;
    size_t count, capacity;
};

static struct pmx_labels labels_of(const struct builder *builder, const struct pmx_sample *sample)
{
    struct pmx_labels labels = {sizeof labels, .process = "", .thread = "", .command = ""};
    if (builder->by_thread)
        pmx->get_labels(builder->job->result, sample->labels, &labels);
    return labels;
}

static struct balance *balance_of(struct builder *builder, const struct pmx_sample *sample)
{
    struct pmx_labels who = labels_of(builder, sample);
    struct thread_key thread = {who.rank, who.repeat, who.pid, who.tid,
                                who.tid || !*who.thread ? NULL : who.thread};
    struct balance_key key = {records_intern(&builder->threads, &thread) - 1,
                              calltree_call_of(builder->job, builder->tree, sample)};
    return records_at(&builder->balances, records_intern(&builder->balances, &key));
}

static bool is_shown(const struct job *job, const struct pmx_sample *sample)
{
    return sample->metric == job->metric_id && sample->value > 0;
}

static void add_samples(struct builder *builder)
{
    struct pmx_sample sample = {.size = sizeof sample};
    for (uint32_t id = 1; pmx->get_sample(builder->job->result, id, &sample); id++) {
        if (!is_shown(builder->job, &sample))
            continue;
        struct balance *balance = balance_of(builder, &sample);
        struct thread_history *thread = records_at(&builder->threads, balance->key.thread + 1);
        balance->total += sample.value;
        thread->total += sample.value;
        if (sample.value > thread->costliest) {
            thread->costliest = sample.value;
            thread->labels = labels_of(builder, &sample);
        }
    }
}

static void add_moment(struct builder *builder, struct moment moment)
{
    GROW(builder->moments, builder->capacity, builder->count + 1);
    builder->moments[builder->count++] = moment;
}

static void add_slices(struct builder *builder, struct chronology *chronology)
{
    struct pmx_sample slice = {.size = sizeof slice};
    for (uint32_t id = 1; pmx->get_slice(builder->job->result, id, &slice); id++) {
        if (!is_shown(builder->job, &slice))
            continue;
        struct balance *balance = balance_of(builder, &slice);
        if (balance->total == 0) /* cancelled out by negative parts */
            continue;
        balance->timed += slice.value;
        add_moment(builder, (struct moment){slice.from_sec, slice.value, slice.count,
                                            balance->key.call, balance->key.thread});
        chronology->slice_sec = slice.to_sec - slice.from_sec;
    }
}

static void add_untimed(struct builder *builder, struct chronology *chronology)
{
    for (uint32_t id = 1; id <= builder->balances.count; id++) {
        const struct balance *balance = records_at(&builder->balances, id);
        double rest = balance->total - balance->timed;
        if (rest <= ROUNDING * balance->total)
            continue;
        add_moment(builder,
                   (struct moment){INFINITY, rest, 0, balance->key.call, balance->key.thread});
        chronology->untimed_share += rest / builder->tree->calls[0].total[CANDIDATE];
    }
}

static int by_thread_and_time(const void *left, const void *right)
{
    const struct moment *a = left, *b = right;
    if (a->thread != b->thread)
        return a->thread < b->thread ? -1 : 1;
    if (a->from_sec != b->from_sec)
        return a->from_sec < b->from_sec ? -1 : 1;
    return (a->call > b->call) - (a->call < b->call);
}

/* Stacks that differ only in lines or addresses are one call, and so one moment. */
static void sort_and_join(struct builder *builder)
{
    struct moment *moments = builder->moments;
    struct thread_history *threads = builder->threads.items;
    qsort(moments, builder->count, sizeof *moments, by_thread_and_time);
    size_t kept = 0;
    for (size_t i = 0; i < builder->count; i++) {
        if (kept && !by_thread_and_time(&moments[kept - 1], &moments[i])) {
            moments[kept - 1].value += moments[i].value;
            moments[kept - 1].samples += moments[i].samples;
            continue;
        }
        struct thread_history *thread = &threads[moments[i].thread];
        if (!thread->count++)
            thread->moments = &moments[kept];
        moments[kept++] = moments[i];
    }
}

static int costliest_first(const void *left, const void *right)
{
    const struct thread_history *a = left, *b = right;
    if (a->total != b->total)
        return a->total > b->total ? -1 : 1;
    return (a->key.tid > b->key.tid) - (a->key.tid < b->key.tid);
}

void chronology_build(const struct job *job, struct calltree *tree, bool by_thread,
                      struct chronology *chronology)
{
    struct builder builder = {job, tree, by_thread,
                              RECORDS(struct thread_history, sizeof(struct thread_key)),
                              .balances = RECORDS(struct balance, sizeof(struct balance_key))};
    GROW(builder.moments, builder.capacity, 1);
    add_samples(&builder);
    add_slices(&builder, chronology);
    add_untimed(&builder, chronology);
    sort_and_join(&builder);

    chronology->moments = builder.moments;
    chronology->threads = xcalloc(builder.threads.count, sizeof *chronology->threads);
    for (uint32_t id = 1; id <= builder.threads.count; id++) {
        const struct thread_history *thread = records_at(&builder.threads, id);
        if (thread->count)
            chronology->threads[chronology->thread_count++] = *thread;
    }
    qsort(chronology->threads, chronology->thread_count, sizeof *chronology->threads,
          costliest_first);
    records_free(&builder.threads);
    records_free(&builder.balances);
}

void chronology_free(struct chronology *chronology)
{
    free(chronology->threads);
    free(chronology->moments);
}

void buf_rank_and_run(struct buf *buf, const struct job *job, const struct thread_history *thread)
{
    if (pmx_count(pmx_get(job->info, "ranks")) > 1)
        buf_printf(buf, "rank %u: ", thread->key.rank);
    if (pmx_count(pmx_get(job->info, "runs")) > 1)
        buf_printf(buf, "run %u: ", thread->key.repeat + 1);
}
