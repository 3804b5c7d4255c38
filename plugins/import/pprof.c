/* Reads pprof's profile.proto. Its parts come in any order, so it takes a pass for each kind. */
#include "plugins/common/exchange/comments.h"
#include "plugins/common/exchange/protobuf.h"
#include "plugins/import/input.h"
#include <profmux/sdk/intern.h>
#include <profmux/sdk/rollup.h>
#include <profmux/sdk/values.h>

#include <string.h>

#define MAX_SAMPLE_TYPES 256
/* A few bytes can refer to a long name or to many inlined frames. So that time and memory stay
 * linear in the file's size, each use is charged: a byte of text costs 1. */
#define BUDGET_PER_BYTE 256
#define BUDGET_BASE (16 << 20)
#define FRAME_COST 32
#define FIELDS_PER_LOOK 4096            /* for a cancellation */
#define LOWEST_MOVED_ADDRESS 0x20000000 /* a program that is not movable is loaded below it */
#define DAMAGE_HINT "Write or copy it again; `go tool pprof -raw` shows whether it is whole."

/* A mapping, a function or a location. */
struct entry {
    uint64_t id;
    uint64_t name, file; /* string numbers */
    uint64_t build_id;   /* of a mapping, likewise */
    uint64_t shift;      /* from a mapping's addresses to those of its file */
    size_t first, count; /* a location's frames, innermost first */
};

struct sample_type {
    uint64_t name, unit;
    uint32_t metric; /* 0 for the one that holds sample counts */
    double per_unit;
};

struct decoder {
    pmx_result *result;
    struct pb_span profile;
    const char *problem; /* the first that was found */
    uint64_t budget;
    size_t value_count;
    struct strings strings; /* string n has the id n + 1 */
    struct records mappings, functions, locations;
    uint32_t *frames;
    size_t frame_count, frame_capacity;
    uint64_t *path; /* of the sample being read */
    size_t path_capacity;
    int64_t values[MAX_SAMPLE_TYPES]; /* likewise */
    struct sample_type types[MAX_SAMPLE_TYPES];
    size_t type_count, main_type, count_type; /* the last is type_count if there is none */
    uint32_t unlisted;                        /* the frame of that name */
    bool negative, unresolved, too_large;
};

int32_t recognise_pprof(const struct buf *start)
{
    struct pb_span span = {buf_text(start), buf_text(start) + start->length};
    size_t fields = 0;
    for (struct pb_field field; pb_next(&span, &field) && field.id <= PROFILE_LAST_FIELD;) {
        uint64_t type[PB_SMALL_FIELDS];
        if (field.id <= PROFILE_STRING && field.is_number)
            return 0;
        if (field.id == PROFILE_SAMPLE_TYPE)
            return pb_numbers(field.bytes, type) && type[TYPE_NAME] ? 80 : 0;
        fields++;
    }
    /* The sample types may come late. Text can pass for fields, but lacks the tag of an id. */
    return fields >= 64 && memchr(start->data, ENTRY_ID << 3, start->length) ? 40 : 0;
}

static bool check(struct decoder *decoder, bool good, const char *problem)
{
    if (!good && !decoder->problem)
        decoder->problem = problem;
    return good;
}

static void check_whole(struct decoder *decoder, bool whole)
{
    check(decoder, whole, "it is cut short or damaged");
}

static bool check_limit(struct decoder *decoder, bool within, const char *problem)
{
    decoder->too_large = decoder->too_large || (!within && !decoder->problem);
    return check(decoder, within, problem);
}

static bool check_count(struct decoder *decoder, size_t count)
{
    return check_limit(decoder, count <= MAX_ITEMS,
                       "it has over 20 million values, frames or strings");
}

static void charge(struct decoder *decoder, uint64_t cost)
{
    if (check_limit(decoder, cost <= decoder->budget, "its stacks and names unfold past the limit"))
        decoder->budget -= cost;
}

static const char *text_of(struct decoder *decoder, uint64_t number)
{
    if (!check(decoder, number < decoder->strings.count, "it refers to a string that it lacks"))
        return "";
    const char *text = strings_at(&decoder->strings, (uint32_t)number + 1);
    charge(decoder, strlen(text));
    return text;
}

static struct entry find_entry(struct decoder *decoder, struct records *entries, uint64_t id)
{
    uint32_t found = records_find(entries, &id);
    check(decoder, found, "it refers to a location or a function that it lacks");
    return found ? *(struct entry *)records_at(entries, found) : (struct entry){0};
}

static void add_entry(struct decoder *decoder, struct records *entries, struct entry entry)
{
    check(decoder, !records_find(entries, &entry.id), "two of its entries have one id");
    *(struct entry *)records_at(entries, records_intern(entries, &entry.id)) = entry;
    check_count(decoder, entries->count);
}

static void each_field(struct decoder *decoder, uint64_t id,
                       void (*read)(struct decoder *, struct pb_span))
{
    struct pb_span span = decoder->profile;
    size_t count = 0;
    for (struct pb_field field; !decoder->problem && pb_next(&span, &field);) {
        if (field.id == id)
            read(decoder, field.bytes);
        if (++count % FIELDS_PER_LOOK == 0)
            check(decoder, !pmx->cancelled(), "it was not read to its end");
    }
    check_whole(decoder, pb_done(span));
}

static void read_string(struct decoder *decoder, struct pb_span bytes)
{
    AUTO_FREE char *text = xstrndup(bytes.at, (size_t)(bytes.end - bytes.at));
    strings_append(&decoder->strings, text);
    check_count(decoder, decoder->strings.count);
}

static void read_type(struct decoder *decoder, struct pb_span message)
{
    uint64_t fields[PB_SMALL_FIELDS];
    check_whole(decoder, pb_numbers(message, fields));
    if (check(decoder, decoder->type_count < MAX_SAMPLE_TYPES, "it has over 256 sample types"))
        decoder->types[decoder->type_count++] =
            (struct sample_type){.name = fields[TYPE_NAME], .unit = fields[TYPE_UNIT]};
}

static void read_mapping(struct decoder *decoder, struct pb_span message)
{
    uint64_t fields[PB_SMALL_FIELDS];
    check_whole(decoder, pb_numbers(message, fields));
    /* The usual linkers give a movable file's code the address of its place in the file. */
    uint64_t loaded_at = fields[MAPPING_START] - fields[MAPPING_OFFSET];
    uint64_t shift = loaded_at < LOWEST_MOVED_ADDRESS ? 0 : loaded_at;
    add_entry(decoder, &decoder->mappings,
              (struct entry){fields[ENTRY_ID], .file = fields[MAPPING_FILE],
                             .build_id = fields[MAPPING_BUILD_ID], .shift = shift});
}

static void read_function(struct decoder *decoder, struct pb_span message)
{
    uint64_t fields[PB_SMALL_FIELDS];
    check_whole(decoder, pb_numbers(message, fields));
    uint64_t name = fields[fields[FUNCTION_NAME] ? FUNCTION_NAME : FUNCTION_SYSTEM_NAME];
    add_entry(decoder, &decoder->functions,
              (struct entry){fields[ENTRY_ID], .name = name, .file = fields[FUNCTION_FILE]});
}

static void add_frame(struct decoder *decoder, struct pmx_frame *frame, const struct entry *mapping)
{
    frame->module = text_of(decoder, mapping->file);
    frame->build_id = text_of(decoder, mapping->build_id);
    if (!frame->function || !*frame->function) {
        frame->function = "[unknown]";
        decoder->unresolved = true;
    }
    uint32_t id = pmx->add_frame(decoder->result, frame);
    if (same(frame->function, UNLISTED_FRAME) && !*frame->module)
        decoder->unlisted = id;
    GROW(decoder->frames, decoder->frame_capacity, decoder->frame_count + 1);
    decoder->frames[decoder->frame_count++] = id;
    check_count(decoder, decoder->frame_count);
}

static void read_location(struct decoder *decoder, struct pb_span message)
{
    uint64_t fields[PB_SMALL_FIELDS];
    struct entry mapping = {0};
    check_whole(decoder, pb_numbers(message, fields));
    /* pprof itself takes a mapping that is not there for none. */
    if (records_find(&decoder->mappings, &fields[LOCATION_MAPPING]))
        mapping = find_entry(decoder, &decoder->mappings, fields[LOCATION_MAPPING]);
    uint64_t address = fields[LOCATION_ADDRESS];
    address = mapping.file && address > mapping.shift ? address - mapping.shift : 0;
    struct entry location = {fields[ENTRY_ID], .first = decoder->frame_count};

    /* Every line but the last was inlined into the next. The first has the address. */
    struct pmx_frame frame = {.size = sizeof frame, .address = address};
    for (struct pb_field field; !decoder->problem && pb_next(&message, &field);) {
        if (field.id != LOCATION_LINE)
            continue;
        if (frame.function) {
            frame.flags = PMX_FRAME_INLINED;
            add_frame(decoder, &frame, &mapping);
            address = 0;
        }
        check_whole(decoder, pb_numbers(field.bytes, fields));
        struct entry function = {0};
        if (fields[LINE_FUNCTION])
            function = find_entry(decoder, &decoder->functions, fields[LINE_FUNCTION]);
        frame = (struct pmx_frame){
            .size = sizeof frame,
            .address = address,
            .function = text_of(decoder, function.name),
            .file = text_of(decoder, function.file),
            .line = fields[LINE_NUMBER] <= UINT32_MAX ? (uint32_t)fields[LINE_NUMBER] : 0};
    }
    add_frame(decoder, &frame, &mapping);
    location.count = decoder->frame_count - location.first;
    add_entry(decoder, &decoder->locations, location);
}

static void read_default_type(struct decoder *decoder, struct pb_span bytes)
{
    uint64_t name;
    pb_next_varint(&bytes, &name);
    for (size_t i = 0; name && i < decoder->type_count && !decoder->problem; i++)
        if (same(text_of(decoder, decoder->types[i].name), text_of(decoder, name)))
            decoder->main_type = i;
}

static void add_metric(struct decoder *decoder, struct sample_type *type)
{
    static const struct {
        const char *unit;
        double per_second;
    } times[] = {
        {"nanoseconds", 1e9}, {"microseconds", 1e6}, {"milliseconds", 1e3}, {"seconds", 1}};
    struct pmx_metric metric = {.size = sizeof metric,
                                .name = text_of(decoder, type->name),
                                .unit = text_of(decoder, type->unit)};
    type->per_unit = 1;
    for (size_t i = 0; i < COUNT_OF(times); i++) {
        if (same(metric.unit, times[i].unit)) {
            type->per_unit = times[i].per_second;
            metric.unit = "seconds";
            metric.name = same(metric.name, "cpu") ? "cpu_time" : metric.name;
            break;
        }
    }
    check(decoder, *metric.name, "a sample type has no name");
    /* Two types may share a name and differ in their unit. */
    AUTO_FREE char *long_name = xasprintf("%s_%s", metric.name, metric.unit);
    if (find_metric(decoder->result, metric.name))
        metric.name = long_name;
    if (check(decoder, !find_metric(decoder->result, metric.name), "a sample type is repeated"))
        type->metric = pmx->add_metric(decoder->result, &metric);
}

/* The main type, which is the last unless the profile names one, becomes the first metric. */
static void add_metrics(struct decoder *decoder)
{
    if (!check(decoder, decoder->type_count, "it has no sample type") || decoder->problem)
        return;
    decoder->main_type = decoder->type_count - 1;
    decoder->count_type = decoder->type_count;
    each_field(decoder, PROFILE_DEFAULT_SAMPLE_TYPE, read_default_type);
    add_metric(decoder, &decoder->types[decoder->main_type]);
    for (size_t i = 0; i < decoder->type_count && !decoder->problem; i++) {
        if (same(text_of(decoder, decoder->types[i].name), "samples") &&
            same(text_of(decoder, decoder->types[i].unit), "count"))
            decoder->count_type = i;
        else if (i != decoder->main_type)
            add_metric(decoder, &decoder->types[i]);
    }
}

static void read_label(struct decoder *decoder, struct pb_span message, struct pmx_labels *labels)
{
    uint64_t fields[PB_SMALL_FIELDS];
    check_whole(decoder, pb_numbers(message, fields));
    const char *key = text_of(decoder, fields[LABEL_KEY]);
    uint32_t number = (uint32_t)fields[LABEL_NUMBER];
    if (same(key, "process"))
        labels->process = text_of(decoder, fields[LABEL_TEXT]);
    else if (same(key, "thread"))
        labels->thread = text_of(decoder, fields[LABEL_TEXT]);
    else if (same(key, "command"))
        labels->command = text_of(decoder, fields[LABEL_TEXT]);
    else if (same(key, "wait"))
        labels->wait = text_of(decoder, fields[LABEL_TEXT]);
    else if (same(key, "pid"))
        labels->pid = number;
    else if (same(key, "tid"))
        labels->tid = number;
    else if (same(key, "rank"))
        labels->rank = number;
    else if (same(key, "repeat"))
        labels->repeat = number;
}

static uint32_t add_stack(struct decoder *decoder, size_t depth)
{
    uint32_t stack = 0;
    for (size_t i = depth; i-- && !decoder->problem;) {
        struct entry location = find_entry(decoder, &decoder->locations, decoder->path[i]);
        if (depth == 1 && location.count == 1 &&
            decoder->frames[location.first] == decoder->unlisted)
            return 0;
        charge(decoder, location.count * FRAME_COST);
        while (location.count-- && check_count(decoder, stack))
            stack = pmx->add_stack(decoder->result, stack,
                                   decoder->frames[location.first + location.count]);
    }
    return stack;
}

static void add_values(struct decoder *decoder, struct pmx_sample sample, const int64_t *values)
{
    int64_t count = decoder->count_type < decoder->type_count ? values[decoder->count_type] : 0;
    for (size_t i = 0; i < decoder->type_count; i++) {
        sample.metric = decoder->types[i].metric;
        sample.count = i == decoder->main_type && count > 0 ? (uint64_t)count : 0;
        if (!sample.metric || (!values[i] && !sample.count))
            continue;
        decoder->negative = decoder->negative || values[i] < 0;
        sample.value = (double)values[i] / decoder->types[i].per_unit;
        pmx->add_sample(decoder->result, &sample);
        check_count(decoder, ++decoder->value_count);
    }
}

static void read_sample(struct decoder *decoder, struct pb_span message)
{
    size_t depth = 0, count = 0;
    struct pmx_labels labels = {.size = sizeof labels};
    for (struct pb_field field; !decoder->problem && pb_next(&message, &field);) {
        if (field.id == SAMPLE_LABEL)
            read_label(decoder, field.bytes, &labels);
        if (field.id != SAMPLE_LOCATION && field.id != SAMPLE_VALUE)
            continue;
        for (uint64_t number;
             check_count(decoder, depth) && pb_next_varint(&field.bytes, &number);) {
            if (field.id == SAMPLE_LOCATION) {
                GROW(decoder->path, decoder->path_capacity, depth + 1);
                decoder->path[depth++] = number;
            } else if (count++ < decoder->type_count) {
                decoder->values[count - 1] = (int64_t)number;
            }
        }
        check_whole(decoder, pb_done(field.bytes));
    }
    check_whole(decoder, pb_done(message));
    if (!check(decoder, count == decoder->type_count, "a sample's values do not fit its types"))
        return;
    struct pmx_sample sample = {.size = sizeof sample, .stack = add_stack(decoder, depth)};
    if (labels.process || labels.thread || labels.pid || labels.tid || labels.rank ||
        labels.repeat || labels.command || labels.wait)
        sample.labels = pmx->add_labels(decoder->result, &labels);
    add_values(decoder, sample, decoder->values);
}

static void read_comments(struct decoder *decoder, struct pb_span numbers)
{
    for (uint64_t number; !decoder->problem && pb_next_varint(&numbers, &number);) {
        charge(decoder, 32 * FRAME_COST);
        import_comment(decoder->result, text_of(decoder, number));
    }
}

static void read_duration(struct decoder *decoder, struct pb_span bytes)
{
    uint64_t nanoseconds;
    if (pb_next_varint(&bytes, &nanoseconds) && (int64_t)nanoseconds > 0)
        pmx_put_number(pmx->result_info(decoder->result), "elapsed_sec", (double)nanoseconds / 1e9);
}

int import_pprof(const char *path, const struct buf *content, pmx_result *result)
{
    struct decoder decoder = {.result = result,
                              .profile = {content->data, content->data + content->length},
                              .budget = BUDGET_BASE + (uint64_t)content->length * BUDGET_PER_BYTE,
                              .mappings = RECORDS(struct entry, sizeof(uint64_t)),
                              .functions = RECORDS(struct entry, sizeof(uint64_t)),
                              .locations = RECORDS(struct entry, sizeof(uint64_t))};
    each_field(&decoder, PROFILE_STRING, read_string);
    each_field(&decoder, PROFILE_SAMPLE_TYPE, read_type);
    add_metrics(&decoder);
    each_field(&decoder, PROFILE_MAPPING, read_mapping);
    each_field(&decoder, PROFILE_FUNCTION, read_function);
    each_field(&decoder, PROFILE_LOCATION, read_location);
    each_field(&decoder, PROFILE_SAMPLE, read_sample);
    each_field(&decoder, PROFILE_COMMENT, read_comments);
    each_field(&decoder, PROFILE_DURATION_NANOS, read_duration);
    strings_free(&decoder.strings);
    records_free(&decoder.mappings);
    records_free(&decoder.functions);
    records_free(&decoder.locations);
    free(decoder.frames);
    free(decoder.path);
    if (pmx->cancelled())
        return fail_stopped(path);
    if (decoder.problem)
        return pmx->fail(PMX_BAD_INPUT, decoder.too_large ? SMALLER_HINT : DAMAGE_HINT,
                         "%s is not a usable pprof profile: %s", path, decoder.problem);

    pmx_value *info = pmx->result_info(result);
    pmx_put_text(info, "analysis", "pprof");
    if (decoder.negative)
        add_line(info, "warnings",
                 "Some values are negative: this is the difference of two profiles, and its "
                 "percentages mislead. Import the two and compare them.");
    if (decoder.unresolved)
        add_line(info, "notes",
                 "Addresses without a name count as [unknown]. To name them, import what "
                 "`go tool pprof -proto PROGRAM PROFILE` writes.");
    return PMX_OK;
}
