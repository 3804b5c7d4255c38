/* Writes folded stacks. Their readers want whole numbers. */
#include "plugins/common/exchange/comments.h"
#include "plugins/export/calltree.h"
#include "plugins/export/escape.h"
#include "plugins/export/facts.h"

#include <math.h>

#define PERIOD_TOLERANCE 1e-6

/* Sample counts if all samples weigh the same; else microseconds, or the metric's own unit. */
static double choose_scale(const struct job *job)
{
    double otherwise = same(job->metric.unit, "seconds") ? 1e6 : 1, rate = 0;
    struct pmx_sample sample = {.size = sizeof sample};
    for (uint32_t id = 1; pmx->get_sample(job->result, id, &sample); id++) {
        if (sample.metric != job->metric_id || !(sample.value > 0))
            continue;
        double own = (double)sample.count / sample.value;
        if (own == 0 || (rate > 0 && fabs(own / rate - 1) > PERIOD_TOLERANCE))
            return otherwise;
        rate = own;
    }
    return rate;
}

static void add_name(struct buf *out, const char *name)
{
    size_t start = out->length;
    /* A line that starts with "# " is a comment. */
    if (!*name || starts_with(name, "# ") || same(name, "#"))
        buf_putc(out, '_');
    buf_line(out, name, WHOLE);
    for (size_t i = start; i < out->length; i++)
        if (out->data[i] == ';')
            out->data[i] = ':';
}

int write_folded(struct job *job)
{
    int status = need_sum_metric(job);
    if (status)
        return status;
    struct buf *out = &job->out;
    AUTO_WORDS struct words comments = {0};
    list_trouble_comments(job->info, &comments);
    AUTO_FREE char *selection = selection_notice(job);
    if (selection)
        words_printf(&comments, WARNING_COMMENT "%s.", selection);
    size_t runs = pmx_count(pmx_get(job->info, "runs"));
    if (runs > 1) {
        words_printf(&comments, WARNING_COMMENT "The counts are sums over %zu runs.", runs);
        words_printf(&comments, SUMMED_RUNS ": %zu", runs);
    }
    for (size_t i = 0; i < comments.count; i++) {
        buf_puts(out, "# ");
        buf_line(out, comments.items[i], WHOLE);
        /* Ending in a number, it would be a stack to readers that know no comments. */
        buf_puts(out, ends_with(out->data, ".") ? "\n" : ".\n");
    }

    AUTO_CALLTREE struct calltree tree = {0};
    calltree_build(job, &tree);
    AUTO_BUF struct buf line = {0};
    AUTO_FREE size_t *ends = xcalloc(tree.call_count, sizeof *ends); /* in `line`, by depth */
    /* A root frame marks a mock result, as that shows in whatever is drawn from the file. */
    buf_puts(&line, is_synthetic(job) ? SYNTHETIC_FRAME ";" : "");
    ends[0] = line.length;
    double scale = choose_scale(job), carry = 0;
    for (uint32_t id = 1; id < tree.call_count && spill(job); id++) {
        const struct call *call = &tree.calls[id];
        line.length = ends[call->depth - 1];
        add_name(&line, tree.functions[call->function].name);
        buf_putc(&line, ';');
        ends[call->depth] = line.length;
        if (call->self[CANDIDATE] == 0)
            continue;
        double exact = call->self[CANDIDATE] * scale + carry, whole = round(exact);
        carry = exact - whole;
        if (whole > 0) {
            buf_add(out, line.data, line.length - 1);
            buf_printf(out, " %.0f\n", whole);
        }
    }
    return PMX_OK;
}
