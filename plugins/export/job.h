/* One export under way, and the writer of each format. */
#ifndef EXPORT_JOB_H
#define EXPORT_JOB_H

#include <profmux/sdk/values.h>

#include <zlib.h>

struct job {
    const pmx_value *params;
    pmx_result *result;
    const pmx_value *info;       /* the result's facts */
    pmx_result *baseline;        /* NULL unless this is a comparison */
    const pmx_value *comparison; /* likewise */
    uint32_t metric_id;          /* 0 for a result without a profile */
    struct pmx_metric metric;

    struct buf out; /* what is still to be written */
    int fd;
    gzFile gzip; /* if set, `out` goes through it */
    int status;  /* of the first write that failed */
};

bool surely_changed(const pmx_value *row); /* of a comparison */

/* Writes `out` once it is large. False when the export should stop; finish_output() says why. */
bool spill(struct job *job);
void compress_output(struct job *job);
int finish_output(struct job *job);

/* Makes the job's metric one whose values add up, as those of a call stack must. Fails if the
 * result has none, or if the user named another. */
int need_sum_metric(struct job *job);

/* Each adds to `out`, and fails only if the result does not fit the format. */
int write_csv(struct job *job);
int write_folded(struct job *job);
int write_html(struct job *job);
int write_markdown(struct job *job);
int write_pprof(struct job *job);
int write_speedscope(struct job *job);
int write_svg(struct job *job);
int write_trace(struct job *job);

/* The lossless file. Of a selection it names no function, file or thread that is not part of it. */
int write_result(pmx_result *result, bool omit_code, int fd);

#endif
