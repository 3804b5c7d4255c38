/* Builds a profile from the output of `perf script`, a line at a time. */
#ifndef PERF_SCRIPT_H
#define PERF_SCRIPT_H

#include "plugins/perf/binaries.h"
#include "plugins/perf/events.h"

#define MAX_STACK_DEPTH 1024

struct script {
    pmx_result *result;
    bool under_stub;           /* the first process only launches the program, and is left out */
    bool hide_kernel;          /* all kernel frames become one "[kernel]" */
    bool imported;             /* the header's facts describe the result */
    bool any_fields;           /* the lines are a user's, with whatever fields */
    bool bare;                 /* they have neither a time nor an event */
    char *command;             /* of the recorded program, or NULL; the script frees it */
    struct binaries *binaries; /* or NULL; likewise */
    uint64_t samples;
    struct events events;

    /* Private. */
    struct strings texts;
    struct buf bare_line;
    struct records processes, known_frames;
    uint32_t stub_pid, address_spaces;
    double lost, unnamed;
    double start_time; /* on perf's clock; 0 until it is known */

    /* The sample that is being read, with its innermost frame first. */
    struct pmx_sample sample;
    struct script_frame *frames;
    size_t depth, frames_capacity;
    uint32_t address_space;
    bool in_sample, wanted, too_deep, frame_in_head;
};

/* For a first reading of a text, which only learns the names of its events. */
void script_preview_line(struct script *script, char *line);
/* Start with {.result = ...} and the flags. False for a line that makes no sense where it is. */
bool script_add_line(struct script *script, char *line);
/* Adds the last sample, and what there is to say about the whole. */
void script_finish(struct script *script);
void script_free(struct script *script);
#define AUTO_SCRIPT __attribute__((cleanup(script_free)))

#endif
