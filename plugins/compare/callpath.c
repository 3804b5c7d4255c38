#include "plugins/compare/callpath.h"

#include <profmux/sdk/intern.h>
#include <profmux/sdk/rollup.h>
#include <profmux/sdk/selection.h>
#include <profmux/sdk/values.h>

#include <math.h>
#include <stddef.h>

/* A stack of matched functions, which both sides share. */
struct path {
    uint32_t parent, function;
    double loss;
    bool in_candidate;
    uint32_t frame; /* one of the candidate's */
};

static void add_side(const struct comparison *comparison, enum side side, uint32_t function,
                     struct records *paths)
{
    const pmx_result *result = comparison->result[side];
    const struct evidence *evidence = &comparison->evidence;
    AUTO_FREE uint32_t *path_of = NULL; /* by stack */
    size_t capacity = 0;
    GROW(path_of, capacity, 1)[0] = 0;
    uint32_t parent, frame;
    for (uint32_t stack = 1; pmx->get_stack(result, stack, &parent, &frame); stack++) {
        struct path key = {.parent = path_of[parent],
                           .function = matching_of_frame(comparison->matching, side, frame)};
        GROW(path_of, capacity, (size_t)stack + 1)[stack] = records_intern(paths, &key);
        if (side == CANDIDATE)
            ((struct path *)records_at(paths, path_of[stack]))->frame = frame;
    }

    uint32_t runs = evidence->side[side].runs;
    double weight = ((side == CANDIDATE) != evidence->higher_is_better ? 1.0 : -1.0) / runs;
    if (side == CANDIDATE && evidence->by_shares)
        weight *= evidence_scale(evidence);
    struct pmx_sample sample = {.size = sizeof sample};
    for (uint32_t id = 1; pmx->get_sample(result, id, &sample); id++) {
        if (!sample.stack || sample.metric != comparison->metric_id[side])
            continue;
        struct path *path = records_at(paths, path_of[sample.stack]);
        struct pmx_labels labels = {.size = sizeof labels};
        pmx->get_labels(result, sample.labels, &labels);
        if (path->function == function && labels.repeat < runs) {
            path->loss += weight * sample.value;
            path->in_candidate |= side == CANDIDATE;
        }
    }
}

static void put_path(const struct comparison *comparison, const struct records *paths,
                     uint32_t last, pmx_value *verdict)
{
    AUTO_FREE const struct path **steps = xcalloc(paths->count, sizeof(const struct path *));
    uint32_t depth = 0;
    for (uint32_t id = last; id; id = steps[depth++]->parent)
        steps[depth] = records_at(paths, id);
    for (uint32_t position = 0; position < depth && depth > 1; position++) {
        const struct path *step = steps[depth - 1 - position];
        struct pmx_frame frame = {.size = sizeof frame};
        pmx_put_text(pmx_list(verdict, "call_path"), NULL,
                     matching_name(comparison->matching, step->function));
        pmx_value *own = pmx_list(verdict, "own_frames");
        if (pmx->get_frame(comparison->result[CANDIDATE], step->frame, &frame) &&
            is_own_code(&frame))
            pmx_put_number(own, NULL, position);
    }
}

void put_worst_call_path(const struct comparison *comparison, uint32_t function, pmx_value *verdict)
{
    if (!comparison->evidence.adds_up || !has_stacks(comparison->result[CANDIDATE]))
        return;
    struct records paths = RECORDS(struct path, offsetof(struct path, loss));
    add_side(comparison, BASELINE, function, &paths);
    add_side(comparison, CANDIDATE, function, &paths);
    uint32_t worst = 0;
    double most = -INFINITY;
    for (uint32_t id = 1; id <= paths.count; id++) {
        const struct path *each = records_at(&paths, id);
        if (each->in_candidate && each->loss > most) {
            worst = id;
            most = each->loss;
        }
    }
    put_path(comparison, &paths, worst, verdict);
    records_free(&paths);
}
