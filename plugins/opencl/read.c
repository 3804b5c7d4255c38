#include "plugins/opencl/read.h"

#include "plugins/opencl/names.h"
#include <profmux/sdk/intern.h>
#include <profmux/sdk/values.h>

#include <string.h>

#define MAX_TEXT 65536

struct queue {
    uint32_t record; /* the key */
    bool aligned;
    uint64_t offset; /* from its device's clock to the host's, modulo 2^64 */
    const char *device, *track;
};

struct text {
    uint32_t record; /* the key */
    const char *text;
};

struct reader {
    const union record *records;
    size_t count;
    struct activity *activity;
    struct rules *rules;
    pmx_value *info;

    uint32_t pid;
    char process[sizeof(((struct trace_header *)NULL)->process) + 1];
    struct strings strings;
    struct records queues, texts;
    size_t untimed, unreturned;
};

static const char *keep(struct reader *reader, const char *text)
{
    return strings_at(&reader->strings, strings_intern(&reader->strings, text));
}

static bool is_kind(const struct reader *reader, size_t number, enum record_kind kind)
{
    return number && number < reader->count && reader->records[number].kind == kind;
}

static const char *text_at(struct reader *reader, uint32_t number)
{
    struct text *known = records_at(&reader->texts, records_intern(&reader->texts, &number));
    if (known->text)
        return known->text;
    AUTO_BUF struct buf text = {0};
    for (size_t i = number; is_kind(reader, i, RECORD_TEXT) && text.length < MAX_TEXT; i++) {
        const struct text_record *piece = &reader->records[i].text;
        size_t length = strnlen(piece->text, sizeof piece->text);
        buf_add(&text, piece->text, length);
        if (length < sizeof piece->text)
            break;
    }
    return known->text = keep(reader, text.length ? trim(text.data) : "");
}

static struct queue *queue_at(struct reader *reader, uint32_t number)
{
    uint32_t id = records_intern(&reader->queues, &number);
    struct queue *queue = records_at(&reader->queues, id);
    if (!queue->track) {
        bool valid = is_kind(reader, number, RECORD_QUEUE);
        const char *device = text_at(reader, valid ? reader->records[number].queue.device : 0);
        queue->device = *device ? device : "device";
        AUTO_FREE char *track = xasprintf("queue %u on %s", id, queue->device);
        queue->track = keep(reader, track);
    }
    return queue;
}

static bool is_timed(const struct command_record *command)
{
    return command->timed && command->start <= command->end;
}

/* Some drivers give no time of queueing, or take it from a clock that is ahead of the device's. */
static uint64_t earliest_time(const struct command_record *command)
{
    return command->queued && command->queued < command->start ? command->queued : command->start;
}

/* A command is queued after its call began, so the largest such offset is nearest the truth. */
static void align_clocks(struct reader *reader)
{
    for (size_t i = 1; i < reader->count; i++) {
        const struct command_record *command = &reader->records[i].command;
        if (command->kind != RECORD_COMMAND || !is_timed(command))
            continue;
        struct queue *queue = queue_at(reader, command->queue);
        uint64_t offset = command->called - earliest_time(command);
        if (!queue->aligned || (int64_t)(offset - queue->offset) > 0)
            queue->offset = offset;
        queue->aligned = true;
    }
}

static struct subject subject_of(const struct reader *reader, enum category category,
                                 const char *name, const char *module, uint32_t tid)
{
    return (struct subject){category, name, module, reader->pid, tid, reader->process};
}

static void read_command(struct reader *reader, const struct command_record *command)
{
    const struct queue *queue = queue_at(reader, command->queue);
    const char *transfer = transfer_names[command->function];
    const char *name = transfer;
    if (!name)
        name = command->kernel ? text_at(reader, command->kernel) : "[native kernel]";
    struct subject subject = subject_of(reader, transfer ? CATEGORY_TRANSFER : CATEGORY_KERNEL,
                                        name, queue->device, command->tid);
    if (command->status < 0) {
        struct status_text room;
        AUTO_FREE char *what = xasprintf("%s, on the device,", name);
        rules_add_call(reader->rules,
                       &(struct api_call){.name = what,
                                          .failure = status_name(command->status, &room),
                                          .tid = command->tid,
                                          .start = command->called});
    }
    if (!is_timed(command)) {
        reader->untimed++;
        return;
    }
    struct span span = {.start = command->start + queue->offset,
                        .end = command->end + queue->offset,
                        .track = queue->track,
                        .group_size = command->group_size};
    if (transfer)
        span.bytes = command->amount;
    else
        span.work_items = command->amount;
    activity_add_span(reader->activity, &subject, &span);
}

static void check_call(struct reader *reader, const struct call_record *call, const char *result)
{
    struct api_call entry = {.name = function_names[call->function],
                             .failure = call->status ? result : NULL,
                             .tid = call->tid,
                             .count = call->count,
                             .start = call->start,
                             .end = call->end,
                             .object = call->object,
                             .made = call->made,
                             .bytes = call->bytes,
                             .blocking = call->flags & CALL_BLOCKING,
                             .polls = call->flags & CALL_POLL,
                             .out_of_order = call->flags & CALL_OUT_OF_ORDER};
    if (call->kind == RECORD_OBJECT && call->function == FN_clEnqueueSVMFree) {
        entry.name = function_names[FN_clSVMFree];
        entry.object = entry.made;
        entry.made = 0;
    }
    rules_add_call(reader->rules, &entry);
}

static void read_call(struct reader *reader, const struct call_record *call)
{
    struct status_text room;
    const char *name = function_names[call->function];
    struct subject subject = subject_of(reader, CATEGORY_API, name, "OpenCL", call->tid);
    struct span span = {.start = call->start, .result = "[did not return]"};
    if (call->end) {
        span = (struct span){.start = call->start,
                             .end = call->end,
                             .result = status_name(call->status, &room),
                             .failed = call->status != 0,
                             .calls = call->count,
                             .inside = call->inside};
        check_call(reader, call, span.result);
    } else if (reader->unreturned++ < 3) {
        add_line(reader->info, "notes", "%s ended while a thread was in %s", reader->process, name);
    }
    if (call->kind == RECORD_CALL)
        activity_add_span(reader->activity, &subject, &span);
}

static void report_untraced(struct reader *reader, uint32_t function)
{
    if (!function)
        return;
    const char *name = text_at(reader, function);
    add_line(reader->info, "warnings",
             "%s looked up extension functions such as %.80s, which are not traced: any commands "
             "that it gave through them are missing",
             reader->process, name);
    rules_unseen_commands(reader->rules);
}

/* Gives the reason why the trace stops before the process's clean-up, or NULL. */
static const char *report_gaps(const struct reader *reader, const struct trace_header *header)
{
    unsigned long long dropped = header->dropped;
    if (reader->untimed)
        add_line(reader->info, "warnings",
                 "%s: %zu commands have no device time and are left out: they failed, the "
                 "program ended without waiting for them, or the driver gave no valid time",
                 reader->process, reader->untimed);
    if (header->error) {
        add_line(reader->info, "warnings",
                 "%s: the trace lacks the last %llu calls, as its file could not grow (%s); set "
                 "TMPDIR to a folder with room",
                 reader->process, dropped, strerror(header->error));
        return "the trace is cut short";
    }
    if (dropped) {
        add_line(reader->info, "warnings",
                 "%s: the trace lacks the last %llu calls and their commands; raise the option "
                 "max_calls, or leave out frequent calls with api_filter",
                 reader->process, dropped);
        return "the trace stops at max_calls";
    }
    return header->exited ? NULL : "a process did not reach exit()";
}

void read_records(const union record *records, size_t count, struct activity *activity,
                  struct rules *rules, pmx_result *result)
{
    pmx_value *info = pmx->result_info(result);
    if (!count || memcmp(records->header.magic, TRACE_MAGIC, sizeof records->header.magic)) {
        add_line(info, "warnings",
                 "a process left no readable trace; check that TMPDIR has room, and `ulimit -f`");
        return;
    }
    struct reader reader = {.records = records,
                            .count = count,
                            .activity = activity,
                            .rules = rules,
                            .info = info,
                            .pid = records->header.pid,
                            .queues = RECORDS(struct queue, sizeof(uint32_t)),
                            .texts = RECORDS(struct text, sizeof(uint32_t))};
    memcpy(reader.process, records->header.process, sizeof records->header.process);
    align_clocks(&reader);
    for (size_t i = 1; i < count; i++) {
        /* A copy, as a child that outlives the program may still be writing. */
        union record record = records[i];
        if (record.kind == RECORD_COMMAND && record.command.function < FUNCTION_COUNT)
            read_command(&reader, &record.command);
        else if ((record.kind == RECORD_CALL || record.kind == RECORD_OBJECT) &&
                 record.call.function < FUNCTION_COUNT)
            read_call(&reader, &record.call);
        if (i % 65536 == 0)
            pmx->progress((double)i / (double)count, "reading the trace");
    }
    report_untraced(&reader, records->header.untraced);
    rules_end_process(rules, report_gaps(&reader, &records->header));
    strings_free(&reader.strings);
    records_free(&reader.queues);
    records_free(&reader.texts);
}
