/* The files of one run of a profiler, on their way into a result. */
#ifndef AMD_GPU_SESSION_H
#define AMD_GPU_SESSION_H

#include "plugins/amd-gpu/occupancy.h"
#include "plugins/common/gpu/activity.h"
#include "plugins/common/gpu/rules.h"
#include <profmux/sdk/csv_file.h>
#include <profmux/sdk/intern.h>

#define DEFAULT_MAX_CALLS 1000000
#define MAX_COUNTERS 4096
#define IMPORT_ORIGINAL "Import the file as the profiler wrote it."

struct session {
    pmx_result *result;
    pmx_value *info;
    struct activity *activity;
    struct rules *rules;
    struct occupancies *occupancies;
    double max_calls;       /* at which the tool stopped tracing */
    const char *unfinished; /* see rules_end_process() */

    /* Several files tell of the same work. For the current one, these categories' calls and times
     * are known already, so that it only adds counters. */
    bool counted[CATEGORY_MARKER + 1];
    uint32_t pass;        /* of a program that ran once for each set of counters; from 1 */
    struct strings names; /* of counters */
    uint32_t pass_of_name[MAX_COUNTERS + 1];
    uint32_t pid;           /* for a table without one */
    struct strings devices; /* that a file's head names */
    size_t facts, text_columns;
};

void session_open(struct session *session, pmx_result *result);
bool session_is_empty(const struct session *session);
void session_write(struct session *session);
void session_close(struct session *session);
#define AUTO_SESSION __attribute__((cleanup(session_close)))

/* Keeps a `Key=Value` line from the head of a file, with or without its `#`. */
void session_add_fact(struct session *session, const char *line);
/* Opens a table, keeps the facts above its header, and makes the header the current row. */
int session_open_table(struct session *session, struct csv_file *csv, const char *path);
/* Whether a row is one that someone added in a spreadsheet, for units or totals; then it warns. */
bool session_skips_row(struct session *session, const char *name);
/* Undoes the escapes that the profilers put in names, and drops the code object's suffix. */
char *tidy_name(char *name);
/* Digits alone, up to 2^64. */
bool parse_unsigned(const char *text, uint64_t *number);

/* In the order in which a folder's files are read: those with the best times come first. */
enum format {
    FORMAT_NONE,
    FORMAT_ATP,
    FORMAT_ROCPD,
    FORMAT_API_TRACE,
    FORMAT_DEVICE_TRACE,
    FORMAT_STATS,
    FORMAT_COUNTERS,
    FORMAT_OCCUPANCY,
    FORMAT_PARAMETERS,
    FORMAT_COUNT
};
/* The table that has this line as its header, and what separates its cells. */
enum format format_of_header(const char *line, char *separator);

int read_atp(struct session *session, const char *path);
int read_dispatches(struct session *session, const char *path);
int read_rocpd(struct session *session, const char *path);
int read_stats(struct session *session, const char *path);
int read_occupancy(struct session *session, const char *path);
int read_parameters(struct session *session, const char *path);
/* Whether a statistics file of that name lists calls, kernels or transfers. */
bool stats_are_readable(const char *path);

#endif
