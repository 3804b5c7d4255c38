#include "core/result/merge.h"

#include "core/base/value.h"
#include "core/result/table.h"
#include <profmux/sdk/values.h>

#include <math.h>

static uint32_t *id_map(const struct records *records)
{
    return xcalloc((size_t)records->count + 1, sizeof(uint32_t));
}

void merge_profile(pmx_result *into, const pmx_result *from, enum merge_as as, uint32_t number)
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
            into->misuse = "one metric with two meanings";
    }
    struct pmx_frame frame = {.size = sizeof frame};
    for (uint32_t id = 1; result_get_frame(from, id, &frame); id++)
        frames[id] = result_add_frame(into, &frame);
    uint32_t parent, leaf;
    for (uint32_t id = 1; result_get_stack(from, id, &parent, &leaf); id++)
        stacks[id] = result_add_stack(into, stacks[parent], frames[leaf]);

    struct pmx_sample sample = {.size = sizeof sample};
    for (uint32_t id = 1; !into->misuse && result_get_sample(from, id, &sample); id++) {
        if (!labels[sample.labels]) {
            struct pmx_labels who = {.size = sizeof who};
            result_get_labels(from, sample.labels, &who);
            *(as == AS_RANK ? &who.rank : &who.repeat) = number;
            labels[sample.labels] = result_add_labels(into, &who);
        }
        /* Its labels are new to the result, so there is no equal sample to look for. */
        struct sample added = {stacks[sample.stack],   labels[sample.labels],
                               metrics[sample.metric], 0,
                               sample.value,           sample.count};
        uint32_t at = records_append(&into->samples, &added);
        *(struct sample *)records_at(&into->samples, at) = added;
    }
}

bool run_is_spoiled(const pmx_value *facts)
{
    return pmx_flag(facts, "app_exit_code") || pmx_flag(facts, "app_signal") ||
           pmx_flag(facts, "timed_out") || pmx_flag(facts, "cancelled");
}

static void merge_figure(pmx_value *into, const pmx_value *from, const char *key, bool add)
{
    double ours = pmx_number(into, key, 0), theirs = pmx_number(from, key, NAN);
    if (!isnan(theirs))
        pmx_put_number(into, key, add ? ours + theirs : fmax(ours, theirs));
}

void merge_facts(pmx_value *into, const pmx_value *from, enum merge_as as)
{
    merge_figure(into, from, "elapsed_sec", as == AS_REPEAT);
    merge_figure(into, from, "cpu_time_sec", true);
    merge_figure(into, from, "user_time_sec", true);
    merge_figure(into, from, "system_time_sec", true);
    merge_figure(into, from, "max_rss_bytes", false);
    if (!run_is_spoiled(into) && run_is_spoiled(from)) {
        pmx_put_copy(into, "app_exit_code", pmx_get(from, "app_exit_code"));
        value_pick(into, from, KEYS("app_signal", "timed_out", "cancelled", "output_tail"));
    }
    if (same(pmx_text(from, "mode", NULL), "mock"))
        pmx_put_text(into, "mode", "mock");
}

void merge_metrics(pmx_value *into, const pmx_value *from, enum merge_as as)
{
    const pmx_value *theirs = pmx_get(from, "metrics");
    size_t added = 0;
    for (const char *const *key = KEYS("samples", "lost_samples", "truncated_stacks"); *key;
         key++) {
        if (pmx_get(theirs, *key)) {
            merge_figure(pmx_map(into, "metrics"), theirs, *key, true);
            added++;
        }
    }
    if (pmx_count(theirs) > added && as == AS_REPEAT)
        add_line(into, "notes", "The backend's own whole-run metrics are those of the first run.");
}

void merge_table(pmx_result *into, const pmx_table *from)
{
    const struct strings *strings = &from->result->strings;
    pmx_table *table = table_add(into, strings_at(strings, from->name));
    uint32_t first = table->rows;
    for (uint32_t i = 0; i < from->columns.count; i++) {
        const struct column *source = table_column(from, i);
        uint32_t column = table_add_column(table, strings_at(strings, source->name), source->type,
                                           strings_at(strings, source->unit));
        for (uint32_t row = 0; row < source->filled; row++)
            table_set_cell(table, first + row, column, table_cell_number(from, row, i),
                           table_cell_text(from, row, i));
    }
}
