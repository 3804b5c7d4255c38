/* What the importers share: files that may be gzipped. */
#ifndef IMPORT_INPUT_H
#define IMPORT_INPUT_H

#include <profmux/sdk/buf.h>

#include <profmux/plugin.h>
#include <stdbool.h>

#define MAX_INPUT_BYTES ((size_t)1 << 30) /* after gunzip */
#define MAX_ITEMS 20000000                /* of one kind: stacks, frames, values, strings */
#define PEEK_BYTES 65536                  /* what an importer is shown of a file */
#define SMALLER_HINT "Record a shorter run, or sample less often."

bool is_gzip(const char *head);
/* These give the content, after gunzip: its start, given the start of the file or its path, or all
 * of it. */
void peek_input(const char *head, size_t length, struct buf *start);
int read_start(const char *path, struct buf *start, bool *gzipped);
int read_input(const char *path, struct buf *content);
int copy_input(const char *path, int fd);
int fail_stopped(const char *path); /* after pmx->cancelled() */

int32_t recognise_folded(const struct buf *start);
int import_folded(const char *path, const struct buf *content, pmx_result *result);
int32_t recognise_pprof(const struct buf *start);
int import_pprof(const char *path, const struct buf *content, pmx_result *result);
int32_t recognise_speedscope(const struct buf *start);
int import_speedscope(const char *path, const struct buf *content, pmx_result *result);
int32_t recognise_cpuprofile(const struct buf *start);
int import_cpuprofile(const char *path, const struct buf *content, pmx_result *result);
int32_t recognise_foreign(const struct buf *start);
int refuse_foreign(const char *path, const struct buf *start, pmx_result *result);
int import_gzip(const char *path, pmx_result *result);

#endif
