/* A sampled profile as trace events: a flame chart for each thread. A result knows what ran in each
 * slice of time, but not in which order within it, so a slice's stacks are laid end to end. */
#include "plugins/export/chronology.h"
#include "plugins/export/escape.h"
#include "plugins/export/facts.h"
#include "plugins/export/trace.h"

#include <math.h>

#define NOTABLE_SHARE 0.01
/* Viewers want every process and thread to have an id of its own, also across ranks and runs. Those
 * that we make up lie above the kernel's. */
#define FIRST_MADE_UP_ID (1U << 23)

struct chart {
    struct job *job;
    const struct calltree *tree;
    char **labels; /* by function: the end of the event that begins it; made when first needed */
    uint32_t pid, tid;
    uint32_t open_call; /* the innermost one that has begun and not ended */
    double now_sec;
    uint32_t *path; /* room for the deepest call */
};

static void begin_event(struct chart *chart, char phase)
{
    buf_printf(&chart->job->out, ",\n{\"ph\":\"%c\",\"pid\":%u,\"tid\":%u,\"ts\":%.3f", phase,
               chart->pid, chart->tid, chart->now_sec * 1e6);
}

static const char *label_of(struct chart *chart, uint32_t id)
{
    if (!chart->labels[id]) {
        struct buf label = {0};
        buf_puts(&label, ",\"name\":");
        buf_json_text(&label, chart->tree->functions[id].name);
        buf_puts(&label, ",\"cat\":");
        buf_json_text(&label, chart->tree->functions[id].module);
        buf_putc(&label, '}');
        chart->labels[id] = buf_take(&label);
    }
    return chart->labels[id];
}

/* Ends the open calls that are no callers of `call`, and begins those that are. Call 0 ends all. */
static void enter(struct chart *chart, uint32_t call)
{
    const struct call *calls = chart->tree->calls;
    uint32_t shared = chart->open_call, count = 0;
    for (; call < shared || call >= shared + calls[shared].size; shared = calls[shared].parent) {
        begin_event(chart, 'E');
        buf_putc(&chart->job->out, '}');
    }
    for (uint32_t inner = call; inner != shared; inner = calls[inner].parent)
        chart->path[count++] = calls[inner].function;
    while (count--) {
        begin_event(chart, 'B');
        buf_puts(&chart->job->out, label_of(chart, chart->path[count]));
    }
    chart->open_call = call;
}

/* A stack lasts as long as its value says, if that is a time; else the slice is filled. The chart
 * may run a little early or late, so that rounding leaves no gaps in a thread that is busy. */
static void add_slice(struct chart *chart, const struct moment *first, const struct moment *end,
                      double slice_sec)
{
    bool is_time = same(chart->job->metric.unit, "seconds");
    double sum = 0, period = 0;
    for (const struct moment *moment = first; moment < end; moment++) {
        sum += moment->value;
        if (moment->samples && is_time)
            period = fmax(period, moment->value / (double)moment->samples);
    }
    if (first->from_sec - chart->now_sec > slice_sec / 2 || !chart->open_call) {
        enter(chart, 0);
        chart->now_sec = fmax(chart->now_sec, first->from_sec);
    }
    double room = first->from_sec + slice_sec - chart->now_sec;
    double length = is_time ? fmin(sum, room + slice_sec + period) : room;
    for (const struct moment *moment = first; moment < end; moment++) {
        enter(chart, moment->call);
        chart->now_sec += fmax(length, 0) * moment->value / sum;
    }
}

static void add_thread(struct chart *chart, const struct thread_history *thread, double slice_sec)
{
    const struct moment *last = thread->moments + thread->count;
    chart->now_sec = 0;
    for (const struct moment *first = thread->moments, *end = first;
         first < last && isfinite(first->from_sec) && spill(chart->job); first = end) {
        while (end < last && end->from_sec == first->from_sec)
            end++;
        add_slice(chart, first, end, slice_sec);
    }
    enter(chart, 0);
}

/* The process's id in the trace. It gets its name with its first thread. */
static uint32_t find_process(struct job *job, const struct thread_history *thread,
                             struct records *processes)
{
    struct thread_key key = {thread->key.rank, thread->key.repeat, .pid = thread->key.pid};
    uint32_t known = processes->count, number = records_intern(processes, &key);
    bool is_unique = key.pid && !key.rank && !key.repeat;
    uint32_t pid = is_unique ? key.pid : FIRST_MADE_UP_ID + number;
    if (number > known) {
        AUTO_BUF struct buf name = {0};
        buf_rank_and_run(&name, job, thread);
        const char *own = *thread->labels.command ? thread->labels.command : thread->labels.process;
        buf_puts(&name, *own ? own : result_title(job->info));
        AUTO_FREE char *title = title_with_caveats(job, name.data);
        add_name_event(&job->out, "process_name", pid, 0, title);
    }
    return pid;
}

int add_sampled_threads(struct job *job)
{
    AUTO_CALLTREE struct calltree tree = {0};
    AUTO_CHRONOLOGY struct chronology chronology = {0};
    calltree_build(job, &tree);
    chronology_build(job, &tree, true, &chronology);
    if (chronology.slice_sec == 0)
        return pmx->fail(PMX_INVALID_ARGUMENT,
                         "Export it as speedscope or html, or collect with a backend that tells "
                         "when things happened, such as native or opencl.",
                         "this result has no trace, no timechart and no samples with times");
    if (chronology.untimed_share > NOTABLE_SHARE)
        add_line(pmx->result_info(job->result), "notes",
                 "%.0f%% of the total has no time, and is left out.",
                 100 * chronology.untimed_share);

    struct chart chart = {job, &tree, xcalloc(tree.function_count, sizeof *chart.labels),
                          .path = xcalloc(tree.call_count, sizeof *chart.path)};
    struct records processes = RECORDS(struct thread_key, sizeof(struct thread_key));
    for (uint32_t i = 0; i < chronology.thread_count; i++) {
        const struct thread_history *thread = &chronology.threads[i];
        chart.pid = find_process(job, thread, &processes);
        bool is_unique = thread->key.tid && chart.pid == thread->key.pid;
        chart.tid = is_unique ? thread->key.tid : FIRST_MADE_UP_ID + i;
        add_name_event(&job->out, "thread_name", chart.pid, chart.tid,
                       *thread->labels.thread ? thread->labels.thread : "thread");
        add_thread(&chart, thread, chronology.slice_sec);
    }
    for (uint32_t id = 0; id < tree.function_count; id++)
        free(chart.labels[id]);
    free(chart.labels);
    free(chart.path);
    records_free(&processes);
    return PMX_OK;
}
