#include "plugins/compare/callpath.h"

#include <profmux/sdk/intern.h>
#include <profmux/sdk/rollup.h>

#include <stddef.h>

/* A stack of matched functions, which both sides share. */
struct path {
    uint32_t parent, function;
    double loss;
    bool in_candidate;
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

void worst_call_path(const struct comparison *comparison, uint32_t function, struct words *path)
{
    if (!comparison->evidence.adds_up || !has_stacks(comparison->result[CANDIDATE]))
        return;
    struct records paths = RECORDS(struct path, offsetof(struct path, loss));
    add_side(comparison, BASELINE, function, &paths);
    add_side(comparison, CANDIDATE, function, &paths);
    const struct path *worst = NULL;
    for (uint32_t id = 1; id <= paths.count; id++) {
        const struct path *each = records_at(&paths, id);
        if (each->in_candidate && (!worst || each->loss > worst->loss))
            worst = each;
    }
    for (; worst; worst = worst->parent ? records_at(&paths, worst->parent) : NULL)
        words_add(path, matching_name(comparison->matching, worst->function));
    for (size_t i = 0; i < path->count / 2; i++) {
        char *inner = path->items[i];
        path->items[i] = path->items[path->count - 1 - i];
        path->items[path->count - 1 - i] = inner;
    }
    records_free(&paths);
}
