#include "plugins/export/page_data/model.h"

#include "plugins/export/brief.h"
#include <profmux/sdk/selection.h>

#include <math.h>
#include <string.h>

#define ROUNDING 1e-6

/* ---- Functions ------------------------------------------------------------------------------ */

static const char *shown_name(const struct page_function *function)
{
    return function->label ? function->label : function->name;
}

static int by_shown_name(const void *left, const void *right)
{
    const struct page_function *a = left, *b = right;
    int order = strcasecmp(shown_name(a), shown_name(b));
    return order ? order : (a->in_tree > b->in_tree) - (a->in_tree < b->in_tree);
}

static void label_functions(struct page_model *model)
{
    AUTO_FREE const char **names = xcalloc(model->function_count, sizeof *names);
    for (uint32_t id = 0; id < model->function_count; id++)
        names[id] = model->functions[id].name;
    AUTO_FREE char **labels = table_labels(names, model->function_count);
    for (uint32_t id = 0; id < model->function_count; id++)
        model->functions[id].label = labels[id];
}

/* `used` is by the tree's function. Sorting here spares the page a slow sort of texts. */
static void list_functions(struct page_model *model, const bool *used)
{
    const struct calltree *tree = &model->tree;
    model->functions = xcalloc(tree->function_count, sizeof *model->functions);
    for (uint32_t id = 0; id < tree->function_count; id++) {
        const struct function *function = &tree->functions[id];
        if (id && !used[id])
            continue;
        model->functions[model->function_count++] =
            (struct page_function){.name = function->name,
                                   .in_tree = id,
                                   .module = strings_intern(&model->modules, function->module),
                                   .file = strings_intern(&model->files, function->file),
                                   .line = function->line,
                                   .hue = function->hue,
                                   .wait = id > tree->unlisted};
    }
    label_functions(model);
    qsort(model->functions + 1, model->function_count - 1, sizeof *model->functions, by_shown_name);
    model->function_of_tree = xcalloc(tree->function_count, sizeof *model->function_of_tree);
    for (uint32_t id = 0; id < model->function_count; id++)
        model->function_of_tree[model->functions[id].in_tree] = id;
}

/* ---- Stacks --------------------------------------------------------------------------------- */

static uint32_t add_stack(struct page_model *model, uint32_t parent, uint32_t frame)
{
    return records_intern(&model->stacks, &(struct page_stack){parent, frame}) - 1;
}

/* For a function of the tree, at no known line. */
static uint32_t add_call(struct page_model *model, uint32_t parent, uint32_t function)
{
    struct page_frame key = {.function = model->function_of_tree[function]};
    return add_stack(model, parent, records_intern(&model->frames, &key) - 1);
}

static uint32_t add_frame(const struct job *job, struct page_model *model, uint32_t id,
                          bool has_code)
{
    struct pmx_frame frame = {.size = sizeof frame};
    pmx->get_frame(job->result, id, &frame);
    struct page_frame key = {
        .function = model->function_of_tree[calltree_function_of_frame(&model->tree, id)],
        .file = strings_intern(&model->files, frame.file),
        .line = frame.line,
        .inlined = frame.flags & PMX_FRAME_INLINED,
        .address = has_code && frame.address < 1ull << 53 ? (double)frame.address : 0};
    uint32_t known = model->frames.count, number = records_intern(&model->frames, &key);
    struct page_frame *added = records_at(&model->frames, number);
    if (number <= known)
        return number - 1;
    /* Judging is slow, and a function's frames mostly come in a row. */
    bool like_last = added[-1].function == key.function && added[-1].file == key.file;
    added->own = like_last ? added[-1].own : is_own_code(&frame);
    return number - 1;
}

static struct pmx_labels labels_of(const struct job *job, const struct pmx_sample *sample)
{
    struct pmx_labels who = {sizeof who, .process = "", .thread = "", .command = "", .wait = ""};
    pmx->get_labels(job->result, sample->labels, &who);
    return who;
}

/* Marks the stacks, and the tree's functions, that a sample leads to. */
static void find_used(const struct job *job, struct calltree *tree, bool *stacks, bool *functions)
{
    struct pmx_sample sample = {.size = sizeof sample};
    for (uint32_t id = 1; pmx->get_sample(job->result, id, &sample); id++) {
        const char *wait = labels_of(job, &sample).wait;
        stacks[sample.stack] = true;
        if (*wait)
            functions[calltree_function_of_wait(tree, wait)] = true;
    }
    functions[tree->unlisted] = stacks[0];
    for (uint32_t id = pmx->result_count(job->result, PMX_STACKS), parent, frame; id; id--) {
        if (!stacks[id])
            continue;
        pmx->get_stack(job->result, id, &parent, &frame);
        functions[calltree_function_of_frame(tree, frame)] = true;
        if (parent)
            stacks[parent] = true;
    }
}

/* Gives the page's stack for each of the result's. Yours to free. */
static uint32_t *add_stacks(const struct job *job, struct page_model *model)
{
    size_t count = (size_t)pmx->result_count(job->result, PMX_STACKS) + 1;
    AUTO_FREE bool *used = xcalloc(count, sizeof *used);
    AUTO_FREE bool *used_functions = xcalloc(model->tree.function_count, sizeof *used_functions);
    find_used(job, &model->tree, used, used_functions);
    list_functions(model, used_functions);
    add_call(model, 0, 0);

    bool has_code = find_table(job->result, "code");
    uint32_t *stacks = xcalloc(count, sizeof *stacks);
    if (used[0])
        stacks[0] = add_call(model, 0, model->tree.unlisted);
    for (uint32_t id = 1, parent, frame; pmx->get_stack(job->result, id, &parent, &frame); id++)
        if (used[id])
            stacks[id] = add_stack(model, parent ? stacks[parent] : 0,
                                   add_frame(job, model, frame, has_code));
    return stacks;
}

/* ---- Samples -------------------------------------------------------------------------------- */

static struct page_sample *sample_at(struct page_model *model, struct page_sample key)
{
    return records_at(&model->samples, records_intern(&model->samples, &key));
}

/* The sample of unknown time that a sample or a slice of the result belongs to. */
static struct page_sample key_of(const struct job *job, struct page_model *model,
                                 const uint32_t *stacks, const struct pmx_sample *sample)
{
    struct pmx_labels who = labels_of(job, sample);
    struct page_thread_key key = {who.rank, who.repeat, who.pid, who.tid,
                                  who.tid || !*who.thread ? NULL : who.thread};
    uint32_t known = model->threads.count, number = records_intern(&model->threads, &key);
    struct page_thread *thread = records_at(&model->threads, number);
    if (number > known || (sample->metric == job->metric_id && sample->value > thread->costliest)) {
        thread->labels = who;
        thread->costliest = sample->metric == job->metric_id ? sample->value : 0;
    }
    uint32_t stack = stacks[sample->stack];
    if (*who.wait)
        stack = add_call(model, stack, calltree_function_of_wait(&model->tree, who.wait));
    return (struct page_sample){.metric = sample->metric, .stack = stack, .thread = number - 1};
}

/* A mean's values are multiplied by their weights, so that they add up like the others. */
static void add_samples(const struct job *job, struct page_model *model, const uint32_t *stacks)
{
    struct pmx_sample sample = {.size = sizeof sample};
    struct pmx_metric metric = {.size = sizeof metric};
    for (uint32_t id = 1; pmx->get_sample(job->result, id, &sample); id++) {
        pmx->get_metric(job->result, sample.metric, &metric);
        bool is_mean = metric.aggregate == PMX_MEAN;
        double count = fmax((double)sample.count, is_mean);
        struct page_sample *sum = sample_at(model, key_of(job, model, stacks, &sample));
        sum->value += is_mean ? sample.value * count : sample.value;
        sum->count += count;
    }
}

/* Moves each slice's part out of the sample of unknown time, and marks those that it empties. */
static void add_slices(const struct job *job, struct page_model *model, const uint32_t *stacks)
{
    struct pmx_sample slice = {.size = sizeof slice};
    for (uint32_t id = 1; pmx->get_slice(job->result, id, &slice); id++) {
        model->step_sec = slice.to_sec - slice.from_sec;
        struct page_sample key = key_of(job, model, stacks, &slice);
        struct page_sample *untimed = sample_at(model, key);
        untimed->value -= slice.value;
        untimed->count -= (double)slice.count;
        if (fabs(untimed->value) <= ROUNDING * fabs(slice.value))
            untimed->value = 0;
        key.step = (uint32_t)round(slice.from_sec / model->step_sec) + 1;
        struct page_sample *timed = sample_at(model, key);
        timed->value += slice.value;
        timed->count += (double)slice.count;
    }
}

static int by_metric_and_stack(const void *left, const void *right)
{
    const struct page_sample *a = left, *b = right;
    if (a->metric != b->metric)
        return a->metric < b->metric ? -1 : 1;
    return (a->stack > b->stack) - (a->stack < b->stack);
}

static void sort_samples(struct page_model *model)
{
    struct page_sample *samples = model->samples.items;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < model->samples.count; i++)
        if (samples[i].value != 0 || samples[i].count != 0 || model->step_sec == 0)
            samples[kept++] = samples[i];
    if (kept)
        qsort(samples, kept, sizeof *samples, by_metric_and_stack);
    records_rearranged(&model->samples, kept);
}

/* ---- A comparison --------------------------------------------------------------------------- */

/* The two sides have no lines in common, so its stacks are the tree's calls. */
static void add_comparison(struct page_model *model)
{
    const struct calltree *tree = &model->tree;
    AUTO_FREE bool *used = xcalloc(tree->function_count, sizeof *used);
    AUTO_FREE double *own_change = xcalloc(tree->call_count, sizeof *own_change);
    for (uint32_t id = 1; id < tree->call_count; id++) {
        used[tree->calls[id].function] = true;
        own_change[id] += tree->calls[id].sure_change;
        own_change[tree->calls[id].parent] -= tree->calls[id].sure_change;
    }
    list_functions(model, used);
    add_call(model, 0, 0);
    for (uint32_t id = 1; id < tree->call_count; id++) {
        const struct call *call = &tree->calls[id];
        uint32_t stack = add_call(model, call->parent, call->function);
        const double values[] = {[CANDIDATE_VALUE] = call->self[CANDIDATE],
                                 [BASELINE_VALUE] = call->self[BASELINE],
                                 [SURE_CHANGE] = own_change[id]};
        for (uint32_t metric = CANDIDATE_VALUE; metric <= SURE_CHANGE; metric++)
            if (values[metric] != 0)
                sample_at(model, (struct page_sample){.metric = metric, .stack = stack})->value =
                    values[metric];
    }
}

void page_model_build(const struct job *job, struct page_model *model)
{
    model->frames = RECORDS(struct page_frame, offsetof(struct page_frame, own));
    model->stacks = RECORDS(struct page_stack, sizeof(struct page_stack));
    model->threads = RECORDS(struct page_thread, sizeof(struct page_thread_key));
    model->samples = RECORDS(struct page_sample, offsetof(struct page_sample, value));
    calltree_build(job, &model->tree);
    if (job->comparison) {
        add_comparison(model);
    } else {
        AUTO_FREE uint32_t *stacks = add_stacks(job, model);
        add_samples(job, model, stacks);
        add_slices(job, model, stacks);
    }
    sort_samples(model);
}

void page_model_free(struct page_model *model)
{
    for (uint32_t id = 0; id < model->function_count; id++)
        free(model->functions[id].label);
    free(model->functions);
    free(model->function_of_tree);
    strings_free(&model->modules);
    strings_free(&model->files);
    records_free(&model->frames);
    records_free(&model->stacks);
    records_free(&model->threads);
    records_free(&model->samples);
    calltree_free(&model->tree);
}
