#include "plugins/native/recorder.h"

#include "plugins/common/event_ratios.h"
#include "plugins/native/naming/namer.h"
#include "plugins/native/python/python.h"
#include "plugins/native/unwinding/cfi.h"
#include "plugins/native/unwinding/unwind.h"
#include <profmux/sdk/alloc.h>

#include <math.h>

#define FIRST_SLICE_SEC (1.0 / 4096)
#define MOST_SLICES 1024 /* finer than the result keeps them */
#define NO_TIME UINT16_MAX

/* The recorder's stacks, whose sites get their names only at the end. */
struct node {
    uint32_t parent, site;
};

struct sum {
    struct sum_key {
        uint32_t node, identity, measure;
        int32_t call;
        uint16_t first_slice, last_slice;
    } key;
    uint64_t samples;
    double certain, estimate;
    double from_sec, to_sec;
};

struct recorder {
    struct run *run;
    struct namer *namer;
    struct records nodes, sums;
    double slice_sec;
    struct trace trace;
};

struct recorder *recorder_new(struct run *run)
{
    struct recorder *recorder = xcalloc(1, sizeof *recorder);
    recorder->run = run;
    recorder->namer = namer_new(run->result);
    recorder->nodes = RECORDS(struct node, sizeof(struct node));
    recorder->sums = RECORDS(struct sum, sizeof(struct sum_key));
    recorder->slice_sec = FIRST_SLICE_SEC;
    return recorder;
}

void recorder_free(struct recorder *recorder)
{
    const struct modules *modules = &recorder->run->tasks.modules;
    namer_free(recorder->namer);
    for (size_t i = 0; i < modules->count; i++)
        cfi_release(modules->all[i]);
    records_free(&recorder->nodes);
    records_free(&recorder->sums);
    free(recorder);
}

static uint32_t add_node(struct recorder *recorder, uint32_t parent, struct site site)
{
    if (site.module->last_sample != recorder->run->samples) {
        site.module->last_sample = recorder->run->samples;
        site.module->samples++;
    }
    return records_intern(&recorder->nodes,
                          &(struct node){parent, namer_site(recorder->namer, site)});
}

/* A wait belongs to the function that made the system call. Beside waits, the call's work in the
 * kernel does too, so that one row has all that the call costs. */
static bool has_caller_that_stands_for_kernel(const struct run *run, const struct trace *trace)
{
    return run->wall && !run->kernel_symbols && trace->count > 1 &&
           trace->sites[0].module == run->tasks.modules.kernel;
}

uint32_t recorder_stack(struct recorder *recorder, struct thread *thread,
                        const struct sample *sample)
{
    struct run *run = recorder->run;
    struct trace *trace = &recorder->trace;
    tasks_suspect_mappings(&run->tasks, thread);
    unwind(&run->tasks, thread->process, sample,
           (struct trace_style){run->call_graph, run->kernel_symbols}, trace);
    python_weave(run->python, thread, sample, trace);
    run->samples++;

    uint32_t node = 0;
    if (trace->truncated)
        node = add_node(recorder, 0, (struct site){run->tasks.modules.marks, MARK_TRUNCATED});
    size_t innermost = has_caller_that_stands_for_kernel(run, trace) ? 1 : 0;
    for (size_t i = trace->count; i-- > innermost;)
        node = add_node(recorder, node, trace->sites[i]);
    return node;
}

uint32_t recorder_kernel_stack(struct recorder *recorder)
{
    return add_node(recorder, 0, (struct site){recorder->run->tasks.modules.kernel, 0});
}

static void add_sum(struct recorder *recorder, struct sum part)
{
    bool timed = part.to_sec > 0;
    part.key.first_slice = timed ? (uint16_t)(part.from_sec / recorder->slice_sec) : NO_TIME;
    part.key.last_slice = timed ? (uint16_t)(part.to_sec / recorder->slice_sec) : NO_TIME;
    struct sum *sum = records_at(&recorder->sums, records_intern(&recorder->sums, &part.key));
    sum->from_sec = sum->to_sec ? fmin(sum->from_sec, part.from_sec) : part.from_sec;
    sum->to_sec = fmax(sum->to_sec, part.to_sec);
    sum->certain += part.certain;
    sum->estimate += part.estimate;
    sum->samples += part.samples;
}

static void widen_slices(struct recorder *recorder, double to_sec)
{
    struct records narrow = recorder->sums;
    while (to_sec >= MOST_SLICES * recorder->slice_sec)
        recorder->slice_sec *= 2;
    recorder->sums = RECORDS(struct sum, sizeof(struct sum_key));
    for (uint32_t id = 1; id <= narrow.count; id++)
        add_sum(recorder, *(struct sum *)records_at(&narrow, id));
    records_free(&narrow);
}

void recorder_charge(struct recorder *recorder, const struct charge *charge)
{
    struct run *run = recorder->run;
    struct sum part = {.key = {.node = charge->stack,
                               .identity = charge->identity,
                               .measure = charge->measure,
                               .call = charge->call},
                       .samples = charge->samples,
                       .certain = charge->certain,
                       .estimate = charge->estimate,
                       .from_sec = fmax(charge->from - run->began_at, 0),
                       .to_sec = fmax(charge->to - run->began_at, 0)};
    if (part.to_sec >= MOST_SLICES * recorder->slice_sec)
        widen_slices(recorder, part.to_sec);
    add_sum(recorder, part);

    struct tally *tally = &run->tallies[charge->measure];
    tally->sampled += charge->certain + charge->estimate;
    tally->estimated += charge->estimate;
    tally->samples += charge->samples;
}

void recorder_add(struct recorder *recorder, struct thread *thread, const struct sample *sample)
{
    double moment = (double)sample->time_ns * 1e-9;
    struct charge charge = {.measure = sample->event,
                            .stack = recorder_stack(recorder, thread, sample),
                            .identity = tasks_identity(&recorder->run->tasks, thread),
                            .from = moment,
                            .to = moment,
                            .samples = 1};
    if (sample->estimated)
        charge.estimate = sample->weight;
    else
        charge.certain = sample->weight;
    if (sample->weight > 0)
        recorder_charge(recorder, &charge);
    if (thread->account && sample->event == CPU_TIME)
        account_add_sample(thread->account, charge.stack, charge.certain);
}

void recorder_advance(struct recorder *recorder)
{
    namer_advance(recorder->namer, recorder->run->samples);
}

/* The result's stack for each node, with 0 for node 0. Yours to free. */
static uint32_t *add_stacks(struct recorder *recorder)
{
    uint32_t *stacks = xcalloc((size_t)recorder->nodes.count + 1, sizeof *stacks);
    for (uint32_t id = 1; id <= recorder->nodes.count; id++) {
        const struct node *node = records_at(&recorder->nodes, id);
        stacks[id] = namer_add_stack(recorder->namer, stacks[node->parent], node->site);
    }
    return stacks;
}

static uint32_t add_labels(const struct run *run, const struct sum_key *key)
{
    AUTO_FREE char *wait = key->measure == WAIT_TIME ? name_of_call(key->call) : NULL;
    struct pmx_labels labels = {.size = sizeof labels, .wait = wait};
    if (key->identity) {
        const struct thread_identity *identity = tasks_identity_at(&run->tasks, key->identity);
        const struct program *program = tasks_program_at(&run->tasks, identity->program);
        labels.pid = program->pid;
        labels.process = program->name;
        labels.command = program->command;
        labels.tid = identity->tid;
        labels.thread = identity->name;
    }
    return key->identity || wait ? pmx->add_labels(run->result, &labels) : 0;
}

static const struct account *account_of(const struct run *run, const struct sum *sum)
{
    return sum->key.identity ? tasks_identity_at(&run->tasks, sum->key.identity)->account : NULL;
}

static double value_of(const struct run *run, const struct sum *sum)
{
    const struct tally *tally = &run->tallies[sum->key.measure];
    if (sum->key.measure == CPU_TIME || sum->key.measure == QUEUE_TIME)
        return sum->certain + sum->estimate * run->cpu_scale;
    if (sum->key.measure == WAIT_TIME) {
        const struct account *account = account_of(run, sum);
        return sum->certain + (account ? sum->estimate * account_wait_scale(account) : 0);
    }
    /* Samples tell where an event happened; its counter tells how often. */
    if (tally->counted && tally->sampled)
        return round(sum->certain * tally->counted / tally->sampled);
    return sum->certain;
}

static bool is_set_aside(const struct run *run, const struct sum *sum)
{
    const struct account *account = account_of(run, sum);
    return sum->key.measure == WAIT_TIME && account && account->idle;
}

static void charge_module(struct recorder *recorder, uint32_t id, double seconds)
{
    const struct node *node = records_at(&recorder->nodes, id);
    struct naming naming = namer_naming(recorder->namer, node->site);
    if (naming.unnamed)
        naming.module->unnamed_sec += seconds;
}

/* The ids in the result; 0 for those that the run lacks. */
struct metrics {
    uint32_t thread_time, of_measure[MEASURES];
};

static uint32_t add_metric(const struct run *run, const char *name, const char *unit)
{
    return pmx->add_metric(
        run->result,
        &(struct pmx_metric){.size = sizeof(struct pmx_metric), .name = name, .unit = unit});
}

static struct metrics add_metrics(const struct run *run)
{
    struct metrics metrics = {0};
    if (run->wall)
        metrics.thread_time = add_metric(run, "thread_time", "seconds");
    metrics.of_measure[CPU_TIME] = add_metric(run, "cpu_time", "seconds");
    if (run->wall) {
        metrics.of_measure[QUEUE_TIME] = add_metric(run, "queue_time", "seconds");
        metrics.of_measure[WAIT_TIME] = add_metric(run, "wait_time", "seconds");
    }
    for (size_t event = CPU_TIME + 1; event < run->events.count; event++)
        metrics.of_measure[event] = add_metric(run, run->events.items[event].name, "count");
    add_event_ratios(run->result);
    return metrics;
}

void recorder_finish(struct recorder *recorder)
{
    struct run *run = recorder->run;
    struct metrics metrics = add_metrics(run);
    namer_finish(recorder->namer, run->samples);
    AUTO_FREE uint32_t *stacks = add_stacks(recorder);
    for (uint32_t id = 1; id <= recorder->sums.count; id++) {
        const struct sum *sum = records_at(&recorder->sums, id);
        uint32_t measure = sum->key.measure;
        if (is_set_aside(run, sum))
            continue;
        struct pmx_sample sample = {.size = sizeof sample,
                                    .stack = stacks[sum->key.node],
                                    .labels = add_labels(run, &sum->key),
                                    .metric = metrics.of_measure[measure],
                                    .value = value_of(run, sum),
                                    .count = sum->samples,
                                    .from_sec = sum->from_sec,
                                    .to_sec = sum->to_sec};
        pmx->add_sample(run->result, &sample);
        if (measure == CPU_TIME && sum->key.node)
            charge_module(recorder, sum->key.node, sample.value);
        sample.metric = metrics.thread_time;
        if (run->wall && (measure == CPU_TIME || measure == QUEUE_TIME || measure == WAIT_TIME))
            pmx->add_sample(run->result, &sample);
    }
    if (pmx->result_count)
        namer_keep_code(recorder->namer);
}
