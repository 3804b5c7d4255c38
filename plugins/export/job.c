#include "plugins/export/job.h"

#include <profmux/sdk/file.h>
#include <profmux/sdk/rollup.h>

#include <fcntl.h>

#define SPILL_BYTES (256 << 10)
#define CANNOT_WRITE "cannot write the exported file"

static void flush(struct job *job)
{
    struct buf *out = &job->out;
    if (!job->status && out->length) {
        bool written = job->gzip ? gzfwrite(out->data, out->length, 1, job->gzip)
                                 : write_all(job->fd, out->data, out->length);
        if (!written)
            job->status = fail_errno(CANNOT_WRITE);
        else if (pmx->cancelled())
            job->status = pmx->fail(pmx->cancelled(), "Run it again.", "the export was stopped");
    }
    buf_clear(out);
}

bool spill(struct job *job)
{
    if (job->out.length >= SPILL_BYTES)
        flush(job);
    return !job->status;
}

void compress_output(struct job *job)
{
    job->gzip = gzdopen(fcntl(job->fd, F_DUPFD_CLOEXEC, 0), "wb3");
    if (!job->gzip)
        job->status = fail_errno(CANNOT_WRITE);
}

int finish_output(struct job *job)
{
    flush(job);
    if (job->gzip && gzclose(job->gzip) && !job->status)
        job->status = fail_errno(CANNOT_WRITE);
    return job->status;
}

int need_sum_metric(struct job *job)
{
    if (!job->metric_id)
        return pmx->fail(PMX_INVALID_ARGUMENT, "Export it as html, markdown, csv or result.",
                         "this result has no profile of functions");
    if (job->metric.aggregate == PMX_SUM)
        return PMX_OK;
    AUTO_BUF struct buf names = {0};
    struct pmx_metric other = {.size = sizeof other};
    for (uint32_t id = 1; pmx->get_metric(job->result, id, &other); id++) {
        if (other.aggregate != PMX_SUM || is_inclusive_metric(&other))
            continue;
        if (!pmx_get(job->params, "metric")) {
            job->metric_id = id;
            job->metric = other;
            return PMX_OK;
        }
        buf_join(&names, ", ", other.name);
    }
    AUTO_FREE char *hint =
        xasprintf("Export it as html, markdown or csv%s%s.",
                  names.length ? ", or set `metric` to one of: " : "", buf_text(&names));
    return pmx->fail(PMX_INVALID_ARGUMENT, hint,
                     "%s is a %s, and this format needs values that add up", job->metric.name,
                     job->metric.aggregate == PMX_MEAN ? "mean" : "ratio");
}

bool surely_changed(const pmx_value *row)
{
    return pmx_flag(row, "certain") && !same(pmx_text(row, "classification", ""), "unchanged");
}
