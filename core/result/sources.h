/* Source files are read when a report asks, and only if they are as they were at collection. */
#ifndef CORE_RESULT_SOURCES_H
#define CORE_RESULT_SOURCES_H

#include "core/result/result.h"
#include <profmux/sdk/buf.h>

#define SOURCES_TABLE "source_files"

void sources_record(pmx_result *result);
/* Fills `text`, and gives NULL; or says why not. */
const char *source_read(const pmx_result *result, const char *path, struct buf *text);

#endif
