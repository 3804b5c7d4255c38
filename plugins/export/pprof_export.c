/* Writes pprof's gzipped profile.proto. */
#include "plugins/common/exchange/comments.h"
#include "plugins/common/exchange/protobuf.h"
#include "plugins/export/facts.h"
#include <profmux/sdk/intern.h>
#include <profmux/sdk/rollup.h>

#include <math.h>
#include <string.h>

struct value_column {
    uint32_t metric;
    bool counts; /* it holds the metric's sample counts, not its values */
    double scale;
    double carry; /* pprof has only integers: what rounding left over goes into the next sample */
};

/* A frame, and for an inlined one the location of what it was inlined into. */
struct location {
    uint32_t frame, outer;
    bool used; /* by a sample. To write the others too would be quadratic in inlined frames. */
};

struct function_key {
    uint32_t name, file, mapping;
};

struct mapping {
    uint32_t file, build_id;
};

struct sample_key {
    uint32_t stack, labels;
};

/* A stack as pprof sees it: its innermost location, and the stack above that. */
struct step {
    uint32_t location, above;
};

struct encoder {
    struct job *job;
    struct strings strings;
    struct records locations, functions, mappings;
    struct value_column *columns;
    size_t column_count, column_capacity;
    struct step *steps; /* by stack; 0 stands for what is unlisted */
    size_t step_capacity;
    struct buf message, part;
};

static uint32_t string_id(struct encoder *encoder, const char *text)
{
    return strings_intern(&encoder->strings, text);
}

/* Go's names, where it has one: tools look for them. */
static const char *type_name(const struct pmx_metric *metric)
{
    return same(metric->name, "cpu_time") && same(metric->unit, "seconds") ? "cpu" : metric->name;
}

static void add_type(struct encoder *encoder, const char *name, const char *unit,
                     struct value_column column)
{
    GROW(encoder->columns, encoder->column_capacity, encoder->column_count + 1);
    encoder->columns[encoder->column_count++] = column;
    pb_number(&encoder->message, TYPE_NAME, string_id(encoder, name));
    pb_number(&encoder->message, TYPE_UNIT, string_id(encoder, unit));
    pb_message(&encoder->job->out, PROFILE_SAMPLE_TYPE, &encoder->message);
}

static bool has_counts(const struct job *job)
{
    struct pmx_sample sample = {.size = sizeof sample};
    for (uint32_t id = 1; pmx->get_sample(job->result, id, &sample); id++)
        if (sample.metric == job->metric_id && sample.count)
            return true;
    return false;
}

static void add_types(struct encoder *encoder)
{
    struct job *job = encoder->job;
    if (!find_metric(job->result, "samples") && has_counts(job))
        add_type(encoder, "samples", "count", (struct value_column){job->metric_id, true, 1, 0});
    struct pmx_metric metric = {.size = sizeof metric};
    for (uint32_t id = 1; pmx->get_metric(job->result, id, &metric); id++) {
        if (metric.aggregate != PMX_SUM || (is_inclusive_metric(&metric) && id != job->metric_id))
            continue;
        bool time = same(metric.unit, "seconds");
        add_type(encoder, type_name(&metric), time ? "nanoseconds" : metric.unit,
                 (struct value_column){id, false, time ? 1e9 : 1, 0});
    }
    pb_number(&job->out, PROFILE_DEFAULT_SAMPLE_TYPE, string_id(encoder, type_name(&job->metric)));
}

static struct pmx_frame frame_of(const struct encoder *encoder, uint32_t id)
{
    struct pmx_frame frame = {sizeof frame, .function = UNLISTED_FRAME, .module = "", .file = "",
                              .build_id = ""};
    if (id)
        pmx->get_frame(encoder->job->result, id, &frame);
    return frame;
}

static struct location location_of(const struct encoder *encoder, uint32_t id)
{
    return *(const struct location *)records_at(&encoder->locations, id);
}

static void find_locations(struct encoder *encoder)
{
    uint32_t parent = 0, frame = 0, stack = 0;
    do {
        struct location location = {.frame = frame};
        struct step step = {.above = parent};
        struct pmx_frame inner = frame_of(encoder, frame);
        if (parent && inner.flags & PMX_FRAME_INLINED) {
            struct step outer = encoder->steps[parent];
            uint32_t caller = location_of(encoder, outer.location).frame;
            if (same(inner.module, frame_of(encoder, caller).module)) {
                location.outer = outer.location;
                step.above = outer.above;
            }
        }
        step.location = records_intern(&encoder->locations, &location);
        GROW(encoder->steps, encoder->step_capacity, (size_t)stack + 1);
        encoder->steps[stack] = step;
    } while (pmx->get_stack(encoder->job->result, ++stack, &parent, &frame));
}

static void add_label(struct encoder *encoder, const char *key, const char *text, uint32_t number)
{
    if (!*text && !number)
        return;
    pb_number(&encoder->part, LABEL_KEY, string_id(encoder, key));
    pb_number(&encoder->part, LABEL_TEXT, string_id(encoder, text));
    pb_number(&encoder->part, LABEL_NUMBER, number);
    pb_message(&encoder->message, SAMPLE_LABEL, &encoder->part);
}

static void add_sample(struct encoder *encoder, struct sample_key key, const double *values)
{
    uint32_t stack = key.stack;
    do {
        uint32_t location = encoder->steps[stack].location;
        ((struct location *)records_at(&encoder->locations, location))->used = true;
        pb_varint(&encoder->part, location);
    } while ((stack = encoder->steps[stack].above));
    pb_message(&encoder->message, SAMPLE_LOCATION, &encoder->part);
    for (size_t i = 0; i < encoder->column_count; i++) {
        struct value_column *column = &encoder->columns[i];
        double exact = values[i] * column->scale;
        double whole = exact == 0 ? 0 : round(exact + column->carry);
        whole = fmin(fmax(whole, exact < 0 ? -0x1p62 : 0), 0x1p62);
        column->carry += exact - whole;
        pb_varint(&encoder->part, (uint64_t)(int64_t)whole);
    }
    pb_message(&encoder->message, SAMPLE_VALUE, &encoder->part);
    struct pmx_labels labels = {.size = sizeof labels};
    if (key.labels && pmx->get_labels(encoder->job->result, key.labels, &labels)) {
        add_label(encoder, "process", labels.process, 0);
        add_label(encoder, "thread", labels.thread, 0);
        add_label(encoder, "command", labels.command, 0);
        add_label(encoder, "wait", labels.wait, 0);
        add_label(encoder, "pid", "", labels.pid);
        add_label(encoder, "tid", "", labels.tid);
        add_label(encoder, "rank", "", labels.rank);
        add_label(encoder, "repeat", "", labels.repeat);
    }
    pb_message(&encoder->job->out, PROFILE_SAMPLE, &encoder->message);
}

/* One of pprof's samples has a value for every metric; one of ours, for one. */
static void add_samples(struct encoder *encoder)
{
    struct records merged = {.item_size =
                                 sizeof(struct sample_key) + encoder->column_count * sizeof(double),
                             .key_size = sizeof(struct sample_key)};
    struct pmx_sample sample = {.size = sizeof sample};
    for (uint32_t id = 1; pmx->get_sample(encoder->job->result, id, &sample); id++) {
        for (size_t i = 0; i < encoder->column_count; i++) {
            if (encoder->columns[i].metric != sample.metric)
                continue;
            struct sample_key key = {sample.stack, sample.labels};
            struct sample_key *record = records_at(&merged, records_intern(&merged, &key));
            double *values = (double *)(record + 1);
            values[i] += encoder->columns[i].counts ? (double)sample.count : sample.value;
        }
    }
    for (uint32_t id = 1; id <= merged.count && spill(encoder->job); id++) {
        const struct sample_key *record = records_at(&merged, id);
        add_sample(encoder, *record, (const double *)(record + 1));
    }
    records_free(&merged);
}

/* 0 for a frame without a module. */
static uint32_t mapping_of(struct encoder *encoder, const struct pmx_frame *frame)
{
    struct mapping mapping = {string_id(encoder, frame->module),
                              string_id(encoder, frame->build_id)};
    return mapping.file ? records_intern(&encoder->mappings, &mapping) : 0;
}

static void add_location(struct encoder *encoder, uint32_t id)
{
    struct pmx_frame innermost = frame_of(encoder, location_of(encoder, id).frame);
    uint32_t mapping = mapping_of(encoder, &innermost);
    pb_number(&encoder->message, ENTRY_ID, id);
    pb_number(&encoder->message, LOCATION_MAPPING, mapping);
    pb_number(&encoder->message, LOCATION_ADDRESS, innermost.address);
    for (; id; id = location_of(encoder, id).outer) {
        struct pmx_frame frame = frame_of(encoder, location_of(encoder, id).frame);
        struct function_key key = {string_id(encoder, frame.function),
                                   string_id(encoder, frame.file), mapping};
        pb_number(&encoder->part, LINE_FUNCTION, records_intern(&encoder->functions, &key));
        pb_number(&encoder->part, LINE_NUMBER, frame.line);
        pb_message(&encoder->message, LOCATION_LINE, &encoder->part);
    }
    pb_message(&encoder->job->out, PROFILE_LOCATION, &encoder->message);
}

/* pprof takes the first mapping for the program itself. */
static void map_program_first(struct encoder *encoder)
{
    struct pmx_frame frame = {.size = sizeof frame};
    for (uint32_t id = 1; pmx->get_frame(encoder->job->result, id, &frame); id++) {
        const char *name = base_name(frame.module);
        if (*name && *name != '[' && !same(frame.module, frame.file) && !strstr(name, ".so") &&
            !strcasestr(name, ".dll")) {
            mapping_of(encoder, &frame);
            return;
        }
    }
}

static void add_symbols(struct encoder *encoder)
{
    struct job *job = encoder->job;
    struct buf *message = &encoder->message;
    for (uint32_t id = 1; id <= encoder->locations.count && spill(job); id++)
        if (location_of(encoder, id).used)
            add_location(encoder, id);
    /* Without a system name, pprof shows the name as it is. */
    for (uint32_t id = 1; id <= encoder->functions.count && spill(job); id++) {
        const struct function_key *function = records_at(&encoder->functions, id);
        pb_number(message, ENTRY_ID, id);
        pb_number(message, FUNCTION_NAME, function->name);
        pb_number(message, FUNCTION_FILE, function->file);
        pb_message(&job->out, PROFILE_FUNCTION, message);
    }
    /* The flags say that all is resolved, so that pprof needs no binary. A mapping without a
     * range tells it that addresses are already those of the file. */
    for (uint32_t id = 1; id <= encoder->mappings.count; id++) {
        const struct mapping *mapping = records_at(&encoder->mappings, id);
        pb_number(message, ENTRY_ID, id);
        pb_number(message, MAPPING_FILE, mapping->file);
        pb_number(message, MAPPING_BUILD_ID, mapping->build_id);
        for (uint32_t flag = MAPPING_HAS_FUNCTIONS; flag <= MAPPING_HAS_INLINE_FRAMES; flag++)
            pb_number(message, flag, 1);
        pb_message(&job->out, PROFILE_MAPPING, message);
    }
}

static void add_facts(struct encoder *encoder)
{
    struct job *job = encoder->job;
    AUTO_WORDS struct words comments = {0};
    if (is_synthetic(job))
        words_add(&comments, WARNING_COMMENT SYNTHETIC_NOTICE);
    list_trouble_comments(job->info, &comments);
    AUTO_FREE char *selection = selection_notice(job);
    if (selection)
        words_printf(&comments, WARNING_COMMENT "%s.", selection);
    list_origin_comments(job->info, &comments);
    for (size_t i = 0; i < comments.count; i++)
        pb_number(&job->out, PROFILE_COMMENT, string_id(encoder, comments.items[i]));
    double nanoseconds = pmx_number(job->info, "elapsed_sec", 0) * 1e9;
    pb_number(&job->out, PROFILE_DURATION_NANOS, (uint64_t)fmin(fmax(nanoseconds, 0), 0x1p62));
}

int write_pprof(struct job *job)
{
    int status = need_sum_metric(job);
    if (status)
        return status;
    struct encoder encoder = {.job = job,
                              .mappings = RECORDS(struct mapping, sizeof(struct mapping)),
                              .locations = RECORDS(struct location, 2 * sizeof(uint32_t)),
                              .functions =
                                  RECORDS(struct function_key, sizeof(struct function_key))};
    compress_output(job);
    add_types(&encoder);
    add_facts(&encoder);
    find_locations(&encoder);
    add_samples(&encoder);
    map_program_first(&encoder);
    add_symbols(&encoder);
    for (uint32_t id = 0; id <= encoder.strings.count && spill(job); id++) {
        const char *text = strings_at(&encoder.strings, id);
        pb_bytes(&job->out, PROFILE_STRING, text, strlen(text));
    }
    strings_free(&encoder.strings);
    records_free(&encoder.mappings);
    records_free(&encoder.locations);
    records_free(&encoder.functions);
    free(encoder.columns);
    free(encoder.steps);
    buf_free(&encoder.message);
    buf_free(&encoder.part);
    return PMX_OK;
}
