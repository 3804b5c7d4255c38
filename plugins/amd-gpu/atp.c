/* The .atp traces of sprofile and rcprof. One section lists each thread's calls with their
 * arguments, and a later one the same calls with their times. */
#include "plugins/amd-gpu/atp_call.h"
#include "plugins/amd-gpu/counters.h"
#include "plugins/amd-gpu/session.h"

#include <string.h>

#define MAX_MARKER_DEPTH 1000

/* The fields of a timestamp entry. */
enum {
    NAME = 1,
    START,
    END,
    COPY_START,
    COPY_END,
    COMMAND = 5,
    DEVICE_START = 8,
    DEVICE_END,
    QUEUE,
    DEVICE = 14
};

struct block {
    uint32_t tid;     /* the key */
    size_t next, end; /* its entries that have no times yet */
};

struct marker {
    const char *name;
    uint64_t start;
};

struct atp {
    struct session *session;
    struct text_file text;
    struct strings strings;
    struct atp_call *entries;
    size_t count, capacity, timed, untimed_commands;
    struct records blocks;
    struct marker markers[MAX_MARKER_DEPTH];
    size_t depth;
    uint32_t tid;
};

static const char *keep(struct atp *atp, const char *text)
{
    return text ? strings_at(&atp->strings, strings_intern(&atp->strings, text)) : NULL;
}

static char *next_line(struct atp *atp)
{
    char *line;
    while ((line = text_next(&atp->text)) && !*(line = trim(line)))
        ;
    if (atp->text.line % 65536 == 0)
        pmx->progress(-1, "reading the trace");
    return line;
}

static bool is_title(const char *line)
{
    return starts_with(line, "=====");
}

static uint64_t number_in(struct atp *atp, const char *text, const char *what)
{
    uint64_t number = 0;
    if (!parse_unsigned(text, &number))
        text_fail(&atp->text, IMPORT_ORIGINAL, "'%.40s' should be %s", text, what);
    return number;
}

static uint64_t time_in(struct atp *atp, const struct words *fields, size_t place)
{
    return number_in(atp, place < fields->count ? fields->items[place] : "",
                     "a time in nanoseconds");
}

/* ---- Calls ---- */

static struct block *current_block(struct atp *atp)
{
    return records_at(&atp->blocks, records_intern(&atp->blocks, &atp->tid));
}

static bool is_whole(const struct buf *entry)
{
    return entry->length >= 2 && same(entry->data + entry->length - 2, " )");
}

static void read_call(struct atp *atp, char *line)
{
    /* An argument, such as build options, can hold line breaks. */
    AUTO_BUF struct buf whole = {0};
    buf_puts(&whole, line);
    while (!is_whole(&whole) && whole.length < MAX_LINE_BYTES && (line = next_line(atp)) &&
           !is_title(line))
        buf_join(&whole, " ", line);
    struct atp_call entry;
    if (!is_whole(&whole) || !parse_atp_call(whole.data, &entry)) {
        if (line)
            text_fail(&atp->text, IMPORT_ORIGINAL, "this is no `RESULT = name ( arguments )`");
        else
            text_fail_cut_short(&atp->text, "it ends inside a call");
        return;
    }
    entry.call.name = keep(atp, entry.call.name);
    entry.call.failure = keep(atp, entry.call.failure);
    entry.result = keep(atp, entry.result);
    entry.many_made = keep(atp, entry.many_made);
    struct block *block = current_block(atp);
    if (block->next == block->end)
        block->next = atp->count;
    GROW(atp->entries, atp->capacity, atp->count + 1);
    atp->entries[atp->count++] = entry;
    block->end = atp->count;
}

static void check_call(struct atp *atp, struct atp_call *entry)
{
    rules_add_call(atp->session->rules, &entry->call);
    for (const char *at = entry->call.failure ? NULL : entry->many_made; at; at = strchr(at, ',')) {
        at += *at == ',';
        entry->call.made = parse_handle(at);
        rules_add_call(atp->session->rules, &entry->call);
    }
}

/* ---- Times ---- */

static void add_device_span(struct atp *atp, struct subject *subject, struct span *span)
{
    subject->tid = atp->tid;
    if (span->start && span->end >= span->start)
        activity_add_span(atp->session->activity, subject, span);
    else
        atp->untimed_commands++;
}

/* After the device come a kernel's handle, name and two sizes, or a transfer's bytes, or nothing.
 */
static void read_command(struct atp *atp, const struct words *fields)
{
    char **items = fields->items;
    size_t end = fields->count;
    struct subject subject = {.category = CATEGORY_TRANSFER, .name = items[COMMAND]};
    struct span span = {.start = time_in(atp, fields, DEVICE_START),
                        .end = time_in(atp, fields, DEVICE_END)};
    if (end >= DEVICE + 5 && *items[end - 1] == '{') {
        subject = (struct subject){.category = CATEGORY_KERNEL, .name = tidy_name(items[end - 3])};
        span.work_items = size_product(items[end - 2]);
        span.group_size = size_product(items[end - 1]);
        end -= 4;
    } else if (strstr(subject.name, "KERNEL") || strstr(subject.name, "TASK")) {
        subject.category = CATEGORY_KERNEL;
        end -= end >= DEVICE + 2 && starts_with(items[end - 1], "0x"); /* a native one's address */
    } else if (strstr(subject.name, "MARKER") || strstr(subject.name, "BARRIER")) {
        return;
    } else if (end >= DEVICE + 2 && parse_unsigned(items[end - 1], &span.bytes)) {
        end--;
    } else {
        span.bytes = 0;
    }
    AUTO_BUF struct buf device = {0};
    for (size_t i = DEVICE; i < end; i++)
        buf_join(&device, " ", tidy_name(items[i]));
    AUTO_FREE char *track = xasprintf("queue %s on %s", items[QUEUE], buf_text(&device));
    subject.module = buf_text(&device);
    span.track = track;
    add_device_span(atp, &subject, &span);
}

static void read_times(struct atp *atp, char *line)
{
    AUTO_WORDS struct words fields = {0};
    words_split(&fields, line, " \t");
    struct span span = {.start = time_in(atp, &fields, START), .end = time_in(atp, &fields, END)};
    struct block *block = current_block(atp);
    if (atp->text.status)
        return;
    if (block->next == block->end ||
        !same(atp->entries[block->next].call.name, fields.items[NAME])) {
        text_fail(&atp->text, IMPORT_ORIGINAL,
                  "%.60s is not the next call of thread %u in the API trace", fields.items[NAME],
                  atp->tid);
        return;
    }
    struct atp_call *entry = &atp->entries[block->next++];
    atp->timed++;
    entry->call.tid = atp->tid;
    entry->call.start = span.start;
    entry->call.end = span.end;
    check_call(atp, entry);

    bool hsa = starts_with(entry->call.name, "hsa");
    struct subject subject = {CATEGORY_API, entry->call.name, hsa ? "HSA" : "OpenCL",
                              .tid = atp->tid};
    span.result = entry->result;
    span.failed = entry->call.failure != NULL;
    span.calls = entry->call.count;
    activity_add_span(atp->session->activity, &subject, &span);
    if (!hsa && fields.count > DEVICE)
        read_command(atp, &fields);
    else if (hsa && fields.count > COPY_END)
        add_device_span(atp, &(struct subject){CATEGORY_TRANSFER, "[async copy]", .module = "GPU"},
                        &(struct span){time_in(atp, &fields, COPY_START),
                                       time_in(atp, &fields, COPY_END), .track = "copies"});
}

/* symbol, handle, start, end, agent, its handle, queue, ... */
static void read_hsa_kernel(struct atp *atp, char *line)
{
    AUTO_WORDS struct words fields = {0};
    words_split(&fields, line, " \t");
    /* Packets that dispatch no kernel, such as barriers, start with their agent and have no times.
     */
    if (!strstr(line, "KERNEL_DISPATCH") && strstr(line, "HSA_PACKET_TYPE_"))
        return;
    struct span span = {.start = time_in(atp, &fields, 2), .end = time_in(atp, &fields, 3)};
    if (atp->text.status)
        return;
    const char *agent = fields.count > 4 ? fields.items[4] : "GPU";
    AUTO_FREE char *track =
        xasprintf("queue %s on %s", fields.count > 6 ? fields.items[6] : "0", agent);
    span.track = track;
    add_device_span(atp,
                    &(struct subject){CATEGORY_KERNEL, tidy_name(fields.items[0]), .module = agent},
                    &span);
}

/* `clBeginPerfMarker name time group`, and for the innermost one `clEndPerfMarker time`, or
 * `clEndPerfMarkerEx time name group`, which renames it. */
static void read_marker(struct atp *atp, char *line)
{
    AUTO_WORDS struct words fields = {0};
    words_split(&fields, line, " \t");
    if (starts_with(line, "clBeginPerfMarker")) {
        uint64_t start = time_in(atp, &fields, 2);
        if (atp->depth == MAX_MARKER_DEPTH)
            text_fail(&atp->text, IMPORT_ORIGINAL, "markers nest more than %d deep",
                      MAX_MARKER_DEPTH);
        if (!atp->text.status)
            atp->markers[atp->depth++] =
                (struct marker){keep(atp, tidy_name(fields.items[1])), start};
    } else if (atp->depth) {
        const struct marker *marker = &atp->markers[--atp->depth];
        const char *name = fields.count > 2 ? tidy_name(fields.items[2]) : marker->name;
        struct subject subject = {CATEGORY_MARKER, name, .tid = atp->tid};
        struct span span = {.start = marker->start, .end = time_in(atp, &fields, 1)};
        activity_add_span(atp->session->activity, &subject, &span);
    }
}

/* ---- Sections ---- */

/* A count, and that many entries. */
static void read_entries(struct atp *atp, void (*read_entry)(struct atp *, char *))
{
    char *line = next_line(atp);
    uint64_t count = line ? number_in(atp, line, "a count of entries") : 1;
    for (; count && (line = next_line(atp)) && !is_title(line); count--)
        read_entry(atp, line);
    if (count)
        text_fail_cut_short(&atp->text, "a thread has fewer entries than its count says");
}

/* This section has no threads, and without kernels not even a count. Each kernel that started
 * after the call cap is an empty line. */
static char *read_hsa_kernels(struct atp *atp)
{
    char *line = next_line(atp);
    if (!line || is_title(line))
        return line;
    uint64_t count = number_in(atp, line, "a count of kernels");
    size_t first = atp->text.line;
    atp->tid = 0;
    while ((line = next_line(atp)) && !is_title(line))
        read_hsa_kernel(atp, line);
    if (atp->text.line - first - (line != NULL) < count)
        text_fail_cut_short(&atp->text, "it has fewer kernels than its count says");
    return line;
}

/* Gives the title of the next section, or NULL. */
static char *read_section(struct atp *atp, const char *title)
{
    void (*read_entry)(struct atp *, char *) = NULL;
    if (strstr(title, "Kernel Timestamp"))
        return read_hsa_kernels(atp);
    if (strstr(title, "Timestamp")) {
        read_entry = read_times;
    } else if (strcasestr(title, "Perfmarker")) {
        read_entry = read_marker;
    } else if (strstr(title, "Trace Output") && !strstr(title, "Stack")) {
        read_entry = read_call;
    }
    char *line;
    while ((line = next_line(atp)) && !is_title(line)) {
        if (!read_entry)
            continue;
        atp->tid = (uint32_t)number_in(atp, line, "a thread's id");
        atp->depth = 0;
        read_entries(atp, read_entry);
    }
    return line;
}

static void finish(struct atp *atp)
{
    struct session *session = atp->session;
    const char *unfinished = session->unfinished;
    if (atp->timed < atp->count)
        text_fail_cut_short(&atp->text, "some calls have no timestamps");
    if ((double)atp->count >= session->max_calls) {
        unfinished = "the trace stops at max_calls";
        add_line(session->info, "warnings",
                 "the trace has reached the cap of %.0f calls, so later ones may be missing; raise "
                 "the option max_calls",
                 session->max_calls);
    }
    if (atp->untimed_commands)
        add_line(session->info, "warnings", "%zu commands have no device time and are left out",
                 atp->untimed_commands);
    warn_if_unended(&atp->text, session->result);
    rules_end_process(session->rules, unfinished);
}

int read_atp(struct session *session, const char *path)
{
    struct atp atp = {.session = session, .blocks = RECORDS(struct block, sizeof(uint32_t))};
    text_open(&atp.text, path);
    char *line;
    while ((line = next_line(&atp)) && !is_title(line))
        session_add_fact(session, line);
    if (!line)
        text_fail_cut_short(&atp.text, "it has no section after its head");
    while (line)
        line = read_section(&atp, line);
    finish(&atp);
    int status = atp.text.status;
    text_close(&atp.text);
    strings_free(&atp.strings);
    records_free(&atp.blocks);
    free(atp.entries);
    return status;
}
