#include "plugins/native/recorder.h"

#include "plugins/native/naming/elf_names.h"
#include "plugins/native/naming/namer.h"
#include "plugins/native/unwinding/cfi.h"
#include "plugins/native/unwinding/unwind.h"
#include <profmux/sdk/alloc.h>

#include <math.h>

struct node {
    uint32_t parent, site;
};

struct sum {
    struct sum_key {
        uint32_t node, labels, event;
    } key;
    uint64_t samples;
    double weight;
};

struct recorder {
    struct run *run;
    struct namer *namer;
    struct records nodes, sums;
    struct trace trace;
};

struct recorder *recorder_new(struct run *run)
{
    struct recorder *recorder = xmalloc(sizeof *recorder);
    recorder->run = run;
    recorder->namer = namer_new(run->result);
    recorder->nodes = RECORDS(struct node, sizeof(struct node));
    recorder->sums = RECORDS(struct sum, sizeof(struct sum_key));
    return recorder;
}

void recorder_free(struct recorder *recorder)
{
    const struct modules *modules = &recorder->run->tasks.modules;
    namer_free(recorder->namer);
    for (size_t i = 0; i < modules->count; i++) {
        cfi_release(modules->all[i]);
        elf_names_release(modules->all[i]);
    }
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

static void add_weight(struct recorder *recorder, struct sum_key key, double weight,
                       uint64_t samples)
{
    struct sum *sum = records_at(&recorder->sums, records_intern(&recorder->sums, &key));
    sum->weight += weight;
    sum->samples += samples;
    recorder->run->tallies[key.event].sampled += weight;
    recorder->run->tallies[key.event].samples += samples;
}

static uint32_t labels_of(pmx_result *result, struct thread *thread)
{
    if (!thread->labels)
        thread->labels = pmx->add_labels(result, &(struct pmx_labels){
                                                     .size = sizeof(struct pmx_labels),
                                                     .pid = thread->process->pid,
                                                     .tid = thread->tid,
                                                     .process = thread->process->name,
                                                     .thread = thread->name,
                                                 });
    return thread->labels;
}

void recorder_add(struct recorder *recorder, struct thread *thread, const struct sample *sample)
{
    struct run *run = recorder->run;
    struct trace *trace = &recorder->trace;
    unwind(&run->tasks, thread->process, sample,
           (struct trace_style){run->call_graph, run->kernel_symbols}, trace);
    run->samples++;
    run->truncated += trace->truncated;

    uint32_t node = 0;
    if (trace->truncated)
        node = add_node(recorder, 0, (struct site){run->tasks.modules.marks, MARK_TRUNCATED});
    for (size_t i = trace->count; i--;)
        node = add_node(recorder, node, trace->sites[i]);
    add_weight(recorder, (struct sum_key){node, labels_of(run->result, thread), sample->event},
               (double)sample->weight, 1);
}

void recorder_add_unseen(struct recorder *recorder, double seconds, bool in_kernel)
{
    struct site kernel = {recorder->run->tasks.modules.kernel, 0};
    struct sum_key key = {.node = in_kernel ? add_node(recorder, 0, kernel) : 0, .event = CPU_TIME};
    add_weight(recorder, key, seconds * 1e9, 0);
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
        struct naming naming = namer_naming(recorder->namer, node->site);
        stacks[id] = stacks[node->parent];
        for (size_t i = naming.count; i--;)
            stacks[id] = pmx->add_stack(recorder->run->result, stacks[id], naming.frames[i]);
    }
    return stacks;
}

/* Samples tell where an event happened; its counter tells how often. */
static double value_of(const struct run *run, const struct sum *sum)
{
    const struct tally *tally = &run->tallies[sum->key.event];
    if (sum->key.event == CPU_TIME)
        return sum->weight / 1e9;
    return tally->counted && tally->sampled ? round(sum->weight * tally->counted / tally->sampled)
                                            : sum->weight;
}

static void charge_module(struct recorder *recorder, uint32_t id, double seconds)
{
    const struct node *node = records_at(&recorder->nodes, id);
    struct naming naming = namer_naming(recorder->namer, node->site);
    if (naming.unnamed)
        naming.module->unnamed_sec += seconds;
}

void recorder_finish(struct recorder *recorder)
{
    struct run *run = recorder->run;
    uint32_t metrics[MAX_EVENTS];
    events_add_metrics(&run->events, run->result, metrics);
    for (uint32_t event = CPU_TIME + 1; event < run->events.count; event++)
        if (!run->tallies[event].samples && run->tallies[event].counted)
            add_weight(recorder, (struct sum_key){.event = event}, run->tallies[event].counted, 0);

    namer_finish(recorder->namer, run->samples);
    AUTO_FREE uint32_t *stacks = add_stacks(recorder);
    for (uint32_t id = 1; id <= recorder->sums.count; id++) {
        const struct sum *sum = records_at(&recorder->sums, id);
        struct pmx_sample sample = {.size = sizeof sample,
                                    .stack = stacks[sum->key.node],
                                    .labels = sum->key.labels,
                                    .metric = metrics[sum->key.event],
                                    .value = value_of(run, sum),
                                    .count = sum->samples};
        pmx->add_sample(run->result, &sample);
        if (sum->key.event == CPU_TIME && sum->key.node)
            charge_module(recorder, sum->key.node, sample.value);
    }
}
