/* Builds a profile from the output of `perf script`, a line at a time. */
#ifndef PERF_SCRIPT_H
#define PERF_SCRIPT_H

#include <profmux/sdk/intern.h>
#include <profmux/sdk/values.h>

#define MAX_STACK_DEPTH 1024

struct script {
    pmx_result *result;
    bool under_stub;  /* the first process only launches the program, and is left out */
    bool hide_kernel; /* all kernel frames become one "[kernel]" */
    bool imported;    /* the header's facts describe the result */
    uint64_t samples;
    struct strings events; /* as perf names them */

    /* Private. */
    struct strings texts, metric_names;
    struct records processes;
    struct script_event *event_facts; /* by their id in `events` */
    size_t event_capacity;
    uint32_t stub_pid;
    double lost, unnamed;
    uint64_t known; /* samples to come that an earlier reading has added */

    /* The sample that is being read, with its innermost frame first. */
    struct pmx_sample sample;
    struct script_frame *frames;
    size_t depth, frames_capacity;
    bool in_sample, wanted, too_deep;
};

/* Start with {.result = ...} and the flags. False for a line that makes no sense where it is. */
bool script_add_line(struct script *script, char *line);
/* The lines broke off, and will come again from the start: no sample is added twice. */
void script_restart(struct script *script);
/* Adds the last sample, and what there is to say about the whole. */
void script_finish(struct script *script);
void script_free(struct script *script);
#define AUTO_SCRIPT __attribute__((cleanup(script_free)))

#endif
