/* Reads V8's .cpuprofile: a tree of nodes, and the node and the time of each sample. */
#include "plugins/import/json.h"

#include <profmux/sdk/intern.h>

#include <math.h>
#include <string.h>

#define FORMAT_NAME "V8 profile"
#define MICROSECONDS_PER_SEC 1e6

struct node {
    int64_t id; /* the key */
    const pmx_value *listed;
    uint32_t parent; /* its id among the records, or 0 */
    uint32_t stack;
    enum { UNSEEN, WAITING, ADDED } state;
};

struct decoder {
    pmx_result *result;
    struct records nodes;
    uint32_t metric;
    double idle_sec;
};

int32_t recognise_cpuprofile(const struct buf *start)
{
    return is_json_with(start, "\"nodes\"") && is_json_with(start, "\"callFrame\"") &&
                   !is_json_with(start, "\"traceEvents\"")
               ? 80
               : 0;
}

static struct node *node_at(const struct decoder *decoder, uint32_t id)
{
    return records_at(&decoder->nodes, id);
}

static uint32_t find_node(struct decoder *decoder, const pmx_value *id)
{
    return records_find(&decoder->nodes, &(int64_t){json_index(id, 0x1p53)});
}

static const char *name_of(const struct node *node)
{
    return pmx_text(pmx_get(node->listed, "callFrame"), "functionName", "");
}

/* A function without a name goes by its line. */
static uint32_t add_node_frame(pmx_result *result, const struct node *node)
{
    const pmx_value *place = pmx_get(node->listed, "callFrame");
    const char *url = pmx_text(place, "url", "");
    struct pmx_frame frame = {
        .size = sizeof frame,
        .function = name_of(node),
        .module = starts_with(url, "file://") ? url + strlen("file://") : url,
        .line = (uint32_t)(json_index(pmx_get(place, "lineNumber"), INT32_MAX) + 1)};
    frame.file = frame.module;
    AUTO_FREE char *made_up = xasprintf("(anonymous):%u", frame.line);
    if (!*frame.function)
        frame.function = frame.line ? made_up : "(anonymous)";
    return pmx->add_frame(result, &frame);
}

/* Nodes come in any order. False if their parents run in a circle. */
static bool add_stacks(struct decoder *decoder)
{
    AUTO_FREE uint32_t *waiting = xcalloc(decoder->nodes.count + 1, sizeof *waiting);
    for (uint32_t id = 1; id <= decoder->nodes.count; id++) {
        size_t count = 0;
        uint32_t outer = id;
        for (; outer && node_at(decoder, outer)->state == UNSEEN;
             outer = node_at(decoder, outer)->parent) {
            node_at(decoder, outer)->state = WAITING;
            waiting[count++] = outer;
        }
        if (outer && node_at(decoder, outer)->state == WAITING)
            return false;
        uint32_t stack = outer ? node_at(decoder, outer)->stack : 0;
        while (count--) {
            struct node *node = node_at(decoder, waiting[count]);
            if (node->parent || !same(name_of(node), "(root)"))
                stack =
                    pmx->add_stack(decoder->result, stack, add_node_frame(decoder->result, node));
            node->stack = stack;
            node->state = ADDED;
        }
    }
    return true;
}

/* Gives the problem, or NULL. */
static const char *read_nodes(struct decoder *decoder, const pmx_value *nodes)
{
    PMX_EACH (listed, nodes) {
        int64_t id = json_index(pmx_get(listed, "id"), 0x1p53);
        if (id < 0 || records_find(&decoder->nodes, &id))
            return "a node has no id of its own";
        node_at(decoder, records_intern(&decoder->nodes, &id))->listed = listed;
    }
    for (uint32_t id = 1; id <= decoder->nodes.count; id++) {
        struct node *node = node_at(decoder, id);
        if (pmx_get(node->listed, "parent"))
            node->parent = find_node(decoder, pmx_get(node->listed, "parent"));
        PMX_EACH (child, pmx_get(node->listed, "children")) {
            if (!find_node(decoder, child))
                return "it refers to a node that it lacks";
            node_at(decoder, find_node(decoder, child))->parent = id;
        }
    }
    return add_stacks(decoder) ? NULL : "its nodes are no tree";
}

static void add_node_sample(struct decoder *decoder, const struct node *node,
                            struct pmx_sample sample)
{
    sample.size = sizeof sample;
    sample.stack = node->stack;
    sample.metric = decoder->metric;
    if (same(name_of(node), "(idle)"))
        decoder->idle_sec += sample.value;
    else
        pmx->add_sample(decoder->result, &sample);
}

/* A sample lasts until the next. V8's clock may step back a little: then time stands still. */
static const char *read_samples(struct decoder *decoder, const pmx_value *file, double duration)
{
    const pmx_value *samples = pmx_get(file, "samples"), *deltas = pmx_get(file, "timeDeltas");
    if (pmx_count(samples) != pmx_count(deltas))
        return "its samples and its timeDeltas differ in number";
    const pmx_value *delta = pmx->value_next(deltas, NULL);
    double clock = pmx->value_number(delta), from = fmax(clock, 0);
    PMX_EACH (id, samples) {
        if (!find_node(decoder, id))
            return "it refers to a node that it lacks";
        delta = pmx->value_next(deltas, delta);
        clock = delta ? clock + pmx->value_number(delta) : duration;
        double to = fmax(from, clock);
        if (!(to < 0x1p53))
            return "a time is out of range";
        add_node_sample(decoder, node_at(decoder, find_node(decoder, id)),
                        (struct pmx_sample){.value = (to - from) / MICROSECONDS_PER_SEC,
                                            .count = 1,
                                            .from_sec = from / MICROSECONDS_PER_SEC,
                                            .to_sec = to / MICROSECONDS_PER_SEC});
        from = to;
    }
    return NULL;
}

static double hits_of(const struct node *node)
{
    return fmax(0, (double)json_index(pmx_get(node->listed, "hitCount"), 0x1p53));
}

/* For a file without its list of samples. */
static void read_hit_counts(struct decoder *decoder, double duration)
{
    double all = 0;
    for (uint32_t id = 1; id <= decoder->nodes.count; id++)
        all += hits_of(node_at(decoder, id));
    for (uint32_t id = 1; id <= decoder->nodes.count; id++) {
        double hits = hits_of(node_at(decoder, id));
        if (hits > 0)
            add_node_sample(
                decoder, node_at(decoder, id),
                (struct pmx_sample){.value = duration * hits / all / MICROSECONDS_PER_SEC,
                                    .count = (uint64_t)hits});
    }
}

int import_cpuprofile(const char *path, const struct buf *content, pmx_result *result)
{
    AUTO_VALUE pmx_value *file = parse_json(path, content);
    if (!file)
        return pmx->status();
    double duration = pmx_number(file, "endTime", NAN) - pmx_number(file, "startTime", NAN);
    if (!(duration >= 0 && duration < 0x1p53) || !pmx_count(pmx_get(file, "nodes")))
        return fail_json(path, FORMAT_NAME, "it lacks its nodes, its startTime or its endTime");
    struct pmx_metric metric = {.size = sizeof metric, .name = "cpu_time", .unit = "seconds"};
    struct decoder decoder = {.result = result,
                              .nodes = RECORDS(struct node, sizeof(int64_t)),
                              .metric = pmx->add_metric(result, &metric)};
    const char *problem = read_nodes(&decoder, pmx_get(file, "nodes"));
    if (!problem && pmx_count(pmx_get(file, "samples")))
        problem = read_samples(&decoder, file, duration);
    else if (!problem)
        read_hit_counts(&decoder, duration);
    records_free(&decoder.nodes);
    if (problem)
        return fail_json(path, FORMAT_NAME, problem);
    pmx_value *facts = pmx->result_info(result);
    pmx_put_text(facts, "analysis", "cpuprofile");
    pmx_put_number(facts, "elapsed_sec", duration / MICROSECONDS_PER_SEC);
    add_line(facts, "notes",
             "V8 samples by the clock, so a call that blocks counts as CPU time. A line is the "
             "first of its function.");
    if (decoder.idle_sec > 0)
        add_line(facts, "notes", "%.3g s of idle time are left out.", decoder.idle_sec);
    return PMX_OK;
}
