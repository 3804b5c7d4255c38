/* The export plugin's vtable. */
#include "plugins/export/facts.h"
#include <profmux/sdk/rollup.h>
#include <profmux/sdk/selection.h>

static const char manifest[] = {
#include "plugins/export/manifest.json.inc"
};

static int operate(const char *operation, const pmx_value *params, pmx_value *reply)
{
    (void)operation;
    AUTO_RESULT pmx_result *result = pmx->result_open(pmx_text(params, "result_id", ""));
    if (!result)
        return pmx->status();
    /* Of the notes, the reply has only those that the selection and the format add. */
    AUTO_VALUE pmx_value *stored_notes =
        pmx->value_copy(pmx_get(pmx->result_info(result), "notes"));
    if (select_samples(result, params))
        return pmx->status();
    struct pmx_document document = {.size = sizeof document,
                                    .format = pmx_text(params, "format", NULL),
                                    .params = params,
                                    .result = result};
    int status = pmx->render(&document, reply);
    AUTO_WORDS struct words caveats = {0};
    list_caveats(&(struct job){.info = pmx->result_info(result)}, &caveats);
    put_words(pmx_list(reply, "notes"), words_argv(&caveats));
    PMX_EACH (note, pmx_get(pmx->result_info(result), "notes"))
        if (!list_has(stored_notes, pmx->value_text(note)))
            pmx_put_copy(pmx_list(reply, "notes"), NULL, note);
    return status;
}

/* A result may have no profile; then only a metric that the user names is an error. */
static int choose_job_metric(struct job *job)
{
    const char *name = pmx_text(job->params, "metric", NULL);
    if (job->comparison)
        job->metric_id = find_metric(job->result, pmx_text(job->comparison, "metric", ""));
    else if (!name)
        job->metric_id = 1;
    else if (!(job->metric_id = choose_metric(job->result, name)))
        return pmx->status();
    if (job->metric_id && !pmx->get_metric(job->result, job->metric_id, &job->metric))
        job->metric_id = 0;
    return PMX_OK;
}

static int write_document(const struct pmx_document *document, int fd)
{
    static const struct {
        const char *format;
        int (*write)(struct job *job);
    } writers[] = {{"pprof", write_pprof},   {"speedscope", write_speedscope},
                   {"folded", write_folded}, {"trace", write_trace},
                   {"csv", write_csv},       {"markdown", write_markdown},
                   {"html", write_html},     {"svg", write_svg}};
    size_t chosen = 0;
    while (chosen < COUNT_OF(writers) && !same(document->format, writers[chosen].format))
        chosen++;
    if (chosen == COUNT_OF(writers)) /* the manifest's one other format */
        return write_result(document->result, pmx_flag(document->params, "omit_source"), fd);

    name_attached_program(document->result);
    if (document->baseline)
        name_attached_program(document->baseline);
    struct job job = {.params = document->params,
                      .result = document->result,
                      .info = pmx->result_info(document->result),
                      .baseline = document->baseline,
                      .comparison = document->comparison,
                      .metric = {.size = sizeof job.metric},
                      .fd = fd};
    int status = choose_job_metric(&job);
    if (!status)
        status = writers[chosen].write(&job);
    if (!status)
        status = finish_output(&job);
    buf_free(&job.out);
    return status;
}

static const struct pmx_plugin plugin = {
    PMX_PLUGIN_HEAD,      .kind = PMX_EXTENSION, .name = "export",       .version = PACKAGE_VERSION,
    .manifest = manifest, .operate = operate,    .write = write_document};
PMX_PLUGIN(plugin)
