#include "core/result/result.h"

#include "core/base/error.h"
#include "core/base/pulse.h"
#include "core/base/sized.h"
#include "core/result/slices.h"
#include "core/result/table.h"
#include <profmux/sdk/values.h>

#include <math.h>

pmx_result *result_new(const char *dir)
{
    pmx_result *result = xmalloc(sizeof *result);
    *result = (pmx_result){
        .info = pmx_new_map(),
        .dir = dir ? xstrdup(dir) : NULL,
        .metrics = RECORDS(struct metric, sizeof(uint32_t)),
        .frames = RECORDS(struct frame, sizeof(struct frame)),
        .stacks = RECORDS(struct stack, sizeof(struct stack)),
        .labels = RECORDS(struct labels, sizeof(struct labels)),
        .samples = RECORDS(struct sample, 3 * sizeof(uint32_t)),
        .slices = RECORDS(struct slice, 2 * sizeof(uint32_t)),
        .slice_sec = NARROWEST_SLICE_SEC,
    };
    return result;
}

void result_free(pmx_result *result)
{
    if (!result)
        return;
    for (size_t i = 0; i < result->table_count; i++)
        table_free(result->tables[i]);
    free(result->tables);
    records_free(&result->metrics);
    records_free(&result->frames);
    records_free(&result->stacks);
    records_free(&result->labels);
    records_free(&result->samples);
    records_free(&result->slices);
    strings_free(&result->strings);
    pmx->value_free(result->info);
    free(result->dir);
    free(result);
}

pmx_value *result_info(pmx_result *result)
{
    return result->info;
}

const char *result_dir(pmx_result *result)
{
    return result->dir;
}

static uint32_t misused(pmx_result *result, const char *what)
{
    if (!result->misuse)
        result->misuse = what;
    return 0;
}

int result_check_use(const pmx_result *result)
{
    if (!result->misuse)
        return PMX_OK;
    return fail(PMX_BACKEND_FAILED, "Check its input, or report this to the plugin's author.",
                "the plugin %s added %s", pmx_text(result->info, "backend", ""), result->misuse);
}

static const void *find(const struct records *records, uint32_t id)
{
    pulse_beat();
    return id && id <= records->count ? records_at(records, id) : NULL;
}

static bool is_sum(const pmx_result *result, uint32_t id)
{
    const struct metric *metric = find(&result->metrics, id);
    return metric && metric->aggregate == PMX_SUM;
}

bool metric_is_sound(const pmx_result *result, const struct metric *metric, uint32_t id)
{
    if (!metric->name || metric->aggregate > PMX_RATIO || !isfinite(metric->scale))
        return false;
    return metric->aggregate != PMX_RATIO ||
           (metric->numerator < id && metric->denominator < id &&
            is_sum(result, metric->numerator) && is_sum(result, metric->denominator));
}

bool sample_is_sound(const pmx_result *result, const struct sample *sample)
{
    const struct metric *metric = find(&result->metrics, sample->metric);
    return metric && metric->aggregate != PMX_RATIO && sample->stack <= result->stacks.count &&
           sample->labels <= result->labels.count && isfinite(sample->value);
}

uint32_t result_add_metric(pmx_result *result, const struct pmx_metric *given)
{
    struct pmx_metric in;
    sized_read(&in, sizeof in, given);
    struct metric metric = {strings_intern(&result->strings, in.name),
                            strings_intern(&result->strings, in.unit),
                            in.aggregate,
                            in.better,
                            in.numerator,
                            in.denominator,
                            in.scale != 0 ? in.scale : 1};
    uint32_t id = records_find(&result->metrics, &metric);
    if (id)
        return id;
    if (!metric_is_sound(result, &metric, result->metrics.count + 1))
        return misused(result, "a metric without a name, or a ratio that is not of two sums");
    id = records_append(&result->metrics, &metric);
    *(struct metric *)records_at(&result->metrics, id) = metric;
    return id;
}

uint32_t result_add_frame(pmx_result *result, const struct pmx_frame *given)
{
    struct pmx_frame in;
    sized_read(&in, sizeof in, given);
    pulse_beat();
    struct strings *strings = &result->strings;
    struct frame frame = {.function = strings_intern(
                              strings, in.function && *in.function ? in.function : "[unknown]"),
                          .module = strings_intern(strings, in.module),
                          .file = strings_intern(strings, in.file),
                          .line = in.line,
                          .flags = in.flags,
                          .build_id = strings_intern(strings, in.build_id),
                          .address = in.address};
    return records_intern(&result->frames, &frame);
}

uint32_t result_add_stack(pmx_result *result, uint32_t parent, uint32_t frame)
{
    if (parent > result->stacks.count || !find(&result->frames, frame))
        return misused(result, "a stack with an unknown parent or frame");
    return records_intern(&result->stacks, &(struct stack){parent, frame});
}

uint32_t result_add_labels(pmx_result *result, const struct pmx_labels *given)
{
    struct pmx_labels in;
    sized_read(&in, sizeof in, given);
    struct labels labels = {in.pid,
                            in.tid,
                            in.rank,
                            in.repeat,
                            strings_intern(&result->strings, in.process),
                            strings_intern(&result->strings, in.thread),
                            strings_intern(&result->strings, in.command),
                            strings_intern(&result->strings, in.wait)};
    return records_intern(&result->labels, &labels);
}

void result_add_sample(pmx_result *result, const struct pmx_sample *given)
{
    struct pmx_sample in;
    sized_read(&in, sizeof in, given);
    struct sample added = {in.stack, in.labels, in.metric, in.value, in.count};
    if (!sample_is_sound(result, &added)) {
        misused(result,
                "a sample with an unknown stack, labels or metric, or with no finite value");
        return;
    }
    if (!(in.from_sec <= in.to_sec && isfinite(in.from_sec) && isfinite(in.to_sec))) {
        misused(result, "a sample that ends before it begins, or at no finite time");
        return;
    }
    uint32_t id = records_intern(&result->samples, &added);
    struct sample *sample = records_at(&result->samples, id);
    if (is_sum(result, added.metric)) {
        sample->value += added.value;
        if (in.to_sec > 0)
            slices_add(result, id, &in);
    } else {
        added.count += !added.count;
        double share = (double)added.count / ((double)sample->count + (double)added.count);
        sample->value += (added.value - sample->value) * share;
    }
    sample->count += added.count;
    if (!isfinite(sample->value)) {
        sample->value = 0;
        misused(result, "values whose sum is too large");
    }
}

int32_t result_get_metric(const pmx_result *result, uint32_t id, struct pmx_metric *out)
{
    const struct metric *metric = find(&result->metrics, id);
    if (!metric)
        return 0;
    struct pmx_metric whole = {.aggregate = metric->aggregate,
                               .name = strings_at(&result->strings, metric->name),
                               .unit = strings_at(&result->strings, metric->unit),
                               .better = metric->better,
                               .numerator = metric->numerator,
                               .denominator = metric->denominator,
                               .scale = metric->scale};
    sized_write(out, &whole, sizeof whole);
    return 1;
}

int32_t result_get_frame(const pmx_result *result, uint32_t id, struct pmx_frame *out)
{
    const struct frame *frame = find(&result->frames, id);
    if (!frame)
        return 0;
    struct pmx_frame whole = {.flags = frame->flags,
                              .function = strings_at(&result->strings, frame->function),
                              .module = strings_at(&result->strings, frame->module),
                              .file = strings_at(&result->strings, frame->file),
                              .line = frame->line,
                              .address = frame->address,
                              .build_id = strings_at(&result->strings, frame->build_id)};
    sized_write(out, &whole, sizeof whole);
    return 1;
}

int32_t result_get_stack(const pmx_result *result, uint32_t id, uint32_t *parent, uint32_t *frame)
{
    const struct stack *stack = find(&result->stacks, id);
    if (stack && parent)
        *parent = stack->parent;
    if (stack && frame)
        *frame = stack->frame;
    return stack != NULL;
}

int32_t result_get_labels(const pmx_result *result, uint32_t id, struct pmx_labels *out)
{
    const struct labels *labels = find(&result->labels, id);
    if (!labels)
        return 0;
    struct pmx_labels whole = {.pid = labels->pid,
                               .tid = labels->tid,
                               .rank = labels->rank,
                               .repeat = labels->repeat,
                               .process = strings_at(&result->strings, labels->process),
                               .thread = strings_at(&result->strings, labels->thread),
                               .command = strings_at(&result->strings, labels->command),
                               .wait = strings_at(&result->strings, labels->wait)};
    sized_write(out, &whole, sizeof whole);
    return 1;
}

int32_t result_get_sample(const pmx_result *result, uint32_t id, struct pmx_sample *out)
{
    const struct sample *sample = find(&result->samples, id);
    if (!sample)
        return 0;
    struct pmx_sample whole = {.stack = sample->stack,
                               .labels = sample->labels,
                               .metric = sample->metric,
                               .value = sample->value,
                               .count = sample->count};
    sized_write(out, &whole, sizeof whole);
    return 1;
}

uint32_t result_count(const pmx_result *result, uint32_t part)
{
    const struct records *parts[] = {
        [PMX_METRICS] = &result->metrics, [PMX_FRAMES] = &result->frames,
        [PMX_STACKS] = &result->stacks,   [PMX_LABELS] = &result->labels,
        [PMX_SAMPLES] = &result->samples, [PMX_SLICES] = &result->slices};
    return part && part < COUNT_OF(parts) ? parts[part]->count : 0;
}
