/* Writes speedscope's JSON: a sampled profile of everything, and one for each busy thread. */
#include "plugins/export/calltree.h"
#include "plugins/export/escape.h"
#include "plugins/export/facts.h"
#include <profmux/sdk/rollup.h>

#include <string.h>

#define MAX_THREADS 64

static void add_frames(struct job *job, const struct calltree *tree)
{
    struct buf *out = &job->out;
    for (uint32_t id = 0; id < tree->function_count && spill(job); id++) {
        const struct function *function = &tree->functions[id];
        buf_puts(out, id ? ",\n{\"name\":" : "\n{\"name\":");
        buf_json_text(out, function->name);
        /* speedscope colours by file, and has no field for a module. */
        if (*function->file || *function->module) {
            buf_puts(out, ",\"file\":");
            buf_json_text(out, *function->file ? function->file : function->module);
        }
        if (*function->file && function->line)
            buf_printf(out, ",\"line\":%u", function->line);
        buf_putc(out, '}');
    }
}

static void add_profile(struct job *job, const struct calltree *tree, const char *name,
                        const double *weights)
{
    struct buf *out = &job->out;
    const char *unit = job->metric.unit;
    AUTO_FREE char *title = title_with_caveats(job, name);
    buf_printf(out, "\n{\"type\":\"sampled\",\"unit\":\"%s\",\"name\":",
               same(unit, "seconds") || same(unit, "bytes") ? unit : "none");
    buf_json_text(out, title);
    buf_puts(out, ",\"samples\":[");
    AUTO_FREE uint32_t *path = xcalloc(tree->call_count, sizeof *path);
    AUTO_BUF struct buf numbers = {0};
    double total = 0;
    for (uint32_t id = 1; id < tree->call_count && spill(job); id++) {
        if (weights[id] == 0)
            continue;
        calltree_path(tree, id, path);
        buf_puts(out, numbers.length ? ",[" : "[");
        for (uint32_t depth = 0; depth < tree->calls[id].depth; depth++)
            buf_printf(out, depth ? ",%u" : "%u", path[depth]);
        buf_putc(out, ']');
        if (numbers.length)
            buf_putc(&numbers, ',');
        buf_json_number(&numbers, weights[id]);
        total += weights[id];
    }
    buf_printf(out, "],\"weights\":[%s],\"startValue\":0,\"endValue\":", buf_text(&numbers));
    buf_json_number(out, total);
    buf_putc(out, '}');
}

static void add_threads(struct job *job, const struct calltree *tree, double *weights)
{
    AUTO_ROLLUP struct rollup *threads = rollup_new(job->result, BY_THREAD, NULL);
    AUTO_FREE uint32_t *ranking = rollup_ranking(threads, job->metric_id, false);
    if (!ranking[0] || !ranking[1])
        return;
    for (size_t i = 0; ranking[i] && i < MAX_THREADS; i++) {
        memset(weights, 0, tree->call_count * sizeof *weights);
        struct pmx_sample sample = {.size = sizeof sample};
        for (uint32_t id = 1; pmx->get_sample(job->result, id, &sample); id++)
            if (sample.metric == job->metric_id && sample.value > 0 &&
                rollup_row_of_sample(threads, &sample) == ranking[i])
                weights[tree->call_of_stack[sample.stack]] += sample.value;
        struct pmx_labels labels = rollup_labels(threads, ranking[i]);
        AUTO_FREE char *name =
            xasprintf("%s (%u)", *labels.thread ? labels.thread : "thread", labels.tid);
        buf_putc(&job->out, ',');
        add_profile(job, tree, name, weights);
    }
}

int write_speedscope(struct job *job)
{
    int status = need_sum_metric(job);
    if (status)
        return status;
    struct buf *out = &job->out;
    AUTO_CALLTREE struct calltree tree = {0};
    calltree_build(job, &tree);
    AUTO_FREE char *title = title_with_caveats(job, result_title(job->info));
    buf_printf(out,
               "{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\","
               "\"exporter\":\"profmux@%s\",\"activeProfileIndex\":0,\"name\":",
               pmx->version);
    buf_json_text(out, title);
    buf_puts(out, ",\"shared\":{\"frames\":[");
    add_frames(job, &tree);
    buf_puts(out, "]},\"profiles\":[");
    AUTO_FREE double *weights = xcalloc(tree.call_count, sizeof *weights);
    for (uint32_t id = 0; id < tree.call_count; id++)
        weights[id] = tree.calls[id].self[CANDIDATE];
    AUTO_FREE char *name = xasprintf("%s of %s", job->metric.name, result_title(job->info));
    add_profile(job, &tree, name, weights);
    add_threads(job, &tree, weights);
    buf_puts(out, "]}\n");
    return PMX_OK;
}
