#include "plugins/export/calltree.h"

#include "plugins/common/exchange/comments.h"
#include <profmux/sdk/intern.h>
#include <profmux/sdk/rollup.h>

#include <math.h>
#include <string.h>

#define WAITS_MODULE "[waiting]"
#define HUE_SPREAD 14      /* among the functions of a module */
#define LONE_HUE_SPREAD 46 /* where there is only one module */

/* Until the calls are put in order, call n is record n + 1, and a parent comes before its child. */
struct builder {
    struct calltree *tree;
    struct records calls;
};

/* The call in which a stack waited. */
struct waiting_call {
    struct waiting_key {
        uint64_t stack;
        const char *wait; /* a result holds each text once */
    } key;
    uint32_t call;
};

static struct call *call_at(const struct builder *builder, uint32_t call)
{
    return records_at(&builder->calls, call + 1);
}

static uint32_t find_call(struct builder *builder, uint32_t parent, uint32_t function)
{
    struct call key = {.parent = parent, .function = function};
    return records_intern(&builder->calls, &key) - 1;
}

/* Its `wait` is NULL unless the sample is of a blocked thread. */
static struct waiting_key waiting_key_of(const pmx_result *result, uint32_t stack, uint32_t labels)
{
    struct pmx_labels who = {.size = sizeof who, .wait = ""};
    pmx->get_labels(result, labels, &who);
    return (struct waiting_key){stack, *who.wait ? who.wait : NULL};
}

static uint32_t number_of_wait(struct calltree *tree, const char *wait)
{
    AUTO_FREE char *name = xasprintf("[waiting in %s]", wait);
    return strings_intern(&tree->waits, name);
}

static void list_waits(struct calltree *tree, const pmx_result *result)
{
    struct pmx_labels labels = {.size = sizeof labels};
    for (uint32_t id = 1; pmx->get_labels(result, id, &labels); id++)
        if (*labels.wait)
            number_of_wait(tree, labels.wait);
}

/* `call` is that of the sample's stack. */
static uint32_t find_call_of_sample(struct builder *builder, const pmx_result *result,
                                    const struct pmx_sample *sample, uint32_t call)
{
    struct calltree *tree = builder->tree;
    struct waiting_key key = waiting_key_of(result, sample->stack, sample->labels);
    if (!key.wait || !tree->waits.count)
        return call;
    struct waiting_call *waiting =
        records_at(&tree->waiting_calls, records_intern(&tree->waiting_calls, &key));
    if (!waiting->call)
        waiting->call = find_call(builder, call, calltree_function_of_wait(tree, key.wait));
    return waiting->call;
}

static void name_functions(struct calltree *tree)
{
    uint32_t count = tree->matching ? matching_count(tree->matching) : rollup_rows(tree->rollup);
    tree->unlisted = count + 1;
    tree->function_count = tree->unlisted + 1 + tree->waits.count;
    tree->functions = xcalloc(tree->function_count, sizeof *tree->functions);
    for (uint32_t id = 1; id <= tree->waits.count; id++)
        tree->functions[tree->unlisted + id] =
            (struct function){strings_at(&tree->waits, id), WAITS_MODULE, "", 0, 0};
    tree->functions[0] = (struct function){"all", "", "", 0, 0};
    tree->functions[tree->unlisted] = (struct function){UNLISTED_FRAME, "", "", 0, 0};
    for (uint32_t id = 1; id <= count; id++) {
        struct function *function = &tree->functions[id];
        if (tree->matching) {
            *function = (struct function){matching_name(tree->matching, id),
                                          matching_module(tree->matching, id), "", 0, 0};
        } else {
            struct pmx_frame frame = rollup_frame(tree->rollup, id);
            *function = (struct function){frame.function, base_name(frame.module), frame.file,
                                          frame.line, 0};
        }
    }
}

/* Gives the call of each of the side's stacks, and their number. Yours to free. */
static uint32_t *add_side(struct builder *builder, enum side side, const pmx_result *result,
                          uint32_t metric, uint32_t *stack_count)
{
    uint32_t *calls = NULL, stack = 0;
    size_t capacity = 0;
    const struct calltree *tree = builder->tree;
    GROW(calls, capacity, 1)[0] = find_call(builder, 0, tree->unlisted);
    for (uint32_t parent, frame; pmx->get_stack(result, ++stack, &parent, &frame);) {
        uint32_t function = tree->matching ? matching_of_frame(tree->matching, side, frame)
                                           : rollup_row_of_frame(tree->rollup, frame);
        GROW(calls, capacity, (size_t)stack + 1);
        calls[stack] =
            find_call(builder, parent ? calls[parent] : 0, function ? function : tree->unlisted);
    }
    *stack_count = stack;

    struct pmx_sample sample = {.size = sizeof sample};
    for (uint32_t id = 1; pmx->get_sample(result, id, &sample); id++) {
        if (sample.metric == metric && sample.value > 0) {
            uint32_t call = find_call_of_sample(builder, result, &sample, calls[sample.stack]);
            call_at(builder, call)->self[side] += sample.value;
        }
    }
    return calls;
}

/* By function, its row in the comparison, or NULL. Yours to free. */
static const pmx_value **rows_of_functions(const struct calltree *tree, const pmx_value *comparison)
{
    struct strings keys = {0};
    AUTO_FREE const pmx_value **by_key =
        xcalloc(pmx_count(pmx_get(comparison, "rows")) + 1, sizeof(const pmx_value *));
    PMX_EACH (row, pmx_get(comparison, "rows")) {
        AUTO_FREE char *key =
            xasprintf("%s\n%s", pmx_text(row, "module", ""), pmx_text(row, "function", ""));
        by_key[strings_intern(&keys, key)] = row;
    }
    const pmx_value **rows = xcalloc(tree->function_count, sizeof(const pmx_value *));
    for (uint32_t id = 1; id < tree->function_count; id++) {
        AUTO_FREE char *key =
            xasprintf("%s\n%s", tree->functions[id].module, tree->functions[id].name);
        rows[id] = by_key[strings_find(&keys, key)];
    }
    strings_free(&keys);
    return rows;
}

/* Rows are averages for one run, and may be scaled. The comparison's totals are no guide to that:
 * they can come from the kernel, and not from the samples. */
static void scale_to_rows(struct builder *builder, enum side side, const pmx_value *const *rows)
{
    const char *key = side == BASELINE ? "baseline_value" : "candidate_value";
    double in_rows = 0, in_calls = 0;
    for (uint32_t id = 1; id < builder->tree->function_count; id++)
        in_rows += fmax(pmx_number(rows[id], key, 0), 0);
    for (uint32_t id = 0; id < builder->calls.count; id++)
        if (rows[call_at(builder, id)->function])
            in_calls += call_at(builder, id)->self[side];
    for (uint32_t id = 0; id < builder->calls.count && in_rows > 0 && in_calls > 0; id++)
        call_at(builder, id)->self[side] *= in_rows / in_calls;
}

/* A call in which nothing was spent gets size 0, and so no place. */
static void add_up(struct builder *builder)
{
    for (uint32_t id = builder->calls.count; id--;) {
        struct call *call = call_at(builder, id), *parent = call_at(builder, call->parent);
        for (int side = 0; side < SIDES; side++) {
            call->total[side] += call->self[side];
            if (id)
                parent->total[side] += call->total[side];
        }
        call->size += !id || call->total[BASELINE] > 0 || call->total[CANDIDATE] > 0;
        if (id)
            parent->size += call->size;
    }
}

static int by_parent_and_total(const void *left, const void *right, void *context)
{
    const struct builder *builder = context;
    const struct call *a = call_at(builder, *(const uint32_t *)left);
    const struct call *b = call_at(builder, *(const uint32_t *)right);
    if (a->parent != b->parent)
        return a->parent < b->parent ? -1 : 1;
    if (a->total[CANDIDATE] != b->total[CANDIDATE])
        return a->total[CANDIDATE] < b->total[CANDIDATE] ? 1 : -1;
    return a->function < b->function ? -1 : 1;
}

static void put_in_order(struct builder *builder, uint32_t stack_count)
{
    struct calltree *tree = builder->tree;
    uint32_t count = builder->calls.count;
    AUTO_FREE uint32_t *order = xcalloc(count, sizeof *order);
    AUTO_FREE uint32_t *places = xcalloc(count, sizeof *places);
    for (uint32_t id = 0; id < count; id++)
        order[id] = id;
    qsort_r(order + 1, count - 1, sizeof *order, by_parent_and_total, builder);

    tree->call_count = call_at(builder, 0)->size;
    tree->calls = xcalloc(tree->call_count, sizeof *tree->calls);
    tree->calls[0] = *call_at(builder, 0);
    for (uint32_t i = 1, parent = 0, next = 1; i < count; i++) {
        struct call call = *call_at(builder, order[i]);
        if (!call.size)
            continue;
        if (call.parent != parent) {
            parent = call.parent;
            next = places[parent] + 1;
        }
        call.parent = places[parent];
        call.depth = tree->calls[call.parent].depth + 1;
        tree->calls[places[order[i]] = next] = call;
        next += call.size;
    }
    for (uint32_t stack = 0; stack < stack_count; stack++)
        tree->call_of_stack[stack] = places[tree->call_of_stack[stack]];
    struct waiting_call *waiting = tree->waiting_calls.items;
    for (uint32_t i = 0; i < tree->waiting_calls.count; i++)
        waiting[i].call = places[waiting[i].call];
}

/* Modules get their hues in the order of the area that they cover, so the program is usually warm.
 */
static void choose_hues(struct calltree *tree)
{
    static const uint32_t hues[] = {26, 205, 150, 50, 340, 180, 255, 95};
    struct strings modules = {0};
    AUTO_FREE uint32_t *module_of = xcalloc(tree->function_count, sizeof *module_of);
    AUTO_FREE double *areas = xcalloc(tree->function_count + 1, sizeof *areas);
    AUTO_FREE uint32_t *hue_of = xcalloc(tree->function_count + 1, sizeof *hue_of);
    for (uint32_t id = 0; id < tree->function_count; id++)
        module_of[id] = strings_intern(&modules, tree->functions[id].module);
    for (uint32_t call = 1; call < tree->call_count; call++)
        areas[module_of[tree->calls[call].function]] += tree->calls[call].total[CANDIDATE];
    size_t ranked = 0;
    for (; ranked < COUNT_OF(hues) - 1; ranked++) {
        uint32_t best = 0;
        for (uint32_t module = 1; module <= modules.count; module++)
            best = areas[module] > areas[best] ? module : best;
        if (!(areas[best] > 0))
            break;
        hue_of[best] = hues[ranked];
        areas[best] = 0;
    }
    uint32_t spread = ranked > 1 ? HUE_SPREAD : LONE_HUE_SPREAD;
    for (uint32_t id = 0; id < tree->function_count; id++) {
        struct function *function = &tree->functions[id];
        uint32_t base = hue_of[module_of[id]] ? hue_of[module_of[id]] : hues[ranked];
        function->hue = base - spread / 2 +
                        (uint32_t)(hash_bytes(function->name, strlen(function->name), 0) % spread);
    }
    strings_free(&modules);
}

static double own_change(const struct call *call)
{
    return call->self[CANDIDATE] - call->self[BASELINE];
}

/* A stack's own difference is no evidence: if one middle frame differs, all below it seem new. So
 * each function's sure change is spread over those of its calls that went the same way. */
static void find_sure_changes(struct calltree *tree, const pmx_value *comparison,
                              const pmx_value *const *rows)
{
    AUTO_FREE double *changes = xcalloc(tree->function_count, sizeof *changes);
    for (uint32_t id = 1; id < tree->function_count; id++)
        changes[id] = surely_changed(rows[id]) ? pmx_number(rows[id], "delta", 0) : 0;
    AUTO_FREE double *same_way = xcalloc(tree->function_count, sizeof *same_way);
    for (const struct call *call = tree->calls; call < tree->calls + tree->call_count; call++)
        if (own_change(call) * changes[call->function] > 0)
            same_way[call->function] += own_change(call);
    for (struct call *call = tree->calls + tree->call_count - 1; call > tree->calls; call--) {
        if (own_change(call) * changes[call->function] > 0)
            call->sure_change +=
                changes[call->function] * own_change(call) / same_way[call->function];
        tree->calls[call->parent].sure_change += call->sure_change;
    }
    /* The total has an interval of its own. */
    bool total_changed = pmx_number(comparison, "total_ci_low_pct", INFINITY) > 0 ||
                         pmx_number(comparison, "total_ci_high_pct", INFINITY) < 0;
    struct call *root = tree->calls;
    root->sure_change = total_changed ? root->total[CANDIDATE] - root->total[BASELINE] : 0;
}

void calltree_build(const struct job *job, struct calltree *tree)
{
    struct builder builder = {.tree = tree, .calls = RECORDS(struct call, 2 * sizeof(uint32_t))};
    if (job->baseline)
        tree->matching = matching_new(job->baseline, job->result);
    else
        tree->rollup = rollup_new(job->result, BY_FUNCTION, NULL);
    tree->waiting_calls = RECORDS(struct waiting_call, sizeof(struct waiting_key));
    if (!job->baseline)
        list_waits(tree, job->result);
    name_functions(tree);
    find_call(&builder, 0, 0);

    uint32_t stack_count;
    if (job->baseline)
        free(add_side(&builder, BASELINE, job->baseline,
                      find_metric(job->baseline, job->metric.name), &stack_count));
    tree->call_of_stack = add_side(&builder, CANDIDATE, job->result, job->metric_id, &stack_count);
    AUTO_FREE const pmx_value **rows =
        job->comparison ? rows_of_functions(tree, job->comparison) : NULL;
    for (enum side side = BASELINE; rows && side < SIDES; side++)
        scale_to_rows(&builder, side, rows);
    add_up(&builder);
    put_in_order(&builder, stack_count);
    choose_hues(tree);
    if (rows)
        find_sure_changes(tree, job->comparison, rows);
    records_free(&builder.calls);
}

void calltree_free(struct calltree *tree)
{
    free(tree->calls);
    free(tree->functions);
    free(tree->call_of_stack);
    records_free(&tree->waiting_calls);
    strings_free(&tree->waits);
    if (tree->matching)
        matching_free(tree->matching);
    rollup_free(tree->rollup);
}

uint32_t calltree_function_of_frame(const struct calltree *tree, uint32_t frame)
{
    uint32_t row = rollup_row_of_frame(tree->rollup, frame);
    return row ? row : tree->unlisted;
}

uint32_t calltree_function_of_wait(struct calltree *tree, const char *wait)
{
    return tree->unlisted + number_of_wait(tree, wait);
}

uint32_t calltree_call_of(const struct job *job, struct calltree *tree,
                          const struct pmx_sample *sample)
{
    struct waiting_key key = waiting_key_of(job->result, sample->stack, sample->labels);
    uint32_t id = key.wait ? records_find(&tree->waiting_calls, &key) : 0;
    if (id)
        return ((struct waiting_call *)records_at(&tree->waiting_calls, id))->call;
    return tree->call_of_stack[sample->stack];
}

void calltree_path(const struct calltree *tree, uint32_t call, uint32_t *path)
{
    for (; call; call = tree->calls[call].parent)
        path[tree->calls[call].depth - 1] = tree->calls[call].function;
}
