/* Reads speedscope's JSON: shared frames, and a sampled or evented profile for each thread. */
#include "plugins/import/json.h"

#include "plugins/common/exchange/comments.h"

#include <math.h>
#include <string.h>

#define CAVEAT_SEPARATOR " | "

static const struct unit {
    const char *name, *metric, *model_unit;
    double per_model_unit;
} units[] = {
    {"none", "samples", "count", 1},          {"bytes", "bytes", "bytes", 1},
    {"seconds", "time", "seconds", 1},        {"milliseconds", "time", "seconds", 1e3},
    {"microseconds", "time", "seconds", 1e6}, {"nanoseconds", "time", "seconds", 1e9},
};

struct decoder {
    pmx_result *result;
    const char *problem; /* the first that was found */
    uint32_t *frames;    /* 0 for UNLISTED_FRAME */
    size_t frame_count;
    char *own_metric; /* in a file that profmux wrote; else NULL */
    double start_sec; /* of the earliest evented profile */

    /* Of the current profile. */
    const struct unit *unit;
    struct pmx_sample sample;
};

int32_t recognise_speedscope(const struct buf *start)
{
    if (is_json_with(start, "speedscope.app/file-format-schema"))
        return 90;
    bool has_frames = is_json_with(start, "\"shared\"") && is_json_with(start, "\"frames\"");
    return has_frames || is_json_with(start, "\"sampled\"") || is_json_with(start, "\"evented\"")
               ? 40
               : 0;
}

static bool check(struct decoder *decoder, bool good, const char *problem)
{
    if (!good && !decoder->problem)
        decoder->problem = problem;
    return !decoder->problem;
}

/* The format has no modules, so the file tells functions of one name apart. */
static void read_frames(struct decoder *decoder, const pmx_value *frames)
{
    decoder->frames = xcalloc(pmx_count(frames) + 1, sizeof *decoder->frames);
    PMX_EACH (listed, frames) {
        int64_t line = json_index(pmx_get(listed, "line"), UINT32_MAX);
        struct pmx_frame frame = {.size = sizeof frame,
                                  .function = pmx_text(listed, "name", ""),
                                  .module = pmx_text(listed, "file", NULL)};
        if (line > 0) {
            frame.file = frame.module;
            frame.line = (uint32_t)line;
        }
        if (!*frame.function)
            frame.function = "[unknown]";
        bool unlisted = same(frame.function, UNLISTED_FRAME) && !frame.module;
        decoder->frames[decoder->frame_count++] =
            unlisted ? 0 : pmx->add_frame(decoder->result, &frame);
    }
}

static uint32_t call(struct decoder *decoder, uint32_t stack, const pmx_value *frame_index)
{
    int64_t index = json_index(frame_index, (double)decoder->frame_count);
    if (!check(decoder, index >= 0, "it refers to a frame that it lacks") ||
        !decoder->frames[index])
        return stack;
    return pmx->add_stack(decoder->result, stack, decoder->frames[index]);
}

static void read_samples(struct decoder *decoder, const pmx_value *profile)
{
    const pmx_value *stacks = pmx_get(profile, "samples"), *weights = pmx_get(profile, "weights");
    check(decoder, stacks && pmx_count(stacks) == pmx_count(weights),
          "its samples and its weights differ in number");
    struct pmx_sample *sample = &decoder->sample;
    const pmx_value *weight = NULL;
    PMX_EACH (stack, stacks) {
        weight = pmx->value_next(weights, weight);
        double amount = pmx->value_number(weight);
        if (!check(decoder, pmx->value_type(weight) == PMX_NUMBER && amount >= 0 && amount < 0x1p63,
                   "a weight is negative, or no number"))
            return;
        sample->stack = 0;
        PMX_EACH (frame, stack)
            sample->stack = call(decoder, sample->stack, frame);
        sample->value = amount / decoder->unit->per_model_unit;
        /* profmux merges the samples of a stack, and their number is lost. */
        sample->count = !decoder->own_metric;
        if (same(decoder->unit->name, "none") && !decoder->own_metric && amount == floor(amount))
            sample->count = (uint64_t)amount;
        pmx->add_sample(decoder->result, sample);
    }
}

/* Gives the stack that was open all that lies between the two. */
static void add_span(struct decoder *decoder, uint32_t stack, double from, double to)
{
    struct pmx_sample *sample = &decoder->sample;
    double per_unit = decoder->unit->per_model_unit;
    if (!check(decoder, to >= from && fabs(to) < 0x1p63 && fabs(from) < 0x1p63,
               "its events are out of order") ||
        !stack || to == from)
        return;
    sample->stack = stack;
    sample->value = (to - from) / per_unit;
    if (same(decoder->unit->model_unit, "seconds")) {
        sample->from_sec = fmax(0, from / per_unit - decoder->start_sec);
        sample->to_sec = sample->from_sec + sample->value;
    }
    pmx->add_sample(decoder->result, sample);
}

static void read_events(struct decoder *decoder, const pmx_value *profile)
{
    const pmx_value *events = pmx_get(profile, "events");
    uint32_t stack = 0;
    double last = pmx_number(pmx->value_next(events, NULL), "at", 0);
    PMX_EACH (event, events) {
        double at = pmx_number(event, "at", NAN);
        add_span(decoder, stack, last, at);
        last = at;
        uint32_t caller = 0, frame;
        if (same(pmx_text(event, "type", NULL), "O")) {
            stack = call(decoder, stack, pmx_get(event, "frame"));
        } else {
            check(decoder,
                  stack && pmx->get_stack(decoder->result, stack, &caller, &frame) &&
                      call(decoder, caller, pmx_get(event, "frame")) == stack,
                  "it closes a frame that is not the open one");
            stack = caller;
        }
        if (decoder->problem)
            return;
    }
    if (stack)
        add_span(decoder, stack, last, fmax(last, pmx_number(profile, "endValue", last)));
}

static const struct unit *unit_of(const pmx_value *profile)
{
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (same(units[i].name, pmx_text(profile, "unit", "none")))
            return &units[i];
    return NULL;
}

static void read_profile(struct decoder *decoder, const pmx_value *profile, uint32_t number)
{
    const char *type = pmx_text(profile, "type", "");
    const struct unit *unit = decoder->unit = unit_of(profile);
    check(decoder, same(type, "sampled") || same(type, "evented"), "a profile has an unknown type");
    if (!check(decoder, unit, "a profile has an unknown unit") || !unit)
        return;
    struct pmx_metric metric = {.size = sizeof metric,
                                .name = decoder->own_metric ? decoder->own_metric : unit->metric,
                                .unit = unit->model_unit};
    struct pmx_labels labels = {
        .size = sizeof labels, .tid = number, .thread = pmx_text(profile, "name", NULL)};
    decoder->sample = (struct pmx_sample){.size = sizeof decoder->sample,
                                          .metric = pmx->add_metric(decoder->result, &metric)};
    if (!decoder->own_metric)
        decoder->sample.labels = pmx->add_labels(decoder->result, &labels);
    if (same(type, "sampled"))
        read_samples(decoder, profile);
    else
        read_events(decoder, profile);
}

/* profmux names the file "CAVEAT | TITLE", and its first profile "CAVEAT | METRIC of TITLE". */
static void read_own_names(struct decoder *decoder, const char *file_name, const char *name)
{
    for (const char *end; (end = strstr(name, CAVEAT_SEPARATOR));) {
        size_t length = (size_t)(end - name) + strlen(CAVEAT_SEPARATOR);
        if (strncmp(name, file_name, length))
            break;
        AUTO_FREE char *comment = xasprintf(WARNING_COMMENT "%.*s", (int)(end - name), name);
        import_comment(decoder->result, comment);
        name += length;
        file_name += length;
    }
    const char *title = strstr(name, " of ");
    decoder->own_metric =
        title && title > name ? xstrndup(name, (size_t)(title - name)) : xstrdup("value");
}

int import_speedscope(const char *path, const struct buf *content, pmx_result *result)
{
    AUTO_VALUE pmx_value *file = parse_json(path, content);
    if (!file)
        return pmx->status();
    const pmx_value *profiles = pmx_get(file, "profiles"), *first = pmx->value_next(profiles, NULL);
    struct decoder decoder = {.result = result, .start_sec = INFINITY};
    check(&decoder, first, "it has no profile");
    if (starts_with(pmx_text(file, "exporter", ""), "profmux@"))
        read_own_names(&decoder, pmx_text(file, "name", ""), pmx_text(first, "name", ""));
    read_frames(&decoder, pmx_get(pmx_get(file, "shared"), "frames"));
    PMX_EACH (profile, profiles)
        if (unit_of(profile) && pmx_get(profile, "events"))
            decoder.start_sec = fmin(decoder.start_sec, pmx_number(profile, "startValue", 0) /
                                                            unit_of(profile)->per_model_unit);
    uint32_t number = 0;
    /* The further profiles of profmux's own file repeat the first, thread by thread. */
    PMX_EACH (profile, profiles)
        if (!(number++ && decoder.own_metric) && !decoder.problem)
            read_profile(&decoder, profile, number);
    free(decoder.frames);
    free(decoder.own_metric);
    pmx_put_text(pmx->result_info(result), "analysis", "speedscope");
    return decoder.problem ? fail_json(path, "speedscope file", decoder.problem) : PMX_OK;
}
