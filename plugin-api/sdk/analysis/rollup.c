#include <profmux/sdk/rollup.h>

#include <profmux/sdk/intern.h>
#include <profmux/sdk/text.h>
#include <profmux/sdk/values.h>

#include <math.h>
#include <string.h>

#define INCLUSIVE_SUFFIX ".inclusive"

/* A result holds each string once, so equal texts have equal addresses. */
struct row {
    const char *name, *module, *file;
    uint64_t number;
    uint32_t member; /* past the key: the frame or labels that name the row */
};

struct cell {
    double sum;
    uint64_t count;
    bool seen;
};

struct column {
    struct pmx_metric metric;
    struct cell *cells; /* by row */
    double *inclusive;  /* by row; made when asked for */
    uint32_t inclusive_metric;
};

struct rollup {
    const pmx_result *result;
    bool by_labels, stacks;
    bool (*keep)(const struct pmx_frame *leaf);
    struct records rows;
    uint32_t *row_of; /* by frame or labels id */
    uint32_t members;
    struct column *columns; /* by metric id */
    uint32_t metrics;
};

static const struct pmx_frame no_frame = {
    .size = sizeof no_frame, .function = "", .module = "", .file = "", .build_id = ""};
static const struct pmx_labels no_labels = {
    .size = sizeof no_labels, .process = "", .thread = "", .command = "", .wait = ""};

static struct pmx_frame frame_at(const pmx_result *result, uint32_t id)
{
    struct pmx_frame frame = no_frame;
    pmx->get_frame(result, id, &frame);
    return frame;
}

static uint32_t leaf_of(const pmx_result *result, uint32_t stack)
{
    uint32_t parent, frame;
    return pmx->get_stack(result, stack, &parent, &frame) ? frame : 0;
}

static bool key_of(const struct rollup *rollup, enum grouping grouping, uint32_t id,
                   struct row *key)
{
    struct pmx_frame frame = no_frame;
    struct pmx_labels labels = no_labels;
    if (!rollup->by_labels && !pmx->get_frame(rollup->result, id, &frame))
        return false;
    if (rollup->by_labels && id && !pmx->get_labels(rollup->result, id, &labels))
        return false;
    uint64_t process = (uint64_t)labels.rank << 32 | labels.pid;
    switch (grouping) {
    case BY_FUNCTION:
        *key = (struct row){.name = frame.function, .module = frame.module};
        break;
    case BY_MODULE:
        *key = (struct row){.module = frame.module};
        break;
    case BY_LINE:
        *key = (struct row){frame.function, frame.module, frame.file, frame.line, 0};
        break;
    case BY_FILE: /* code without a file has a row for each module */
        *key =
            *frame.file ? (struct row){.file = frame.file} : (struct row){.module = frame.module};
        break;
    case BY_WAIT:
        *key = (struct row){.name = *labels.wait ? labels.wait : NULL};
        break;
    case BY_THREAD:
        *key = (struct row){.name = labels.tid || !*labels.thread ? NULL : labels.thread,
                            .number = (uint64_t)labels.rank << 32 | labels.tid};
        break;
    case BY_PROCESS:
        *key = (struct row){.name = *labels.process ? labels.process : NULL, .number = process};
        break;
    case BY_RANK:
        *key = (struct row){.number = labels.rank};
        break;
    }
    return true;
}

static void make_rows(struct rollup *rollup, enum grouping grouping)
{
    size_t capacity = 0;
    GROW(rollup->row_of, capacity, 1);
    rollup->row_of[0] = 0;
    struct row key;
    for (uint32_t id = rollup->by_labels ? 0 : 1; key_of(rollup, grouping, id, &key); id++) {
        GROW(rollup->row_of, capacity, (size_t)id + 1);
        rollup->members = id;
        rollup->row_of[id] = 0;
        if (!rollup->by_labels && same(key.name, UNLISTED_FRAME))
            continue;
        rollup->row_of[id] = records_intern(&rollup->rows, &key);
        struct row *row = records_at(&rollup->rows, rollup->row_of[id]);
        if (!row->member)
            row->member = id;
    }
}

static void make_columns(struct rollup *rollup)
{
    size_t capacity = 0;
    struct pmx_metric metric = {.size = sizeof metric};
    GROW(rollup->columns, capacity, 1);
    while (pmx->get_metric(rollup->result, rollup->metrics + 1, &metric)) {
        GROW(rollup->columns, capacity, (size_t)++rollup->metrics + 1);
        rollup->columns[rollup->metrics] = (struct column){
            .metric = metric,
            .cells = xcalloc((size_t)rollup->rows.count + 1, sizeof(struct cell)),
        };
    }
}

static void add_samples(struct rollup *rollup)
{
    AUTO_FREE double *weights = xcalloc((size_t)rollup->members + 1, sizeof *weights);
    struct pmx_sample sample = {.size = sizeof sample};
    for (uint32_t id = 1; pmx->get_sample(rollup->result, id, &sample); id++) {
        const struct column *column = &rollup->columns[sample.metric];
        double amount = sample.value;
        if (column->metric.aggregate == PMX_MEAN)
            amount *= (double)sample.count;
        column->cells[0].sum += amount;
        column->cells[0].count += sample.count;
        uint32_t row = rollup_row_of_sample(rollup, &sample);
        if (!row)
            continue;
        column->cells[row].sum += amount;
        column->cells[row].count += sample.count;
        column->cells[row].seen = true;
        if (sample.metric == 1) {
            uint32_t member =
                rollup->by_labels ? sample.labels : leaf_of(rollup->result, sample.stack);
            struct row *named = records_at(&rollup->rows, row);
            weights[member] += fabs(amount);
            if (weights[member] > weights[named->member])
                named->member = member;
        }
    }
}

struct rollup *rollup_new(const pmx_result *result, enum grouping grouping,
                          bool (*keep)(const struct pmx_frame *leaf))
{
    struct rollup *rollup = xmalloc(sizeof *rollup);
    *rollup = (struct rollup){
        .result = result,
        .by_labels = groups_by_labels(grouping),
        .stacks = has_stacks(result),
        .keep = keep,
        .rows = RECORDS(struct row, offsetof(struct row, member)),
    };
    make_rows(rollup, grouping);
    make_columns(rollup);
    add_samples(rollup);
    /* A tool's own inclusive values count the callees that `focus` has left out. */
    const pmx_value *facts = pmx->result_info((pmx_result *)result);
    bool is_focused = pmx_get(pmx_get(facts, "selection"), "focus");
    for (uint32_t id = 1; id <= rollup->metrics; id++) {
        const struct pmx_metric *metric = &rollup->columns[id].metric;
        if (!is_inclusive_metric(metric) || grouping != BY_FUNCTION || is_focused)
            continue;
        AUTO_FREE char *own =
            xstrndup(metric->name, strlen(metric->name) - strlen(INCLUSIVE_SUFFIX));
        uint32_t own_id = find_metric(result, own);
        if (own_id)
            rollup->columns[own_id].inclusive_metric = id;
    }
    return rollup;
}

void rollup_free(struct rollup *rollup)
{
    if (!rollup)
        return;
    for (uint32_t id = 1; id <= rollup->metrics; id++) {
        free(rollup->columns[id].cells);
        free(rollup->columns[id].inclusive);
    }
    free(rollup->columns);
    free(rollup->row_of);
    records_free(&rollup->rows);
    free(rollup);
}

void rollup_free_indirect(struct rollup **rollup)
{
    rollup_free(*rollup);
}

uint32_t rollup_rows(const struct rollup *rollup)
{
    return rollup->rows.count;
}

uint32_t rollup_row_of_frame(const struct rollup *rollup, uint32_t frame)
{
    return !rollup->by_labels && frame <= rollup->members ? rollup->row_of[frame] : 0;
}

uint32_t rollup_row_of_sample(const struct rollup *rollup, const struct pmx_sample *sample)
{
    uint32_t leaf = leaf_of(rollup->result, sample->stack);
    if (rollup->keep && leaf) {
        struct pmx_frame frame = frame_at(rollup->result, leaf);
        if (!rollup->keep(&frame))
            return 0;
    }
    return rollup->row_of[rollup->by_labels ? sample->labels : leaf];
}

static uint32_t member_of(const struct rollup *rollup, uint32_t row)
{
    return row ? ((const struct row *)records_at(&rollup->rows, row))->member : 0;
}

struct pmx_frame rollup_frame(const struct rollup *rollup, uint32_t row)
{
    return frame_at(rollup->result, rollup->by_labels ? 0 : member_of(rollup, row));
}

struct pmx_labels rollup_labels(const struct rollup *rollup, uint32_t row)
{
    struct pmx_labels labels = no_labels;
    if (rollup->by_labels)
        pmx->get_labels(rollup->result, member_of(rollup, row), &labels);
    return labels;
}

static double ratio(const struct pmx_metric *metric, double numerator, double denominator)
{
    return denominator != 0 ? metric->scale * numerator / denominator : NAN;
}

double rollup_value(const struct rollup *rollup, uint32_t row, uint32_t metric)
{
    if (!metric || metric > rollup->metrics)
        return NAN;
    const struct column *column = &rollup->columns[metric];
    struct cell cell = column->cells[row];
    if (column->metric.aggregate == PMX_RATIO)
        return ratio(&column->metric, rollup->columns[column->metric.numerator].cells[row].sum,
                     rollup->columns[column->metric.denominator].cells[row].sum);
    if (column->metric.aggregate == PMX_MEAN)
        return cell.count ? cell.sum / (double)cell.count : NAN;
    return cell.sum;
}

uint64_t rollup_samples(const struct rollup *rollup, uint32_t row, uint32_t metric)
{
    if (!metric || metric > rollup->metrics || rollup->columns[metric].metric.aggregate != PMX_SUM)
        return 0;
    return rollup->columns[metric].cells[row].count;
}

static double inclusive_sum(struct rollup *rollup, uint32_t row, uint32_t metric)
{
    struct column *column = &rollup->columns[metric];
    if (!row || (rollup->stacks && rollup->by_labels))
        return column->cells[row].sum;
    if (!rollup->stacks)
        return rollup_value(rollup, row, column->inclusive_metric);
    if (!column->inclusive) {
        uint32_t stacks = pmx->result_count(rollup->result, PMX_STACKS);
        AUTO_FREE uint32_t *keys = xcalloc((size_t)stacks + 1, sizeof *keys);
        for (uint32_t stack = 1; stack <= stacks; stack++)
            keys[stack] = rollup->row_of[leaf_of(rollup->result, stack)];
        column->inclusive = sum_through(rollup->result, metric, keys, rollup->rows.count);
    }
    return column->inclusive[row];
}

double rollup_inclusive(struct rollup *rollup, uint32_t row, uint32_t metric)
{
    if (!metric || metric > rollup->metrics)
        return NAN;
    const struct pmx_metric *about = &rollup->columns[metric].metric;
    if (about->aggregate == PMX_RATIO)
        return ratio(about, inclusive_sum(rollup, row, about->numerator),
                     inclusive_sum(rollup, row, about->denominator));
    return about->aggregate == PMX_SUM ? inclusive_sum(rollup, row, metric) : NAN;
}

struct ranked {
    double value, own;
    uint32_t row;
};

static int by_rank(const void *left, const void *right)
{
    const struct ranked *a = left, *b = right;
    if (a->value != b->value)
        return a->value > b->value ? -1 : 1;
    if (a->own != b->own) /* of two with one inclusive value, the caller has less of its own */
        return a->own < b->own ? -1 : 1;
    return a->row < b->row ? -1 : 1;
}

bool rollup_knows(const struct rollup *rollup, uint32_t row, uint32_t metric)
{
    const struct cell *cells = rollup->columns[metric].cells;
    if (rollup->columns[metric].metric.aggregate != PMX_SUM)
        return !isnan(rollup_value(rollup, row, metric));
    return cells[row].seen || cells[0].count || cells[0].sum == 0;
}

uint32_t *rollup_ranking(struct rollup *rollup, uint32_t metric, bool inclusive)
{
    AUTO_FREE struct ranked *ranked = xcalloc(rollup->rows.count, sizeof *ranked);
    size_t count = 0;
    for (uint32_t row = 1; row <= rollup->rows.count; row++) {
        double own = rollup_value(rollup, row, metric);
        double value = inclusive ? rollup_inclusive(rollup, row, metric) : own;
        const struct column *column = &rollup->columns[metric];
        if (!isnan(value) &&
            (value != 0 || column->cells[row].seen || column->metric.aggregate != PMX_SUM))
            ranked[count++] = (struct ranked){value, isnan(own) ? 0 : own, row};
    }
    qsort(ranked, count, sizeof *ranked, by_rank);
    uint32_t *rows = xcalloc(count + 1, sizeof *rows);
    for (size_t i = 0; i < count; i++)
        rows[i] = ranked[i].row;
    return rows;
}

struct node {
    uint32_t parent, child, sibling;
    double sum;
};

double *sum_through(const pmx_result *result, uint32_t metric, const uint32_t *keys,
                    uint32_t key_count)
{
    uint32_t stacks = pmx->result_count(result, PMX_STACKS), frame;
    AUTO_FREE struct node *nodes = xcalloc((size_t)stacks + 1, sizeof *nodes);
    struct pmx_sample sample = {.size = sizeof sample};
    for (uint32_t id = 1; pmx->get_sample(result, id, &sample); id++)
        if (sample.metric == metric)
            nodes[sample.stack].sum += sample.value;
    for (uint32_t id = stacks; id; id--) {
        pmx->get_stack(result, id, &nodes[id].parent, &frame);
        struct node *parent = &nodes[nodes[id].parent];
        parent->sum += nodes[id].sum;
        nodes[id].sibling = parent->child;
        parent->child = id;
    }

    /* Depth first: a key counts where it is not already among the ancestors. */
    double *sums = xcalloc((size_t)key_count + 1, sizeof *sums);
    AUTO_FREE uint32_t *open = xcalloc((size_t)key_count + 1, sizeof *open);
    for (uint32_t id = nodes[0].child; id;) {
        if (!open[keys[id]]++)
            sums[keys[id]] += nodes[id].sum;
        uint32_t next = nodes[id].child;
        for (; id && !next; id = nodes[id].parent) {
            open[keys[id]]--;
            next = nodes[id].sibling;
        }
        id = next;
    }
    return sums;
}

bool has_stacks(const pmx_result *result)
{
    uint32_t parent, frame;
    for (uint32_t id = 1; pmx->get_stack(result, id, &parent, &frame); id++)
        if (parent && !(frame_at(result, frame).flags & PMX_FRAME_INLINED) &&
            !(frame_at(result, leaf_of(result, parent)).flags & PMX_FRAME_SCRIPT_LINE))
            return true;
    return false;
}

uint32_t find_metric(const pmx_result *result, const char *name)
{
    struct pmx_metric metric = {.size = sizeof metric};
    for (uint32_t id = 1; pmx->get_metric(result, id, &metric); id++)
        if (same(metric.name, name))
            return id;
    return 0;
}

uint32_t choose_metric(const pmx_result *result, const char *name)
{
    AUTO_BUF struct buf names = {0};
    struct pmx_metric metric = {.size = sizeof metric};
    for (uint32_t id = 1; pmx->get_metric(result, id, &metric); id++) {
        if (!name || same(metric.name, name))
            return id;
        if (!is_inclusive_metric(&metric))
            buf_join(&names, ", ", metric.name);
    }
    AUTO_FREE char *hint = xasprintf("Its metrics are: %s.", buf_text(&names));
    if (names.length)
        pmx->fail(PMX_INVALID_ARGUMENT, hint, "the result has no metric '%s'", name);
    else
        pmx->fail(PMX_INVALID_ARGUMENT, "Its summary shows what it holds.",
                  "the result has no profile of functions");
    return 0;
}

bool is_inclusive_metric(const struct pmx_metric *metric)
{
    return ends_with(metric->name, INCLUSIVE_SUFFIX);
}
