/* What the importers share: files that may be gzipped. */
#ifndef IMPORT_INPUT_H
#define IMPORT_INPUT_H

#include <profmux/sdk/buf.h>

#include <profmux/plugin.h>

#define MAX_INPUT_BYTES ((size_t)1 << 30) /* after gunzip */
#define MAX_ITEMS 20000000                /* of one kind: stacks, frames, values, strings */
#define PEEK_BYTES 65536                  /* what an importer is shown of a file */
#define SMALLER_HINT "Record a shorter run, or sample less often."

/* Adds the start of the content, given the start of the file. */
void peek_input(const char *head, size_t length, struct buf *content);
int read_input(const char *path, struct buf *content);
int fail_stopped(const char *path); /* after pmx->cancelled() */

int32_t recognise_folded(const struct buf *start);
int import_folded(const char *path, const struct buf *content, pmx_result *result);
int32_t recognise_pprof(const struct buf *start);
int import_pprof(const char *path, const struct buf *content, pmx_result *result);

#endif
