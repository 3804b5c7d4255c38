/* Source files are read when a report asks, and only if they are as they were at collection. */
#ifndef PROFMUX_SDK_SOURCES_H
#define PROFMUX_SDK_SOURCES_H

#include <profmux/plugin.h>

#define SOURCES_TABLE "source_files"

/* Stores a hash of each source file that the result's frames name. */
void sources_record(pmx_result *result);

struct sources;

/* Takes `source_map` from `params`. Why a file is left out goes into the `notes` of `reply`, and
 * that its lines may be wrong into its `warnings`. NULL after a failure. */
struct sources *sources_open(pmx_result *result, const pmx_value *params, pmx_value *reply);
/* The text of a line, counted from 1; NULL if it is not at hand. Yours to free. */
char *sources_line(struct sources *sources, const char *path, uint32_t line);
void sources_close(struct sources **sources);
#define AUTO_SOURCES __attribute__((cleanup(sources_close)))

#endif
