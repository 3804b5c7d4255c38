/* One call of a uProf tool. The driver words the call and reads the answer; a source, of which each
 * plugin has one, gives the answer: AMD's binary, a generator or a recording. */
#ifndef UPROF_CALL_H
#define UPROF_CALL_H

#include <profmux/sdk/values.h>

#define CLI "AMDuProfCLI"
#define PCM "AMDuProfPcm"
#define TOPOLOGY "AMDCpuTopology"
#define SESSION_FILE "session.uprof"
#define REPORT_FILE "report.csv"
#define SAMPLE_DATABASE "cpu.db"
#define STACK_DATABASE "callstack.db"
#define WAIT_DATABASE "os.db"
#define LOG_FOLDER ".log"
#define TIMECHART_FILE "timechart.csv"
#define EVENTS_ONLY_CONFIG "custom" /* ours: no --config, so not even the timer is sampled */
/* The key of a row that every file of the mock has. */
#define SYNTHETIC_KEY "Synthetic Data"

enum call_kind {
    CALL_QUERY,
    CALL_COLLECT,
    CALL_REPORT,
    CALL_TIMECHART,
    CALL_METRICS,
    CALL_ROOFLINE
};

struct call {
    enum call_kind kind;
    const char *tool;
    struct words args;       /* what is asked, without paths of this host and without the program */
    const pmx_value *params; /* of the operation; their `command` is the program */
    pmx_result *result;
    /* Where the tool's files lie afterwards. It does not exist before, except for a report: then
     * it is the session, and REPORT_FILE is added to it. */
    const char *folder;
    const char *collection; /* of a report: the `id` in the answer that made its session */
    bool many_events;       /* of a report: more than CPU time was sampled */
};
void call_free(struct call *call);
#define AUTO_CALL __attribute__((cleanup(call_free)))
bool has_arg(const struct call *call, const char *word);
bool has_option(const struct call *call, const char *option, const char *value);
/* Whether uProf does that config through a library that it preloads into what it launches. */
bool is_traced_config(const char *config);
/* How many of a timechart's `events` are groups of metrics of AMDuProfPcm. */
size_t count_pcm_groups(const pmx_value *params);
#define PCM_GROUPS                                                                                 \
    "ipc, fp, avx_imix, l1, l2, l3, tlb, dc, cache_miss, swpfdc, hwpfdc, pipeline_util, memory, "  \
    "ccm_bw, xgmi, pcie, dma"

/* An answer is a map: `exit_code` or `signal`, `output`, `command` (the argv), `id`, and where they
 * apply `error`, `stopped`, `synthetic`, `launch_warning`, `stub` {module, process} and `topology`.
 */
struct source {
    const char *name;
    int (*answer)(const struct call *call, pmx_value *answer);
    bool recorded; /* it answers what was asked before, so nothing is checked beforehand */
};
extern const struct source source;

/* Gets the answer, records it, and fails if the tool did. */
int call_tool(const struct call *call, pmx_value *answer);
/* The answer to a question like "info --system", which is asked once in a request; or NULL. */
const pmx_value *query(const char *tool, const char *arguments);
const char *query_text(const char *arguments); /* CLI's output, or NULL */
/* The call as a line, which names it in a recording and in messages. Yours to free. */
char *call_text(const struct call *call);
/* Fails unless the word comes through the shell of uProf's wrapper script unchanged, and, if it is
 * the value of an option, cannot be taken for an option itself. */
int check_word(const char *word, bool is_value);
/* Adds a user's options, as add_extra_args() or add_tool_args() gave them. */
int add_options(struct call *call, const struct words *options);

#endif
