#include "plugins/common/gpu/activity.h"

#include "plugins/common/gpu/table_writer.h"
#include <profmux/sdk/intern.h>
#include <profmux/sdk/values.h>

#include <math.h>
#include <stdio.h>

#define CATEGORY_COUNT 4

static const char *const category_names[CATEGORY_COUNT] = {"kernel", "transfer", "api", "marker"};

struct row {
    uint32_t category, name, module, pid, tid, process; /* the key */
    struct tally tally;
    uint32_t stack, labels;
};
#define ROW_KEY offsetof(struct row, tally)
#define SUMMARY_KEY offsetof(struct row, pid)

struct counter {
    uint32_t name; /* the key */
    struct pmx_metric metric;
    uint32_t id;
};

struct reading {
    uint32_t row, counter; /* the key */
    double sum;
    uint64_t count;
};

struct interval {
    uint64_t start, end, bytes, work_items;
    uint32_t row, track, result, calls, group_size, order;
};

struct activity {
    struct strings texts;
    struct records rows, counters, readings;
    struct interval *intervals;
    size_t interval_count, interval_capacity;
    struct tally totals[CATEGORY_COUNT];
    double unlisted[CATEGORY_COUNT];
};

static const struct tally nothing = {NAN, NAN, NAN, NAN, NAN, NAN};

struct tally tally_of(double calls, double seconds)
{
    return (struct tally){calls, seconds, seconds / calls, seconds / calls, NAN, NAN};
}

static double plus(double a, double b)
{
    if (isnan(a))
        return b;
    return isnan(b) ? a : a + b;
}

static void tally_add(struct tally *sum, const struct tally *more)
{
    *sum = (struct tally){plus(sum->calls, more->calls), plus(sum->seconds, more->seconds),
                          fmin(sum->min, more->min),     fmax(sum->max, more->max),
                          plus(sum->bytes, more->bytes), plus(sum->failed, more->failed)};
}

struct activity *activity_new(void)
{
    struct activity *activity = xcalloc(1, sizeof *activity);
    activity->rows = RECORDS(struct row, ROW_KEY);
    activity->counters = RECORDS(struct counter, sizeof(uint32_t));
    activity->readings = RECORDS(struct reading, offsetof(struct reading, sum));
    for (size_t i = 0; i < CATEGORY_COUNT; i++)
        activity->totals[i] = nothing;
    return activity;
}

void activity_free_indirect(struct activity **activity)
{
    strings_free(&(*activity)->texts);
    records_free(&(*activity)->rows);
    records_free(&(*activity)->counters);
    records_free(&(*activity)->readings);
    free((*activity)->intervals);
    free(*activity);
}

static uint32_t intern_row(struct records *rows, const struct row *key, const struct tally *tally)
{
    uint32_t known = rows->count, id = records_intern(rows, key);
    struct row *row = records_at(rows, id);
    if (id > known)
        row->tally = nothing;
    tally_add(&row->tally, tally);
    return id;
}

static uint32_t add_to_row(struct activity *activity, const struct subject *subject,
                           const struct tally *tally)
{
    struct strings *texts = &activity->texts;
    struct row key = {
        .category = subject->category,
        .name =
            strings_intern(texts, subject->name && *subject->name ? subject->name : "[unnamed]"),
        .module = strings_intern(texts, subject->module),
        .pid = subject->pid,
        .tid = subject->tid,
        .process = strings_intern(texts, subject->process),
    };
    tally_add(&activity->totals[subject->category], tally);
    return intern_row(&activity->rows, &key, tally);
}

void activity_add_tally(struct activity *activity, const struct subject *subject,
                        struct tally tally)
{
    add_to_row(activity, subject, &tally);
}

static double known(uint64_t number)
{
    return number ? (double)number : NAN;
}

void activity_add_span(struct activity *activity, const struct subject *subject,
                       const struct span *span)
{
    uint64_t end = span->end > span->start ? span->end : span->start;
    uint64_t nanoseconds = span->inside ? span->inside : end - span->start;
    struct tally tally = tally_of(span->calls ? span->calls : 1, (double)nanoseconds / 1e9);
    tally.bytes = known(span->bytes);
    tally.failed = span->result ? span->failed * tally.calls : NAN;
    GROW(activity->intervals, activity->interval_capacity, activity->interval_count + 1);
    activity->intervals[activity->interval_count] = (struct interval){
        .start = span->start,
        .end = end,
        .bytes = span->bytes,
        .work_items = span->work_items,
        .row = add_to_row(activity, subject, &tally),
        .track = strings_intern(&activity->texts, span->track),
        .result = strings_intern(&activity->texts, span->result),
        .calls = span->calls > 1 ? span->calls : 0,
        .group_size = (uint32_t)span->group_size,
        .order = (uint32_t)activity->interval_count,
    };
    activity->interval_count++;
}

uint32_t activity_row(struct activity *activity, const struct subject *subject)
{
    return add_to_row(activity, subject, &nothing);
}

void activity_add_counter(struct activity *activity, uint32_t row, const struct pmx_metric *metric,
                          double value)
{
    if (!isfinite(value))
        return;
    uint32_t name = strings_intern(&activity->texts, metric->name);
    struct reading key = {.row = row, .counter = records_intern(&activity->counters, &name)};
    struct counter *counter = records_at(&activity->counters, key.counter);
    counter->metric = *metric;
    counter->metric.name = strings_at(&activity->texts, name);
    struct reading *reading =
        records_at(&activity->readings, records_intern(&activity->readings, &key));
    reading->sum += value;
    reading->count++;
}

void activity_add_unlisted(struct activity *activity, enum category category, double seconds)
{
    activity->unlisted[category] += seconds;
}

bool activity_has(const struct activity *activity, enum category category)
{
    return !isnan(activity->totals[category].calls);
}

/* ---- The profile ---- */

static void add_value(pmx_result *result, const struct row *row, uint32_t metric, double value,
                      uint64_t weight)
{
    struct pmx_sample sample = {.size = sizeof sample,
                                .stack = row->stack,
                                .labels = row->labels,
                                .metric = metric,
                                .value = value,
                                .count = weight};
    if (isfinite(value))
        pmx->add_sample(result, &sample);
}

static uint32_t sum_metric(pmx_result *result, const char *name, const char *unit)
{
    struct pmx_metric metric = {.size = sizeof metric, .name = name, .unit = unit};
    return pmx->add_metric(result, &metric);
}

static void place_rows(struct activity *activity, pmx_result *result)
{
    const struct strings *texts = &activity->texts;
    for (uint32_t id = 1; id <= activity->rows.count; id++) {
        struct row *row = records_at(&activity->rows, id);
        if (row->category == CATEGORY_MARKER)
            continue;
        struct pmx_frame frame = {.size = sizeof frame,
                                  .function = strings_at(texts, row->name),
                                  .module = strings_at(texts, row->module)};
        struct pmx_labels labels = {.size = sizeof labels,
                                    .pid = row->pid,
                                    .tid = row->tid,
                                    .process = strings_at(texts, row->process)};
        row->stack = pmx->add_stack(result, 0, pmx->add_frame(result, &frame));
        row->labels = row->pid || row->tid ? pmx->add_labels(result, &labels) : 0;
    }
}

/* A metric of the rows of some categories, if any of them has a value in that field. */
static void write_field(const struct activity *activity, pmx_result *result, const char *name,
                        const char *unit, size_t field, enum category first, enum category last)
{
    uint32_t metric = 0;
    for (uint32_t id = 1; id <= activity->rows.count; id++) {
        const struct row *row = records_at(&activity->rows, id);
        double value = *(const double *)((const char *)&row->tally + field);
        if (row->category < first || row->category > last || isnan(value))
            continue;
        metric = metric ? metric : sum_metric(result, name, unit);
        add_value(result, row, metric, value, 0);
    }
    for (size_t i = first; metric && field == offsetof(struct tally, seconds) && i <= last; i++)
        if (activity->unlisted[i] > 0)
            add_value(result, &(struct row){0}, metric, activity->unlisted[i], 0);
}
#define WRITE_FIELD(name, unit, field, first, last)                                                \
    write_field(activity, result, name, unit, offsetof(struct tally, field), first, last)

static void write_counters(const struct activity *activity, pmx_result *result)
{
    for (uint32_t id = 1; id <= activity->readings.count; id++) {
        const struct reading *reading = records_at(&activity->readings, id);
        struct counter *counter = records_at(&activity->counters, reading->counter);
        counter->id = counter->id ? counter->id : pmx->add_metric(result, &counter->metric);
        uint64_t weight = counter->metric.aggregate == PMX_MEAN ? reading->count : 0;
        add_value(result, records_at(&activity->rows, reading->row), counter->id,
                  weight ? reading->sum / (double)weight : reading->sum, weight);
    }
}

/* The first metric that has values is the default one. */
static void write_profile(struct activity *activity, pmx_result *result)
{
    place_rows(activity, result);
    WRITE_FIELD("gpu_time", "seconds", seconds, CATEGORY_KERNEL, CATEGORY_TRANSFER);
    WRITE_FIELD("api_time", "seconds", seconds, CATEGORY_API, CATEGORY_API);
    write_counters(activity, result);
    WRITE_FIELD("calls", "count", calls, CATEGORY_KERNEL, CATEGORY_API);
    WRITE_FIELD("bytes", "bytes", bytes, CATEGORY_TRANSFER, CATEGORY_TRANSFER);
}

/* ---- Tables and facts ---- */

static int longest_first(const void *a, const void *b)
{
    const struct row *x = a, *y = b;
    double first = plus(x->tally.seconds, 0), second = plus(y->tally.seconds, 0);
    return first != second ? (first < second) - (first > second)
                           : (x->name > y->name) - (x->name < y->name);
}

static void write_summary(const struct activity *activity, pmx_result *result,
                          enum category category)
{
    struct records merged = RECORDS(struct row, SUMMARY_KEY);
    for (uint32_t id = 1; id <= activity->rows.count; id++) {
        const struct row *row = records_at(&activity->rows, id);
        if (row->category == category && !isnan(row->tally.calls))
            intern_row(&merged, row, &row->tally);
    }
    if (merged.count)
        qsort(merged.items, merged.count, merged.item_size, longest_first);
    AUTO_FREE char *name = xasprintf("%s_summary", category_names[category]);
    struct table_writer writer = {.result = result, .name = name};
    for (uint32_t id = 1; id <= merged.count; id++) {
        const struct row *row = records_at(&merged, id);
        const struct tally *tally = &row->tally;
        write_text_cell(&writer, "name", strings_at(&activity->texts, row->name));
        write_number_cell(&writer, "calls", "count", tally->calls);
        write_number_cell(&writer, "total", "seconds", tally->seconds);
        write_number_cell(&writer, "mean", "seconds", tally->seconds / tally->calls);
        write_number_cell(&writer, "min", "seconds", tally->min);
        write_number_cell(&writer, "max", "seconds", tally->max);
        write_number_cell(&writer, "failed", "count", tally->failed);
        write_number_cell(&writer, "bytes", "bytes", tally->bytes);
        write_number_cell(&writer, "rate", "GB/s", tally->bytes / tally->seconds / 1e9);
        if (category <= CATEGORY_TRANSFER)
            write_text_cell(&writer, "device", strings_at(&activity->texts, row->module));
        end_table_row(&writer);
    }
    records_free(&merged);
}

static int earliest_first(const void *a, const void *b)
{
    const struct interval *x = a, *y = b;
    return x->start != y->start ? (x->start > y->start) - (x->start < y->start)
                                : (x->order > y->order) - (x->order < y->order);
}

static uint64_t write_trace(struct activity *activity, pmx_result *result)
{
    if (!activity->interval_count)
        return 0;
    qsort(activity->intervals, activity->interval_count, sizeof *activity->intervals,
          earliest_first);
    uint64_t origin = activity->intervals[0].start, last = origin;
    const struct strings *texts = &activity->texts;
    struct table_writer writer = {.result = result, .name = "trace"};
    for (size_t i = 0; i < activity->interval_count; i++) {
        const struct interval *interval = &activity->intervals[i];
        const struct row *row = records_at(&activity->rows, interval->row);
        char thread[32];
        snprintf(thread, sizeof thread, "%sthread %u",
                 row->category == CATEGORY_MARKER ? "markers of " : "", row->tid);
        write_text_cell(&writer, "name", strings_at(texts, row->name));
        write_text_cell(&writer, "category", category_names[row->category]);
        write_number_cell(&writer, "pid", NULL, row->pid);
        write_text_cell(&writer, "track",
                        interval->track ? strings_at(texts, interval->track) : thread);
        write_number_cell(&writer, "start", "seconds", (double)(interval->start - origin) / 1e9);
        write_number_cell(&writer, "duration", "seconds",
                          (double)(interval->end - interval->start) / 1e9);
        write_text_cell(&writer, "result", strings_at(texts, interval->result));
        write_number_cell(&writer, "calls", "count", known(interval->calls));
        write_number_cell(&writer, "bytes", "bytes", known(interval->bytes));
        write_number_cell(&writer, "work_items", "count", known(interval->work_items));
        write_number_cell(&writer, "group_size", "count", known(interval->group_size));
        end_table_row(&writer);
        last = interval->end > last ? interval->end : last;
    }
    pmx_put_number(pmx_map(pmx->result_info(result), "metrics"), "traced_sec",
                   (double)(last - origin) / 1e9);
    return origin;
}

static void write_totals(const struct activity *activity, pmx_result *result)
{
    pmx_value *info = pmx->result_info(result);
    for (enum category i = CATEGORY_KERNEL; i <= CATEGORY_API; i++) {
        const struct tally *total = &activity->totals[i];
        AUTO_FREE char *calls = xasprintf("%s_calls", category_names[i]);
        AUTO_FREE char *time = xasprintf("%s_time_sec", category_names[i]);
        if (isfinite(total->calls))
            pmx_put_number(pmx_map(info, "metrics"), calls, total->calls);
        if (isfinite(total->seconds) && i != CATEGORY_API) /* that is the metric api_time */
            pmx_put_number(pmx_map(info, "metrics"), time, total->seconds + activity->unlisted[i]);
    }
    const struct tally *totals = activity->totals;
    if (!isnan(totals[CATEGORY_API].seconds) &&
        !isnan(plus(totals[CATEGORY_KERNEL].seconds, totals[CATEGORY_TRANSFER].seconds)))
        add_line(
            info, "notes",
            "gpu_time is the device's time in kernels and transfers; the metric api_time ranks "
            "the host's API calls");
}

uint64_t activity_write(struct activity *activity, pmx_result *result)
{
    write_profile(activity, result);
    write_totals(activity, result);
    for (enum category i = CATEGORY_KERNEL; i <= CATEGORY_MARKER; i++)
        write_summary(activity, result, i);
    return write_trace(activity, result);
}
