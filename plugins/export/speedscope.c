/* Writes speedscope's JSON: a sampled profile of everything, and one for each busy thread. Their
 * samples are in the order of time. */
#include "plugins/export/chronology.h"
#include "plugins/export/escape.h"
#include "plugins/export/facts.h"

#define MAX_THREADS 64

/* So that the file names no function outside the selection. */
static void drop_unused_functions(struct calltree *tree)
{
    AUTO_FREE uint32_t *new_ids = xcalloc(tree->function_count, sizeof *new_ids);
    for (uint32_t call = 1; call < tree->call_count; call++)
        new_ids[tree->calls[call].function] = 1;
    uint32_t kept = 1;
    for (uint32_t id = 1; id < tree->function_count; id++) {
        if (new_ids[id]) {
            tree->functions[kept] = tree->functions[id];
            new_ids[id] = kept++;
        }
    }
    for (uint32_t call = 1; call < tree->call_count; call++)
        tree->calls[call].function = new_ids[tree->calls[call].function];
    tree->function_count = kept;
}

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
                        const struct thread_history *thread)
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
    for (size_t i = 0; i < thread->count && spill(job); i++) {
        uint32_t id = thread->moments[i].call;
        double weight = thread->moments[i].value;
        while (i + 1 < thread->count && thread->moments[i + 1].call == id)
            weight += thread->moments[++i].value;
        calltree_path(tree, id, path);
        buf_puts(out, numbers.length ? ",[" : "[");
        for (uint32_t depth = 0; depth < tree->calls[id].depth; depth++)
            buf_printf(out, depth ? ",%u" : "%u", path[depth]);
        buf_putc(out, ']');
        if (numbers.length)
            buf_putc(&numbers, ',');
        buf_json_number(&numbers, weight);
        total += weight;
    }
    buf_printf(out, "],\"weights\":[%s],\"startValue\":0,\"endValue\":", buf_text(&numbers));
    buf_json_number(out, total);
    buf_putc(out, '}');
}

static void add_everything(struct job *job, struct calltree *tree)
{
    AUTO_CHRONOLOGY struct chronology all = {0};
    chronology_build(job, tree, false, &all);
    AUTO_FREE char *name = xasprintf("%s of %s", job->metric.name, result_title(job->info));
    add_profile(job, tree, name, all.thread_count ? all.threads : &(struct thread_history){0});
}

static void add_threads(struct job *job, struct calltree *tree)
{
    AUTO_CHRONOLOGY struct chronology chronology = {0};
    chronology_build(job, tree, true, &chronology);
    if (chronology.thread_count > MAX_THREADS)
        add_line(
            pmx->result_info(job->result), "notes",
            "Of %zu threads, the %d busiest have a profile of their own. `thread` or `process` "
            "selects others.",
            chronology.thread_count, MAX_THREADS);
    for (size_t i = 0;
         chronology.thread_count > 1 && i < chronology.thread_count && i < MAX_THREADS; i++) {
        const struct thread_history *thread = &chronology.threads[i];
        AUTO_BUF struct buf name = {0};
        buf_rank_and_run(&name, job, thread);
        buf_printf(&name, "%s (%u)", *thread->labels.thread ? thread->labels.thread : "thread",
                   thread->key.tid);
        buf_putc(&job->out, ',');
        add_profile(job, tree, name.data, thread);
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
    drop_unused_functions(&tree);
    AUTO_FREE char *title = title_with_caveats(job, result_title(job->info));
    buf_printf(out,
               "{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\","
               "\"exporter\":\"profmux@%s\",\"activeProfileIndex\":0,\"name\":",
               pmx->version);
    buf_json_text(out, title);
    buf_puts(out, ",\"shared\":{\"frames\":[");
    add_frames(job, &tree);
    buf_puts(out, "]},\"profiles\":[");
    add_everything(job, &tree);
    add_threads(job, &tree);
    buf_puts(out, "]}\n");
    return PMX_OK;
}
