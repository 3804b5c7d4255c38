/* What differs between the two families of tools: their command lines and their lists. */
#ifndef AMD_GPU_DRIVER_H
#define AMD_GPU_DRIVER_H

#include "plugins/amd-gpu/session.h"
#include <profmux/sdk/tool.h>

enum analysis { ANALYSIS_TRACE, ANALYSIS_COUNTERS, ANALYSIS_OCCUPANCY };

struct job {
    const char *tool;
    enum analysis analysis;
    const pmx_value *params, *options;
    const char *folder; /* empty, for the tool's input and output */
    struct session *session;
};

struct driver {
    /* Fails if the tool lacks what the request asks for. Only `tool` to `options` are set. */
    int (*accepts)(const struct job *job);
    /* Runs the tool on the request's program. */
    int (*run)(const struct job *job, struct tool_run *run);
    int (*list_counters)(const char *tool, pmx_value *items);
    const char *version_option;
    bool has_occupancy;
};

extern const struct driver rcprof_driver, rocprofv3_driver;

/* Writes the lines to a file of that name in the job's folder, and adds `option` and its path to
 * `argv`. Without lines it does nothing. */
int pass_lines(const struct job *job, struct words *argv, const char *option, const char *name,
               const struct words *lines);
/* The counters that the request names, and then the lines of its counter file. */
int requested_counters(const struct job *job, struct words *named, struct words *lines);

#endif
