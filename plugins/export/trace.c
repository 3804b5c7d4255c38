/* Chrome's trace events, for Perfetto: a trace as slices, a timechart as counters. */
#include "plugins/export/trace.h"

#include "plugins/export/cells.h"
#include "plugins/export/escape.h"
#include "plugins/export/facts.h"
#include "plugins/export/sheet.h"
#include <profmux/sdk/intern.h>

#include <math.h>

/* Viewers drop slices that overlap on one track, so a busy track is spread over lanes. */
#define MAX_LANES 64

struct slice {
    uint32_t row, pid, track;
    double start, end; /* whole nanoseconds */
};

struct process {
    uint32_t pid;
    const char *name;
};

struct trace {
    pmx_table *table;
    struct sheet layout; /* its columns */
    int name, category, pid, track, start, duration;
    struct strings tracks;
};

void add_name_event(struct buf *out, const char *what, uint32_t pid, uint32_t tid, const char *name)
{
    if (out->length && out->data[out->length - 1] == '[')
        buf_putc(out, '\n'); /* the first event is always a name */
    else
        buf_puts(out, ",\n");
    buf_printf(out, "{\"ph\":\"M\",\"name\":\"%s\",\"pid\":%u,\"tid\":%u,\"args\":{\"name\":", what,
               pid, tid);
    buf_json_text(out, name);
    buf_puts(out, "}}");
}

static void add_arguments(struct buf *out, const struct trace *trace, uint32_t row)
{
    const char *separator = "";
    for (int i = 0; i < (int)trace->layout.width; i++) {
        const struct column *column = &trace->layout.columns[i];
        if (i == trace->name || i == trace->category || i == trace->pid || i == trace->track ||
            i == trace->start || i == trace->duration)
            continue;
        if (is_text(column) ? !*text_at(trace->table, row, i)
                            : isnan(number_at(trace->table, row, i)))
            continue;
        buf_puts(out, separator);
        buf_json_text(out, column->name);
        buf_putc(out, ':');
        if (is_text(column))
            buf_json_text(out, text_at(trace->table, row, i));
        else
            buf_json_number(out, number_at(trace->table, row, i));
        separator = ",";
    }
}

static void add_slice(struct buf *out, const struct trace *trace, const struct slice *slice,
                      uint32_t tid)
{
    buf_printf(out, ",\n{\"ph\":\"X\",\"pid\":%u,\"tid\":%u,\"ts\":%.3f,\"dur\":%.3f,\"name\":",
               slice->pid, tid, slice->start / 1e3, (slice->end - slice->start) / 1e3);
    buf_json_text(out, text_at(trace->table, slice->row, trace->name));
    buf_puts(out, ",\"cat\":");
    buf_json_text(out, text_at(trace->table, slice->row, trace->category));
    buf_puts(out, ",\"args\":{");
    add_arguments(out, trace, slice->row);
    buf_puts(out, "}}");
}

static int by_track_and_time(const void *left, const void *right)
{
    const struct slice *a = left, *b = right;
    if (a->pid != b->pid)
        return a->pid < b->pid ? -1 : 1;
    if (a->track != b->track)
        return a->track < b->track ? -1 : 1;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return a->row < b->row ? -1 : 1;
}

static size_t sort_slices(struct trace *trace, struct slice *slices)
{
    size_t count = 0;
    for (uint32_t row = 0; row < trace->layout.full_height; row++) {
        double start = number_at(trace->table, row, trace->start);
        double end = start + fmax(number_at(trace->table, row, trace->duration), 0);
        double pid = fmin(fmax(number_at(trace->table, row, trace->pid), 1), INT32_MAX);
        uint32_t track = strings_intern(&trace->tracks, text_at(trace->table, row, trace->track));
        if (isfinite(start * 1e9) && isfinite(end * 1e9))
            slices[count++] =
                (struct slice){row, (uint32_t)pid, track, round(start * 1e9), round(end * 1e9)};
    }
    qsort(slices, count, sizeof *slices, by_track_and_time);
    return count;
}

static void find_processes(const struct job *job, struct records *processes)
{
    struct pmx_labels labels = {.size = sizeof labels};
    for (uint32_t id = 1; pmx->get_labels(job->result, id, &labels); id++) {
        if (!*labels.process)
            continue;
        struct process *process = records_at(processes, records_intern(processes, &labels.pid));
        process->name = labels.process;
    }
}

static void name_process(struct job *job, uint32_t pid, const char *name)
{
    AUTO_FREE char *title = title_with_caveats(job, name ? name : result_title(job->info));
    add_name_event(&job->out, "process_name", pid, 0, title);
}

static const char *process_name(struct records *processes, uint32_t pid)
{
    uint32_t found = records_find(processes, &pid);
    return found ? ((struct process *)records_at(processes, found))->name : NULL;
}

static void add_slices(struct job *job, pmx_table *table)
{
    struct trace trace = {.table = table,
                          .name = find_column(table, "name"),
                          .category = find_column(table, "category"),
                          .pid = find_column(table, "pid"),
                          .track = find_column(table, "track"),
                          .start = find_column(table, "start"),
                          .duration = find_column(table, "duration")};
    table_sheet(table, 0, &trace.layout);
    AUTO_FREE struct slice *slices = xcalloc(trace.layout.full_height + 1, sizeof *slices);
    size_t count = sort_slices(&trace, slices);
    struct records processes = RECORDS(struct process, sizeof(uint32_t));
    find_processes(job, &processes);
    double busy_until[MAX_LANES];
    uint32_t first_tid = 1, lanes = 0;
    for (const struct slice *slice = slices; slice < slices + count && spill(job); slice++) {
        bool new_process = slice == slices || slice->pid != slice[-1].pid;
        if (new_process)
            name_process(job, slice->pid, process_name(&processes, slice->pid));
        if (new_process || slice->track != slice[-1].track) {
            first_tid += lanes;
            lanes = 0;
        }
        uint32_t lane = 0;
        while (lane < lanes && lane < MAX_LANES - 1 && busy_until[lane] > slice->start)
            lane++;
        if (lane == lanes) {
            const char *track = strings_at(&trace.tracks, slice->track);
            AUTO_FREE char *numbered = xasprintf("%s (%u)", track, ++lanes);
            add_name_event(&job->out, "thread_name", slice->pid, first_tid + lane,
                           lane ? numbered : track);
        }
        busy_until[lane] = slice->end;
        add_slice(&job->out, &trace, slice, first_tid + lane);
    }
    sheet_free(&trace.layout);
    strings_free(&trace.tracks);
    records_free(&processes);
}

static void add_counters(struct job *job, pmx_table *table)
{
    AUTO_SHEET struct sheet layout = {0};
    table_sheet(table, 0, &layout);
    for (uint32_t i = 1; i < layout.width; i++) {
        const struct column *column = &layout.columns[i];
        for (uint32_t row = 0; row < layout.full_height && spill(job); row++) {
            double microseconds = pmx->cell_number(table, row, 0) * 1e6;
            double value = pmx->cell_number(table, row, i);
            if (!isfinite(microseconds) || !isfinite(value))
                continue;
            buf_printf(&job->out, ",\n{\"ph\":\"C\",\"pid\":1,\"ts\":%.3f,\"name\":", microseconds);
            buf_json_text(&job->out, column->name);
            buf_puts(&job->out, ",\"args\":{");
            buf_json_text(&job->out, *column->unit ? column->unit : "value");
            buf_putc(&job->out, ':');
            buf_number(&job->out, value);
            buf_puts(&job->out, "}}");
        }
    }
}

int write_trace(struct job *job)
{
    pmx_table *events = find_table(job->result, "trace");
    pmx_table *series = find_table(job->result, "timechart");
    bool sampled = !events && !series;
    if (sampled && need_sum_metric(job))
        return pmx->status();
    if (!sampled && pmx_get(job->info, "selection"))
        return pmx->fail(PMX_INVALID_ARGUMENT, "Leave the selection out.",
                         "a selection applies to samples, not to traced events or counters");
    AUTO_FREE char *title = title_with_caveats(job, result_title(job->info));
    buf_puts(&job->out, "{\"traceEvents\":[");
    if (sampled && add_sampled_threads(job))
        return pmx->status();
    if (series) {
        name_process(job, 1, NULL);
        add_counters(job, series);
    }
    if (events)
        add_slices(job, events);
    buf_puts(&job->out, "\n],\"displayTimeUnit\":\"ns\",\"otherData\":{\"title\":");
    buf_json_text(&job->out, title);
    buf_puts(&job->out, "}}\n");
    return PMX_OK;
}
