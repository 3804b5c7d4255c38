/* Adding one result's profile to another: a further run, or a further rank. */
#include "core/base/error.h"
#include "core/result/slices.h"
#include <profmux/sdk/values.h>

static uint32_t *id_map(const struct records *records)
{
    return xcalloc((size_t)records->count + 1, sizeof(uint32_t));
}

int result_merge(pmx_result *into, const pmx_result *from, uint32_t as, uint32_t number)
{
    AUTO_FREE uint32_t *metrics = id_map(&from->metrics);
    AUTO_FREE uint32_t *frames = id_map(&from->frames);
    AUTO_FREE uint32_t *stacks = id_map(&from->stacks);
    AUTO_FREE uint32_t *labels = id_map(&from->labels);

    struct pmx_metric metric = {.size = sizeof metric};
    for (uint32_t id = 1; result_get_metric(from, id, &metric); id++) {
        if (metric.aggregate == PMX_RATIO) {
            metric.numerator = metrics[metric.numerator];
            metric.denominator = metrics[metric.denominator];
        }
        metrics[id] = result_add_metric(into, &metric);
        struct pmx_metric ours = {.size = sizeof ours};
        if (result_get_metric(into, metrics[id], &ours) &&
            (!same(ours.unit, metric.unit) || ours.aggregate != metric.aggregate))
            return fail(PMX_BAD_INPUT, "Look at the results one by one.",
                        "the metric %s has different meanings in the results", metric.name);
    }
    struct pmx_frame frame = {.size = sizeof frame};
    for (uint32_t id = 1; result_get_frame(from, id, &frame); id++)
        frames[id] = result_add_frame(into, &frame);
    uint32_t parent, leaf;
    for (uint32_t id = 1; result_get_stack(from, id, &parent, &leaf); id++)
        stacks[id] = result_add_stack(into, stacks[parent], frames[leaf]);

    uint32_t earlier = into->samples.count;
    struct pmx_sample sample = {.size = sizeof sample};
    for (uint32_t id = 1; result_get_sample(from, id, &sample); id++) {
        if (!labels[sample.labels]) {
            struct pmx_labels who = {.size = sizeof who};
            result_get_labels(from, sample.labels, &who);
            *(as == PMX_AS_RANK ? &who.rank : &who.repeat) = number;
            labels[sample.labels] = result_add_labels(into, &who);
        }
        /* Its labels are new to the result, so there is no equal sample to look for. */
        struct sample added = {stacks[sample.stack], labels[sample.labels], metrics[sample.metric],
                               sample.value, sample.count};
        uint32_t at = records_append(&into->samples, &added);
        *(struct sample *)records_at(&into->samples, at) = added;
    }
    slices_merge(into, from, earlier);
    return PMX_OK;
}
