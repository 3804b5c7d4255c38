/* The page's profile, as JSON. */
#include "plugins/export/brief.h"
#include "plugins/export/page_data/data.h"
#include "plugins/export/page_data/json.h"
#include <profmux/sdk/rollup.h>

#include <math.h>

static void add_texts(struct job *job, const char *key, const struct strings *texts)
{
    buf_printf(&job->out, ",\n\"%s\":[\"\"", key);
    for (uint32_t id = 1; id <= texts->count && spill(job); id++)
        add_member(&job->out, ",", strings_at(texts, id));
    buf_putc(&job->out, ']');
}

static void add_by_number(struct buf *out, uint32_t number, const char *text)
{
    buf_printf(out, ",\"%u\":", number);
    add_member(out, "", text);
}

static void add_functions(struct job *job, const struct page_model *model)
{
    struct buf *out = &job->out;
    const struct page_function *functions = model->functions;
    uint32_t count = model->function_count;
    buf_puts(out, ",\n\"functions\":{\"name\":[");
    for (uint32_t id = 0; id < count && spill(job); id++)
        add_member(out, id ? "," : "", functions[id].name);
    buf_puts(out, "],\n\"brief\":{\"0\":\"all\"");
    for (uint32_t id = 1; id < count && spill(job); id++) {
        AUTO_FREE char *brief = brief_name(functions[id].name);
        if (!same(brief, functions[id].name))
            add_by_number(out, id, brief);
    }
    buf_puts(out, "},\n\"label\":{\"0\":\"all\"");
    for (uint32_t id = 1; id < count && spill(job); id++)
        if (functions[id].label)
            add_by_number(out, id, functions[id].label);
    buf_putc(out, '}');
    ADD_FIELD(job, functions, count, module);
    ADD_FIELD(job, functions, count, file);
    ADD_FIELD(job, functions, count, line);
    ADD_FIELD(job, functions, count, hue);
    ADD_FIELD(job, functions, count, wait);
    buf_putc(out, '}');
}

static void add_frames_and_stacks(struct job *job, const struct page_model *model)
{
    const struct page_frame *frames = model->frames.items;
    buf_printf(&job->out, ",\n\"frames\":{\"length\":%u", model->frames.count);
    ADD_FIELD(job, frames, model->frames.count, function);
    ADD_FIELD(job, frames, model->frames.count, file);
    ADD_FIELD(job, frames, model->frames.count, line);
    ADD_FIELD(job, frames, model->frames.count, address);
    ADD_FIELD(job, frames, model->frames.count, own);
    const struct page_stack *stacks = model->stacks.items;
    buf_printf(&job->out, "},\n\"stacks\":{\"length\":%u", model->stacks.count);
    ADD_FIELD(job, stacks, model->stacks.count, parent);
    ADD_FIELD(job, stacks, model->stacks.count, frame);
    buf_putc(&job->out, '}');
}

static void add_threads(struct job *job, const struct page_model *model)
{
    struct buf *out = &job->out;
    buf_puts(out, ",\n\"threads\":[");
    for (uint32_t id = 1; id <= model->threads.count && spill(job); id++) {
        const struct page_thread *thread = records_at(&model->threads, id);
        const struct pmx_labels *who = &thread->labels;
        buf_printf(out, "%s{\"rank\":%u,\"run\":%u,\"pid\":%u,\"tid\":%u", id > 1 ? ",\n" : "",
                   who->rank, who->repeat + 1, who->pid, who->tid);
        add_member(out, ",\"name\":", who->thread);
        add_member(out, ",\"process\":", *who->command ? who->command : who->process);
        buf_putc(out, '}');
    }
    buf_putc(out, ']');
}

/* `*next` is the first sample that is not yet written. */
static void add_metric(struct job *job, const struct page_model *model, uint32_t id,
                       const struct pmx_metric *metric, uint32_t *next)
{
    static const char *const kinds[] = {
        [PMX_SUM] = "sum", [PMX_MEAN] = "mean", [PMX_RATIO] = "ratio"};
    static const struct page_sample none;
    struct buf *out = &job->out;
    const struct page_sample *all = model->samples.items;
    uint32_t count = 0;
    while (*next + count < model->samples.count && all[*next + count].metric == id)
        count++;
    const struct page_sample *samples = count ? all + *next : &none;
    *next += count;

    add_member(out, id > 1 ? ",\n{\"name\":" : "\n{\"name\":", metric->name);
    add_member(out, ",\"unit\":", metric->unit);
    add_member(out, ",\"kind\":", kinds[metric->aggregate]);
    if (metric->aggregate == PMX_RATIO) {
        buf_printf(out, ",\"ratio\":[%u,%u,", metric->numerator - 1, metric->denominator - 1);
        add_number(out, metric->scale != 0 ? metric->scale : 1);
        buf_putc(out, ']');
    }
    buf_printf(out, ",\"length\":%u", count);
    ADD_FIELD(job, samples, count, stack);
    ADD_FIELD(job, samples, count, thread);
    ADD_FIELD(job, samples, count, step);
    ADD_FIELD(job, samples, count, value);
    ADD_FIELD(job, samples, count, count);
    buf_putc(out, '}');
}

static void add_metrics(struct job *job, const struct page_model *model)
{
    uint32_t next = 0;
    buf_puts(&job->out, ",\n\"metrics\":[");
    if (job->comparison) {
        for (uint32_t id = CANDIDATE_VALUE; id <= SURE_CHANGE; id++)
            add_metric(job, model, id, &job->metric, &next);
    } else {
        struct pmx_metric metric = {.size = sizeof metric};
        for (uint32_t id = 1; pmx->get_metric(job->result, id, &metric); id++)
            add_metric(job, model, id, &metric, &next);
    }
    buf_putc(&job->out, ']');
}

/* Repeated runs overlap, as each counts from its own start. */
static double length_of_run(const pmx_value *facts)
{
    const pmx_value *runs = pmx_get(facts, "runs");
    double elapsed = pmx_count(runs) > 1 ? 0 : pmx_number(facts, "elapsed_sec", 0);
    PMX_EACH (run, runs)
        elapsed = fmax(elapsed, pmx_number(run, "elapsed_sec", 0));
    return elapsed;
}

static void add_time(struct job *job, const struct page_model *model)
{
    const pmx_value *selection = pmx_get(job->info, "selection");
    struct buf *out = &job->out;
    buf_printf(out, ",\n\"time\":{\"step\":%.17g,\"elapsed\":", model->step_sec);
    add_number(out, length_of_run(job->info));
    buf_puts(out, ",\"from\":");
    add_number(out, pmx_number(selection, "from_sec", 0));
    buf_puts(out, ",\"to\":");
    add_number(out, pmx_number(selection, "to_sec", INFINITY));
    buf_putc(out, '}');
}

static void add_comparison(struct job *job, const struct page_model *model)
{
    struct buf *out = &job->out;
    buf_puts(out, ",\n\"comparison\":{\"threshold\":");
    add_number(out, pmx_number(pmx_get(job->comparison, "verdict"), "threshold_pct", 0));
    buf_puts(out, ",\"before\":");
    add_number(out, pmx_number(job->comparison, "total_baseline", 0));
    buf_puts(out, ",\"after\":");
    add_number(out, pmx_number(job->comparison, "total_candidate", 0));
    buf_printf(out, ",\"scaled\":%s",
               pmx_get(job->comparison, "candidate_scale") ? "true" : "false");
    buf_puts(out, ",\"totalChange\":");
    add_number(out, model->tree.calls[0].sure_change);
    buf_putc(out, '}');
}

void add_profile_data(struct job *job, const struct page_model *model)
{
    struct buf *out = &job->out;
    bool stacks = has_stacks(job->result) || (job->baseline && has_stacks(job->baseline));
    buf_puts(out, "<script type=\"application/json\" id=\"profile\">");
    buf_printf(out, "{\"hasStacks\":%s,\"metric\":%u", stacks ? "true" : "false",
               job->comparison ? 0 : job->metric_id - 1);
    if (job->comparison)
        add_comparison(job, model);
    add_time(job, model);
    add_texts(job, "modules", &model->modules);
    add_texts(job, "files", &model->files);
    add_functions(job, model);
    add_frames_and_stacks(job, model);
    add_threads(job, model);
    add_metrics(job, model);
    buf_puts(out, "}</script>\n");
}
