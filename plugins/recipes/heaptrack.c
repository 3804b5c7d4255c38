/* Reads a heaptrack file of format 3, in one pass: a line for each allocation and each release. */
#include "plugins/recipes/heaptrack_stacks.h"
#include "plugins/recipes/importers.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/tool.h>

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define FORMAT 3
#define LINES_PER_LOOK 1000000 /* for a cancellation */
#define FILE_HINT "Give the whole file that heaptrack 1.3 or later wrote, without --raw."

enum metric { ALLOCATED_BYTES, PEAK_BYTES, LEAKED_BYTES, ALLOCATIONS, METRICS };
static const char *const metric_names[METRICS] = {"allocated_bytes", "peak_bytes", "leaked_bytes",
                                                  "allocations"};

/* The blocks of one size from one trace. */
struct kind {
    uint64_t size;
    struct trace trace;
    int64_t live;
    uint64_t new_blocks; /* since the last time stamp */
    /* Copying `live` at every new peak would be quadratic, so a kind does that at its first change
     * after one. */
    int64_t live_at_peak;
    uint64_t peaks_seen;
};

struct reader {
    struct heap_stacks stacks;
    uint32_t metrics[METRICS], labels;
    struct kind *kinds;
    size_t kind_count, kind_capacity;
    size_t *busy; /* the kinds that have new blocks */
    size_t busy_count, busy_capacity;
    uint64_t live_bytes, peak_bytes, peaks;
    double now_sec;
    bool has_version, has_end;
    char last_record;
};

static const char *decompressor(const char *head)
{
    if (starts_with(head, "\x28\xb5\x2f\xfd"))
        return "zstd";
    return starts_with(head, "\x1f\x8b") ? "gzip" : NULL;
}

int32_t recognise_heaptrack(const char *path, const char *head)
{
    uint64_t version, format;
    const char *fields = head + (*head == 'v');
    if (*head == 'v' && take_hex(&fields, &version) && take_hex(&fields, &format) &&
        starts_with(fields + strspn(fields, "\r\n"), "X "))
        return 100;
    if (decompressor(head) && strstr(base_name(path), "heaptrack"))
        return 40;
    return same(decompressor(head), "zstd") ? 10 : 0;
}

static void add_value(const struct reader *reader, const struct kind *kind, enum metric metric,
                      double value, double to_sec)
{
    if (value <= 0)
        return;
    pmx->add_sample(reader->stacks.result, &(struct pmx_sample){
                                               .size = sizeof(struct pmx_sample),
                                               .stack = kind->trace.charged,
                                               .labels = reader->labels,
                                               .metric = reader->metrics[metric],
                                               .value = value,
                                               .from_sec = to_sec,
                                               .to_sec = to_sec,
                                           });
}

static void pass_time(struct reader *reader, double now_sec)
{
    double moment = (reader->now_sec + now_sec) / 2;
    for (size_t i = 0; i < reader->busy_count; i++) {
        struct kind *kind = &reader->kinds[reader->busy[i]];
        double blocks = (double)kind->new_blocks;
        add_value(reader, kind, ALLOCATED_BYTES, blocks * (double)kind->size, moment);
        add_value(reader, kind, ALLOCATIONS, blocks, moment);
        kind->new_blocks = 0;
    }
    reader->busy_count = 0;
    reader->now_sec = now_sec;
}

/* SIZE TRACE */
static bool add_kind(struct reader *reader, const char *fields)
{
    struct kind kind = {0};
    uint64_t trace;
    if (!take_hex(&fields, &kind.size) || !take_hex(&fields, &trace) ||
        trace > reader->stacks.trace_count)
        return false;
    if (trace)
        kind.trace = reader->stacks.traces[trace - 1];
    GROW(reader->kinds, reader->kind_capacity, reader->kind_count + 1);
    reader->kinds[reader->kind_count++] = kind;
    return true;
}

static void catch_up_with_peak(const struct reader *reader, struct kind *kind)
{
    if (kind->peaks_seen != reader->peaks)
        kind->live_at_peak = kind->live;
    kind->peaks_seen = reader->peaks;
}

/* KIND, counted from 0. */
static bool change_heap(struct reader *reader, const char *fields, bool allocating)
{
    uint64_t place;
    if (!take_hex(&fields, &place) || place >= reader->kind_count)
        return false;
    struct kind *kind = &reader->kinds[place];
    catch_up_with_peak(reader, kind);
    if (!allocating) {
        reader->live_bytes -= kind->size;
        return kind->live-- > 0;
    }
    kind->live++;
    reader->live_bytes += kind->size;
    if (reader->live_bytes > reader->peak_bytes) {
        reader->peak_bytes = reader->live_bytes;
        reader->peaks++;
    }
    if (!kind->new_blocks++) {
        GROW(reader->busy, reader->busy_capacity, reader->busy_count + 1);
        reader->busy[reader->busy_count++] = place;
    }
    return true;
}

static void add_process(struct reader *reader, const char *command)
{
    AUTO_FREE char *program = xstrndup(command, strcspn(command, " "));
    add_line(pmx->result_info(reader->stacks.result), "notes",
             "heaptrack recorded %s alone, and no program that it went on to run.",
             base_name(program));
    reader->labels = pmx->add_labels(reader->stacks.result,
                                     &(struct pmx_labels){.size = sizeof(struct pmx_labels),
                                                          .process = base_name(program),
                                                          .command = command});
}

static bool read_line(struct reader *reader, const char *line)
{
    const char *fields = line + (*line != '\0');
    uint64_t number, format;
    if (!reader->has_version && *line && *line != '#') {
        reader->has_version = true;
        return *line == 'v' && take_hex(&fields, &number) && take_hex(&fields, &format) &&
               format == FORMAT;
    }
    /* The command line comes before the first string, and may go on over several lines. */
    if (!reader->stacks.strings.count) {
        if (starts_with(line, "X ") && !reader->labels)
            add_process(reader, fields + 1);
        if (*line == 's')
            heap_stacks_add_string(&reader->stacks, fields);
        return *line != 'S' || heap_stacks_add_suppression(&reader->stacks, fields);
    }
    if (*line && *line != '#')
        reader->last_record = *line;
    switch (*line) {
    case '+':
    case '-':
        return change_heap(reader, fields, *line == '+');
    case 'a':
        return add_kind(reader, fields);
    case 's':
        return heap_stacks_add_string(&reader->stacks, fields);
    case 'i':
        return heap_stacks_add_instruction(&reader->stacks, fields);
    case 't':
        return heap_stacks_add_trace(&reader->stacks, fields);
    case 'S':
        return heap_stacks_add_suppression(&reader->stacks, fields);
    case 'c':
        if (!take_hex(&fields, &number))
            return false;
        pass_time(reader, (double)number / 1000);
        return true;
    default:
        reader->has_end |= starts_with(line, "# ips:");
        return true;
    }
}

static int read_stream(struct reader *reader, FILE *stream, const char *path)
{
    AUTO_FREE char *line = NULL;
    size_t capacity = 0, number = 0;
    while (getline(&line, &capacity, stream) > 0) {
        line[strcspn(line, "\r\n")] = '\0';
        if (++number % LINES_PER_LOOK == 0 && pmx->cancelled())
            return pmx->fail(pmx->cancelled(), "Give it more time.", "stopped reading %s", path);
        if (!read_line(reader, line))
            return pmx->fail(PMX_BAD_INPUT, FILE_HINT,
                             "%s, line %zu: heaptrack does not write '%.60s'", path, number, line);
    }
    return PMX_OK;
}

static int read_compressed(struct reader *reader, const char *program, const char *path)
{
    AUTO_FREE char *hint = xasprintf("Install %s, which unpacks heaptrack's files.", program);
    AUTO_FREE char *tool = find_tool(&(struct tool_search){.names = KEYS(program), .hint = hint});
    int ends[2];
    if (!tool)
        return pmx->status();
    if (pipe2(ends, O_CLOEXEC))
        return fail_errno("cannot unpack %s", path);
    pmx_process *process = pmx->tool_start_to(KEYS(tool, "-dcf", "--", path), NULL, ends[1]);
    close(ends[1]);
    FILE *stream = fdopen(ends[0], "r");
    if (!stream)
        out_of_memory();
    int status = process ? read_stream(reader, stream, path) : pmx->status();
    fclose(stream);
    if (status) {
        pmx->process_abort(process);
        return status;
    }
    AUTO_TOOL_RUN struct tool_run run = {0};
    if (finish_tool(process, tool, &run))
        return pmx->status();
    return tool_succeeded(&run) ? PMX_OK
                                : fail_tool(&run, PMX_BAD_INPUT, FILE_HINT, "cannot unpack it");
}

static int read_plain(struct reader *reader, const char *path)
{
    FILE *stream = fopen(path, "re");
    if (!stream)
        return fail_errno("cannot read %s", path);
    int status = read_stream(reader, stream, path);
    fclose(stream);
    return status;
}

static bool was_killed(pmx_result *result)
{
    const pmx_value *info = pmx->result_info(result);
    return pmx_get(info, "elapsed_sec") && !pmx_get(info, "app_exit_code");
}

static void finish(struct reader *reader)
{
    pmx_value *info = pmx->result_info(reader->stacks.result);
    double suppressed = 0;
    pass_time(reader, reader->now_sec);
    for (size_t i = 0; i < reader->kind_count; i++) {
        struct kind *kind = &reader->kinds[i];
        double size = (double)kind->size, leaked = (double)kind->live * size;
        catch_up_with_peak(reader, kind);
        add_value(reader, kind, PEAK_BYTES, (double)kind->live_at_peak * size, 0);
        if (kind->live && heap_stacks_suppress(&reader->stacks, kind->trace.stack))
            suppressed += leaked;
        else
            add_value(reader, kind, LEAKED_BYTES, leaked, 0);
    }
    if (suppressed > 0)
        add_line(info, "notes", "leaked_bytes leaves out %.0f bytes that heaptrack suppresses.",
                 suppressed);
    /* As the program exits, heaptrack records the resident size, and writes out its buffer. */
    if (was_killed(reader->stacks.result) || (reader->has_end && reader->last_record != 'R'))
        add_line(info, "warnings",
                 "The program ended without exit(), so heaptrack lost its last allocations, and "
                 "leaked_bytes is what it held then.");
    else if (!reader->has_end)
        add_line(info, "warnings",
                 "heaptrack's file is cut short, so its last allocations are missing.");
    pmx_put_text(info, "analysis", "heaptrack");
    pmx_put_flag(info, "call_graph", true);
    pmx_put_flag(info, "distorts_time", true);
    for (enum metric i = 0; i < METRICS; i++)
        pmx_put_text(pmx_list(info, "exact_metrics"), NULL, metric_names[i]);
}

int import_heaptrack(const char *path, const char *head, pmx_result *result)
{
    struct reader reader = {.stacks = {.result = result}};
    for (enum metric i = 0; i < METRICS; i++)
        reader.metrics[i] = pmx->add_metric(
            result, &(struct pmx_metric){.size = sizeof(struct pmx_metric),
                                         .name = metric_names[i],
                                         .unit = i == ALLOCATIONS ? "count" : "bytes"});
    const char *program = decompressor(head);
    int status = program ? read_compressed(&reader, program, path) : read_plain(&reader, path);
    if (!status && !reader.has_version && !was_killed(result))
        status = pmx->fail(PMX_BACKEND_FAILED,
                           "Name a dynamically linked program itself: heaptrack cannot see into "
                           "one that is static or setuid, or that a wrapper script runs.",
                           "heaptrack recorded nothing");
    if (!status)
        finish(&reader);
    heap_stacks_free(&reader.stacks);
    free(reader.kinds);
    free(reader.busy);
    return status;
}

void wake_heaptrack(pid_t tool)
{
    AUTO_FREE char *path = xasprintf("/tmp/heaptrack_fifo%d", (int)tool);
    int pipe = open(path, O_WRONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
    close_once(&pipe);
}
