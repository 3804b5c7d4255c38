/* The parts of the VTune backend. Those that read files need no tool. */
#ifndef VTUNE_VTUNE_H
#define VTUNE_VTUNE_H

#include "plugins/vtune/row_reader.h"
#include <profmux/sdk/tool.h>

/* ---- Reading files -------------------------------------------------------------------------- */

struct reading {
    pmx_result *result;
    const char *skipped_process; /* rows of this process are left out; or NULL */
    bool imported;               /* the file also says what ran, where and for how long */
    bool facts_only;             /* other reports give the profile: a summary adds no samples */
};

/* import.c */
/* What follows "vtune: " or "amplxe: " in a line of the tool's log; else NULL. */
const char *tool_message(const char *line);
int32_t recognise_report(const char *head, size_t length);
int read_report(const char *path, const struct reading *reading);

/* summary.c */
bool is_summary_header(const struct csv_file *csv);
/* Whether a summary in text starts in this line. */
bool starts_text_summary(const char *line);
/* The header of CSV has been read; the first line of text has not. */
int read_summary(struct row_reader *reader, bool is_text, const struct reading *reading);

/* ---- Driving the tool ----------------------------------------------------------------------- */

#define VTUNE_FOLDER "vtune" /* in a result's folder; it holds VTune's own result folder */

/* run_vtune.c */
char *find_vtune(void); /* yours to free; NULL after a failure */
/* Fails unless it exits with 0 and reports no error, with the fix for the known refusals. */
int run_vtune(const struct words *argv, struct tool_run *run);
char *vtune_version(const char *vtune); /* "2024.0.0"; yours to free; NULL after a failure */
int ptrace_scope(void);

/* analyses.c */
enum sampling { USER_MODE, HARDWARE };
struct analysis {
    const char *name, *description;
    enum sampling sampling; /* without knobs */
    bool has_stack_knob, has_interval_knob;
};
extern const struct analysis analyses[]; /* ends with a NULL name */
const struct analysis *find_analysis(const char *config);

/* collect.c */
int check_request(const pmx_value *params);
int vtune_collect(const pmx_value *params, pmx_result *result);

/* reports.c */
struct wanted_reports {
    bool stacks, events;
    bool functions_required; /* some analyses have only a summary */
};
bool is_vtune_result(const char *path); /* its folder, or the NAME.vtune in that */
int import_vtune_result(const char *path, pmx_result *result);
/* Has the tool report on the VTune result inside the result's folder, and reads the reports. */
int read_vtune_result(const char *vtune, struct wanted_reports wanted, struct reading reading);
int vtune_report_raw(const pmx_value *params, pmx_result *result, const char *path,
                     pmx_value *command);

#endif
