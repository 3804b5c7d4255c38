#include "plugins/vtune/profile.h"

#include <profmux/sdk/rollup.h>

#include <math.h>
#include <string.h>

#define LITTLE_CPU_SEC 0.1 /* ten samples at VTune's default interval */
#define MAX_GAP_NOTES 3
#define ROWS_WITH_ZEROS 10000 /* below them, zeros are most of a table, and change no sum */

struct level {
    size_t indent;
    uint32_t stack;
};

static uint32_t add_cpu_time_metric(pmx_result *result)
{
    struct pmx_metric metric = {.size = sizeof metric, .name = "cpu_time", .unit = "seconds"};
    return pmx->add_metric(result, &metric);
}

void add_unlisted_time(pmx_result *result, double seconds)
{
    struct pmx_sample sample = {
        .size = sizeof sample, .metric = add_cpu_time_metric(result), .value = seconds};
    if (seconds > 0)
        pmx->add_sample(result, &sample);
}

static uint32_t metric_of(pmx_result *result, struct measure *measure, const char *unit)
{
    struct pmx_metric metric = {
        .size = sizeof metric,
        .name = measure->name,
        .aggregate = measure->aggregate,
        .unit = unit ? unit : measure->unit,
    };
    if (!measure->metric)
        measure->metric = pmx->add_metric(result, &metric);
    return measure->metric;
}

int profile_begin(struct profile *profile, struct row_reader *reader)
{
    struct columns *columns = &profile->columns;
    read_columns(&reader->csv, columns);
    if (!columns->measure_count || (columns->total_share >= 0 && !columns->measures->certain))
        return text_fail(&reader->csv.text,
                         "Export the report with all its columns; a tree needs CPU Time:Self.",
                         "the table has no column with a function's own time or counts");
    profile->values = xcalloc(columns->measure_count, sizeof *profile->values);
    bool has_parts = false;
    for (size_t i = 0; i < columns->measure_count; i++) {
        struct measure *measure = &columns->measures[i];
        measure->left_out |= find_metric(profile->result, measure->name) != 0;
        has_parts |= measure->part_of_cpu_time;
    }
    if (has_parts && !find_metric(profile->result, "cpu_time")) {
        profile->cpu_time_metric = add_cpu_time_metric(profile->result);
        add_line(pmx->result_info(profile->result), "notes",
                 "The table has no CPU Time column: cpu_time is the sum of the effective, spin and "
                 "overhead times that it has.");
    }
    if (columns->measures->certain && !columns->measures->left_out)
        metric_of(profile->result, columns->measures, NULL);
    return PMX_OK;
}

/* ---- What a row is about -------------------------------------------------------------------- */

static const char *place(const struct profile *profile, const struct row_reader *reader,
                         enum place which)
{
    const char *text = csv_cell(&reader->csv, profile->columns.places[which]);
    return same(text, "[Unknown]") || same(text, "N/A*") ? "" : text;
}

static uint32_t whole_number(const char *text)
{
    return (uint32_t)strtoul(text, NULL, 10);
}

/* A thread is "NAME (TID: 42)". */
static uint32_t labels_of(const struct profile *profile, const struct row_reader *reader)
{
    AUTO_FREE char *thread = xstrdup(place(profile, reader, THREAD));
    char *id = strstr(thread, "(TID:");
    struct pmx_labels labels = {
        .size = sizeof labels,
        .pid = whole_number(place(profile, reader, PID)),
        .tid = whole_number(id ? id + strlen("(TID:") : place(profile, reader, TID)),
        .process = place(profile, reader, PROCESS),
    };
    if (id)
        *id = '\0';
    labels.thread = trim(thread);
    if (!labels.pid && !labels.tid && !*labels.process && !*labels.thread)
        return 0;
    return pmx->add_labels(profile->result, &labels);
}

static bool is_tree(const struct profile *profile)
{
    return profile->columns.places[FUNCTION_STACK] >= 0 && profile->columns.places[FUNCTION] < 0;
}

static const char *function_of(const struct profile *profile, const struct row_reader *reader)
{
    const int *places = profile->columns.places;
    if (is_tree(profile))
        return place(profile, reader, FUNCTION_STACK);
    return place(profile, reader, places[FUNCTION] < 0 && places[GROUP] == 0 ? GROUP : FUNCTION);
}

/* "[libc.so.6]" in libc.so.6, or "func@0x4010": code without a symbol. */
static bool is_unnamed(const char *function, const char *module)
{
    size_t length = strlen(module);
    return !*function || starts_with(function, "func@0x") ||
           same(function, "[Outside any known module]") ||
           (*function == '[' && strlen(function) == length + 2 &&
            !strncmp(function + 1, module, length));
}

static uint32_t frame_of(const struct profile *profile, const struct row_reader *reader)
{
    const char *module = place(profile, reader, MODULE),
               *path = place(profile, reader, MODULE_PATH);
    struct pmx_frame frame = {
        .size = sizeof frame,
        .function = function_of(profile, reader),
        .module = *path ? path : module,
        .file = place(profile, reader, SOURCE_FILE),
        .line = whole_number(place(profile, reader, SOURCE_LINE)),
    };
    const char *stand_in = *module ? module : frame.file;
    if (!*stand_in)
        stand_in = "unknown";
    AUTO_FREE char *made_up = *frame.function ? NULL : xasprintf("[%s]", stand_in);
    if (made_up)
        frame.function = made_up;
    return pmx->add_frame(profile->result, &frame);
}

/* The stack of a row of a top-down tree, where the blanks before a name give its depth. */
static uint32_t descend(struct profile *profile, struct row_reader *reader)
{
    size_t indent = reader->csv.indent;
    while (profile->depth && profile->levels[profile->depth - 1].indent >= indent)
        profile->depth--;
    if (profile->depth == MAX_TREE_DEPTH) {
        text_fail(&reader->csv.text, "Import the hotspots report instead.",
                  "the tree is deeper than %d levels", MAX_TREE_DEPTH);
        return 0;
    }
    uint32_t stack = profile->depth ? profile->levels[profile->depth - 1].stack : 0;
    if (profile->rows > 1 || !same(function_of(profile, reader), "Total"))
        stack = pmx->add_stack(profile->result, stack, frame_of(profile, reader));
    GROW(profile->levels, profile->level_capacity, profile->depth + 1);
    profile->levels[profile->depth++] = (struct level){indent, stack};
    return stack;
}

/* A leaf's own time and its share of the whole give the whole, even if rows are missing. */
static void watch_shares(struct profile *profile, struct row_reader *reader, double self,
                         bool deeper)
{
    double share;
    const char *unit;
    if (reader_value(reader, csv_cell(&reader->csv, profile->columns.total_share), &share, &unit))
        return;
    if (profile->rows == 1)
        profile->states_total = share == 100 && !same(unit, "seconds");
    if (!deeper && profile->last_share > profile->leaf_share) {
        profile->leaf_self = profile->last_self;
        profile->leaf_share = profile->last_share;
    }
    profile->last_self = self;
    profile->last_share = share;
}

/* ---- Values --------------------------------------------------------------------------------- */

static int read_values(struct profile *profile, struct row_reader *reader)
{
    for (size_t i = 0; i < profile->columns.measure_count; i++) {
        struct measure *measure = &profile->columns.measures[i];
        if (i && (size_t)measure->column >= reader->csv.count)
            break;
        profile->value_count = i + 1;
        const char *text = csv_cell(&reader->csv, measure->column), *unit;
        profile->values[i] = NAN;
        if (measure->left_out)
            continue;
        if (is_missing_cell(text) || (!measure->certain && !is_value(text))) {
            measure->gaps += (!i && measure->certain) || !is_missing_cell(text);
            continue;
        }
        if (reader_value(reader, text, &profile->values[i], &unit))
            return reader->csv.text.status;
        profile->values[i] *= measure->scale;
        if (isinf(profile->values[i]) ||
            (measure->certain && (profile->values[i] < 0 || same(unit, "percent"))))
            return text_fail(&reader->csv.text, "Export the report again, with -show-as values.",
                             "'%.40s' is no time or count", text);
        metric_of(profile->result, measure, unit);
    }
    return PMX_OK;
}

static double cpu_time_of_row(const struct profile *profile)
{
    double seconds = 0;
    for (size_t i = 0; i < profile->value_count; i++) {
        const struct measure *measure = &profile->columns.measures[i];
        if ((measure->part_of_cpu_time || (!i && same(measure->name, "cpu_time"))) &&
            profile->values[i] > 0)
            seconds += profile->values[i];
    }
    return seconds;
}

/* Where rows merge, cycles per instruction are weighted by instructions, and the rest by time. */
static uint64_t weight_of(const struct profile *profile, const struct measure *measure,
                          double seconds)
{
    double weight = seconds * 1e6;
    if (starts_with(measure->name, "CPI") && profile->columns.instructions >= 0 &&
        (size_t)profile->columns.instructions < profile->value_count)
        weight = profile->values[profile->columns.instructions];
    return weight > 1 ? (uint64_t)fmin(round(weight), 0x1p52) : 1;
}

static void add_samples(const struct profile *profile, struct pmx_sample sample, double seconds)
{
    sample.metric = profile->cpu_time_metric;
    sample.value = seconds;
    if (sample.metric)
        pmx->add_sample(profile->result, &sample);
    for (size_t i = 0; i < profile->value_count; i++) {
        const struct measure *measure = &profile->columns.measures[i];
        sample.metric = measure->metric;
        sample.value = profile->values[i] + 0.0; /* -0.0 is 0 */
        sample.count = measure->aggregate == PMX_MEAN ? weight_of(profile, measure, seconds) : 0;
        bool spared = i && !sample.value && !sample.count && profile->rows > ROWS_WITH_ZEROS;
        if (!isnan(sample.value) && !spared)
            pmx->add_sample(profile->result, &sample);
    }
}

/* In the callstacks report and the GUI's bottom-up view, callers repeat their function's time. */
static bool is_caller_row(const struct profile *profile, const struct row_reader *reader)
{
    if (profile->columns.bottom_up)
        return reader->csv.indent || starts_with(csv_cell(&reader->csv, 0), "\u2196");
    return !is_tree(profile) && *place(profile, reader, FUNCTION_STACK);
}

/* A sum that someone added in a spreadsheet. VTune gives each of its own rows a module. */
static bool is_total_row(const struct profile *profile, const struct row_reader *reader)
{
    const char *name = csv_cell(&reader->csv, profile->columns.places[FUNCTION]);
    if (profile->columns.places[FUNCTION] < 0 && profile->columns.places[GROUP] == 0)
        return same(function_of(profile, reader), "Total");
    if (profile->columns.places[FUNCTION] < 0 ||
        *csv_cell(&reader->csv, profile->columns.places[MODULE]))
        return false;
    if (profile->columns.places[MODULE] < 0)
        return same(name, "Total");
    return !*name || strcasestr(name, "total") || !strcasecmp(name, "sum");
}

int profile_add_row(struct profile *profile, struct row_reader *reader)
{
    if (is_caller_row(profile, reader)) {
        profile->skipped_callers++;
        return PMX_OK;
    }
    if (is_total_row(profile, reader)) {
        add_line(pmx->result_info(profile->result), "notes",
                 "A row of totals, which VTune does not write, is left out.");
        return PMX_OK;
    }
    if (same(place(profile, reader, PROCESS), profile->skipped_process) ||
        read_values(profile, reader))
        return reader->csv.text.status;
    profile->rows++;
    const char *function = function_of(profile, reader);
    double seconds = cpu_time_of_row(profile);
    struct pmx_sample sample = {.size = sizeof sample, .labels = labels_of(profile, reader)};
    if (is_tree(profile)) {
        size_t depth = profile->depth;
        sample.stack = descend(profile, reader);
        watch_shares(profile, reader, seconds, profile->depth > depth);
    } else if (!same(function, "[Others]")) {
        sample.stack = pmx->add_stack(profile->result, 0, frame_of(profile, reader));
    }
    add_samples(profile, sample, seconds);

    double weight = seconds > 0 ? seconds : fmax(profile->values[0], 0);
    bool unnamed = is_unnamed(function, place(profile, reader, MODULE));
    profile->cpu_time += seconds;
    profile->weight += weight;
    profile->unnamed_weight += unnamed ? weight : 0;
    profile->named_rows += !unnamed && sample.stack;
    return reader->csv.text.status;
}

/* ---- Notes ---------------------------------------------------------------------------------- */

static void explain_missing_names(const struct profile *profile, pmx_value *facts)
{
    const int *places = profile->columns.places;
    bool timed = profile->cpu_time_metric || same(profile->columns.measures->name, "cpu_time");
    if (places[FUNCTION] < 0 && places[FUNCTION_STACK] < 0)
        add_line(facts, "notes",
                 "The report is not grouped by function, so it names none. Add function to "
                 "-group-by to see them.");
    else if (!profile->named_rows && timed && profile->cpu_time < LITTLE_CPU_SEC)
        add_line(facts, "notes",
                 "No function is named, only [module] rows at most: the program used little CPU "
                 "(%.3g s). Give it more work, or use the config threading to see why it waits.",
                 profile->cpu_time);
    else if (profile->unnamed_weight > profile->weight / 2)
        add_line(facts, "notes",
                 "%.0f%% is in rows like [module] or func@0x..., because VTune found no symbols. "
                 "Build with -g and do not strip, or name the symbols' folder in search_dir.",
                 100 * profile->unnamed_weight / profile->weight);
}

static void add_missing_branches(const struct profile *profile, pmx_value *facts)
{
    /* Text reports round shares to 0.1 and times to 0.001. */
    if (!profile->states_total || profile->leaf_share < 1 || !(profile->leaf_self > 0))
        return;
    double least = 100 * (profile->leaf_self - 0.0005) / (profile->leaf_share + 0.05);
    double whole = 100 * profile->leaf_self / profile->leaf_share;
    if (profile->cpu_time >= 0.99 * least || !isfinite(whole))
        return;
    add_unlisted_time(profile->result, whole - profile->cpu_time);
    add_line(facts, "warnings",
             "The tree's rows hold only %.1f%% of its total: it is cut short, limited or "
             "collapsed. Shares are of the whole total.",
             100 * profile->cpu_time / whole);
}

void profile_finish(struct profile *profile)
{
    pmx_value *facts = pmx->result_info(profile->result);
    if (!profile->columns.measures->left_out)
        explain_missing_names(profile, facts);
    add_missing_branches(profile, facts);
    for (size_t i = 0, told = 0; i < profile->columns.measure_count && told < MAX_GAP_NOTES; i++) {
        const struct measure *measure = &profile->columns.measures[i];
        if (measure->metric && measure->gaps) {
            add_line(facts, "notes", "%s has no number in %zu of %zu rows.", measure->name,
                     measure->gaps, profile->rows);
            told++;
        }
    }
    if (profile->skipped_callers)
        add_line(facts, "notes",
                 "%zu rows of callers are left out, as they repeat the time of the row above. "
                 "Import the top-down report for stacks.",
                 profile->skipped_callers);
}

void profile_free(struct profile *profile)
{
    columns_free(&profile->columns);
    free(profile->values);
    free(profile->levels);
}
