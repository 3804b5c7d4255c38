/* Source files are read when a report asks, and only if they are as they were at collection. */
#ifndef PROFMUX_SDK_SOURCES_H
#define PROFMUX_SDK_SOURCES_H

#include <profmux/plugin.h>
#include <profmux/sdk/buf.h>

#define SOURCES_TABLE "source_files"

void sources_record(pmx_result *result);
/* Fills `text`, and gives NULL; or says why not. */
const char *source_read(pmx_result *result, const char *path, struct buf *text);

#endif
