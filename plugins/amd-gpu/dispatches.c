/* Tables with a row for each dispatch, transfer or call: the counter files of sprofile, rcprof and
 * rocprof, and the traces of rocprofv3 and rocpd. They differ in their columns' names, and in
 * little else. */
#include "plugins/amd-gpu/counters.h"
#include "plugins/amd-gpu/session.h"

#include <ctype.h>
#include <fnmatch.h>
#include <math.h>
#include <string.h>

#define KERNEL_CAP 100000 /* at which rcprof stops by default */
#define MAX_NAME 128
#define MAX_TEXT_COLUMN_NOTES 10

enum role {
    METHOD,
    KERNEL,
    FUNCTION,
    DIRECTION,
    DOMAIN_NAME,
    MILLISECONDS,
    START,
    END,
    PID,
    TID,
    AGENT,
    QUEUE,
    DISPATCH,
    BYTES,
    COUNTER_NAME,
    COUNTER_VALUE,
    /* A table may have several of these. */
    GRID,
    GROUP,
    PROPERTY,
    IGNORED,
    COUNTER
};

static const char *const patterns[COUNTER] = {
    [METHOD] = "Method",
    [KERNEL] = "Kernel?(_)Name",
    [FUNCTION] = "Function",
    [DIRECTION] = "Direction",
    [DOMAIN_NAME] = "Domain",
    [MILLISECONDS] = "?(Kernel)Time",
    [START] = "@(BeginNs|Start_Timestamp)",
    [END] = "@(EndNs|End_Timestamp)",
    [PID] = "@(pid|Process_Id)",
    [TID] = "@(tid|Thread?(_)Id)",
    [AGENT] = "@(Agent_Id|gpu?id)",
    [QUEUE] = "queue?id",
    [DISPATCH] = "Dispatch_Id",
    [BYTES] = "@(MemTransferSize|Bytes)",
    [COUNTER_NAME] = "Counter_Name",
    [COUNTER_VALUE] = "Counter_Value",
    [GRID] = "@(GlobalWorkSize|grd|Grid_Size?(_?))",
    [GROUP] = "@(WorkGroupSize|GroupWorkSize|wgr|Workgroup_Size?(_?))",
    [PROPERTY] = ("@(*[vs]gpr?(s|_Count)|LocalMem*|lds|LDS_@(Block|Per)_*|scr|Scratch@(Regs|_*)|"
                  "FCStacks|wave_size|*_Segment_Size)"),
    [IGNORED] = ("@(|*[-_]Id|Guid|?(Call|queue?)Index|ExecutionOrder|Kind|sig|obj|fbar|"
                 "@(Dispatch|Complete|Duration)Ns|Duration|Timestamp)"),
};

struct column {
    enum role role;
    struct pmx_metric metric;
};

struct table {
    struct session *session;
    struct csv_file csv;
    struct words header;
    struct column *columns;
    int place[GRID];           /* of each single role, or -1 */
    struct records dispatches; /* that were seen, where each has a row for every counter */
    struct records kinds;      /* the metrics of those counters */
};

struct kind {
    uint32_t name; /* the key */
    struct pmx_metric metric;
};

static void close_table(struct table *table)
{
    csv_close(&table->csv);
    words_free(&table->header);
    free(table->columns);
    records_free(&table->dispatches);
    records_free(&table->kinds);
}

static enum role role_of(const char *name)
{
    enum role role = METHOD;
    while (role < COUNTER && fnmatch(patterns[role], name, FNM_EXTMATCH | FNM_CASEFOLD))
        role++;
    return role;
}

/* Where the tables of several passes were joined, each pass repeats what describes the dispatch,
 * under a name like Wave_Size_1. */
static bool is_joined_copy(const char *name)
{
    const char *suffix = strrchr(name, '_');
    uint64_t pass;
    if (!suffix || !parse_unsigned(suffix + 1, &pass))
        return false;
    AUTO_FREE char *original = xstrndup(name, (size_t)(suffix - name));
    return role_of(original) != COUNTER;
}

static void read_header(struct table *table)
{
    csv_copy_row(&table->csv, &table->header);
    table->columns = xcalloc(table->header.count + 1, sizeof *table->columns);
    memset(table->place, -1, sizeof table->place);
    for (size_t i = 0; i < table->header.count; i++) {
        const char *name = table->header.items[i];
        if (strlen(name) > MAX_NAME) {
            text_fail(&table->csv.text, IMPORT_ORIGINAL, "a column's name has more than %d bytes",
                      MAX_NAME);
            return;
        }
        enum role role = is_joined_copy(name) ? IGNORED : role_of(name);
        table->columns[i].role = role;
        if (role < GRID && table->place[role] < 0)
            table->place[role] = (int)i;
        if (role == PROPERTY || role == COUNTER)
            table->columns[i].metric =
                role == PROPERTY ? property_metric(name) : counter_metric(name);
    }
}

static const char *cell(const struct table *table, enum role role)
{
    return csv_cell(&table->csv, table->place[role]);
}

/* Timestamps pass 2^53, so they are no doubles; one that a spreadsheet rounded is refused. */
static uint64_t whole_number(struct table *table, int column)
{
    const char *text = csv_cell(&table->csv, column);
    uint64_t exact;
    double number;
    if (parse_unsigned(text, &exact))
        return exact;
    if (csv_number(&table->csv, column, &number) || isnan(number))
        return 0;
    bool is_time = column == table->place[START] || column == table->place[END];
    if (number >= 0 && number < 0x1p53 && number == floor(number) &&
        !(is_time && strpbrk(text, "eE")))
        return (uint64_t)number;
    text_fail(&table->csv.text, IMPORT_ORIGINAL,
              "%.40s is '%.40s', which is no exact whole number; a spreadsheet may have rounded it",
              table->header.items[column], text);
    return 0;
}

static uint64_t size_of(struct table *table, enum role role)
{
    uint64_t product = 0;
    for (size_t i = 0, found = 0; i < table->header.count; i++) {
        if (table->columns[i].role != role)
            continue;
        const char *text = csv_cell(&table->csv, (long)i);
        uint64_t size = *text == '{' ? size_product(text) : whole_number(table, (int)i);
        product = found++ ? product * size : size;
    }
    return product;
}

/* Cuts `KERNEL__k1_Tahiti1`, or under HSA `KERNEL_gfx900`, down to the kernel. Gives the device. */
static const char *split_method(struct session *session, char *method)
{
    char *mark = NULL;
    for (char *at = method; (at = strstr(at, "__k")); at++)
        if (isdigit((unsigned char)at[3]) && at[3 + strspn(at + 3, "0123456789")] == '_')
            mark = at;
    if (mark) {
        char *device = strchr(mark + 3, '_') + 1, *last = device + strlen(device) - 1;
        if (isdigit((unsigned char)*last) && !strings_find(&session->devices, device))
            *last = '\0';
        *mark = '\0';
        return device;
    }
    mark = strrchr(method, '_');
    if (!mark || !(starts_with(mark, "_gfx") || strings_find(&session->devices, mark + 1)))
        return "GPU";
    *mark = '\0';
    return mark + 1;
}

static enum role naming_role(const struct table *table)
{
    enum role role = METHOD;
    while (role < DIRECTION && table->place[role] < 0)
        role++;
    return role;
}

/* `name` gets the text that the subject points into. */
static struct subject subject_of(struct table *table, char **name)
{
    enum role role = naming_role(table);
    struct subject subject = {.name = *name = tidy_name(xstrdup(cell(table, role))),
                              .module = "GPU",
                              .tid = (uint32_t)whole_number(table, table->place[TID])};
    if (table->place[PID] >= 0)
        table->session->pid = (uint32_t)whole_number(table, table->place[PID]);
    subject.pid = table->session->pid;
    if (role == DIRECTION || (role == METHOD && *cell(table, BYTES))) {
        subject.category = CATEGORY_TRANSFER;
    } else if (role == METHOD) {
        subject.module = split_method(table->session, *name);
    } else if (role == FUNCTION) {
        const char *domain = cell(table, DOMAIN_NAME);
        subject.category = starts_with(domain, "MARKER") ? CATEGORY_MARKER : CATEGORY_API;
        subject.module = starts_with(domain, "HIP") ? "HIP" : domain;
        if (starts_with(domain, "HSA"))
            subject.module = "HSA";
    }
    return subject;
}

/* A counter that several passes read is taken from the first. */
static uint32_t counter_id(struct table *table, const char *name)
{
    struct session *session = table->session;
    uint32_t id = strings_intern(&session->names, name);
    if (id > MAX_COUNTERS || strlen(name) > MAX_NAME) {
        text_fail(&table->csv.text, "Collect fewer counters.",
                  "more than %d counters, or a name of more than %d bytes", MAX_COUNTERS, MAX_NAME);
        return 0;
    }
    if (!session->pass_of_name[id])
        session->pass_of_name[id] = session->pass;
    return session->pass_of_name[id] == session->pass ? id : 0;
}

static void add_named_counter(struct table *table, uint32_t row)
{
    uint32_t id = counter_id(table, cell(table, COUNTER_NAME));
    double value;
    if (!id || csv_number(&table->csv, table->place[COUNTER_VALUE], &value))
        return;
    struct kind *kind = records_at(&table->kinds, records_intern(&table->kinds, &id));
    if (!kind->metric.name)
        kind->metric = counter_metric(strings_at(&table->session->names, id));
    activity_add_counter(table->session->activity, row, &kind->metric, value);
}

static void add_columns(struct table *table, uint32_t row, enum role role)
{
    for (size_t i = 0; i < table->header.count; i++) {
        struct column *column = &table->columns[i];
        double value;
        if (column->role != role)
            continue;
        const char *text = csv_cell(&table->csv, (long)i);
        if (role == COUNTER && isalpha((unsigned char)*text) && !is_missing_cell(text)) {
            if (table->session->text_columns++ < MAX_TEXT_COLUMN_NOTES)
                add_line(table->session->info, "notes",
                         "the column %s holds text, and is no metric", column->metric.name);
            column->role = IGNORED;
        } else if (!csv_number(&table->csv, (long)i, &value) &&
                   counter_id(table, column->metric.name)) {
            activity_add_counter(table->session->activity, row, &column->metric, value);
        }
    }
}

static void add_size(struct table *table, uint32_t row, const char *name, uint64_t size)
{
    struct pmx_metric metric = {
        .size = sizeof metric, .aggregate = PMX_MEAN, .name = name, .unit = "count"};
    if (size)
        activity_add_counter(table->session->activity, row, &metric, (double)size);
}

static void add_time(struct table *table, const struct subject *subject, struct span *span)
{
    double milliseconds;
    span->start = whole_number(table, table->place[START]);
    span->end = whole_number(table, table->place[END]);
    span->bytes = whole_number(table, table->place[BYTES]);
    if (span->end && span->end < span->start)
        text_fail(&table->csv.text, IMPORT_ORIGINAL, "the row ends before it starts");
    if (!span->start || !span->end) {
        if (table->place[START] >= 0)
            add_line(table->session->info, "warnings",
                     "some rows lack a timestamp, and add no time");
        csv_number(&table->csv, table->place[MILLISECONDS], &milliseconds);
        struct tally tally = tally_of(1, milliseconds / 1e3);
        tally.bytes = span->bytes ? (double)span->bytes : NAN;
        activity_add_tally(table->session->activity, subject, tally);
        return;
    }
    const char *agent = cell(table, AGENT);
    AUTO_FREE char *queue = xasprintf("queue %s on agent %s", cell(table, QUEUE),
                                      agent + (starts_with(agent, "Agent ") ? 6 : 0));
    span->track = subject->category == CATEGORY_KERNEL ? queue : NULL;
    if (subject->category == CATEGORY_TRANSFER)
        span->track = subject->name;
    activity_add_span(table->session->activity, subject, span);
}

static bool is_new_dispatch(struct table *table, uint32_t pid)
{
    if (table->place[COUNTER_NAME] < 0 || table->place[DISPATCH] < 0)
        return true;
    uint64_t key[] = {pid, whole_number(table, table->place[DISPATCH])};
    uint32_t known = table->dispatches.count;
    return records_intern(&table->dispatches, key) > known;
}

static void read_row(struct table *table)
{
    if (session_skips_row(table->session, cell(table, naming_role(table))))
        return;
    AUTO_FREE char *name = NULL;
    struct subject subject = subject_of(table, &name);
    uint32_t row = activity_row(table->session->activity, &subject);
    if (table->place[COUNTER_NAME] >= 0)
        add_named_counter(table, row);
    if (!is_new_dispatch(table, subject.pid))
        return;
    struct span span = {.work_items = size_of(table, GRID), .group_size = size_of(table, GROUP)};
    if (!table->session->counted[subject.category])
        add_time(table, &subject, &span);
    add_columns(table, row, COUNTER);
    add_columns(table, row, PROPERTY);
    add_size(table, row, "work_items", span.work_items);
    add_size(table, row, "group_size", span.group_size);
}

int read_dispatches(struct session *session, const char *path)
{
    __attribute__((cleanup(close_table))) struct table table = {
        .session = session,
        .dispatches = RECORDS(uint64_t[2], sizeof(uint64_t[2])),
        .kinds = RECORDS(struct kind, sizeof(uint32_t))};
    if (session_open_table(session, &table.csv, path))
        return table.csv.text.status;
    read_header(&table);
    /* rocprofv3's device traces name their process only at the start of the file's name. */
    char *end;
    unsigned long pid = strtoul(base_name(path), &end, 10);
    if (pid && *end == '_')
        session->pid = (uint32_t)pid;
    size_t rows = 0;
    for (; csv_next(&table.csv) && !csv_check_width(&table.csv, table.header.count); rows++) {
        read_row(&table);
        if (table.csv.text.line % 65536 == 0)
            pmx->progress(-1, "reading dispatches");
    }
    if (table.place[METHOD] >= 0 && rows == KERNEL_CAP)
        add_line(session->info, "warnings",
                 "the table has reached the tool's cap of %d dispatches, so later ones may be "
                 "missing; choose fewer with the option kernels",
                 KERNEL_CAP);
    warn_if_unended(&table.csv.text, session->result);
    return table.csv.text.status;
}
