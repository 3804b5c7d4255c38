#include "plugins/export/sheet.h"

#include "plugins/common/amount.h"
#include <profmux/sdk/rollup.h>
#include <profmux/sdk/tables.h>

#include <math.h>
#include <string.h>

/* ---- Building ------------------------------------------------------------------------------- */

static void name_sheet(struct sheet *sheet, const char *name, const char *title)
{
    sheet->name = xstrdup(name);
    sheet->title = xstrdup(title);
}

static void add_column(struct sheet *sheet, const char *name, const char *title, const char *unit,
                       enum column_kind kind)
{
    GROW(sheet->columns, sheet->column_capacity, sheet->width + 1);
    sheet->columns[sheet->width++] =
        (struct column){xstrdup(name), xstrdup(title), xstrdup(unit ? unit : ""), kind};
}

static union cell *add_row(struct sheet *sheet)
{
    GROW(sheet->cells, sheet->cell_capacity, (sheet->height + 1) * sheet->width + 1);
    return sheet->cells + sheet->height++ * sheet->width;
}

static void free_column(struct column *column)
{
    free(column->name);
    free(column->title);
    free(column->unit);
}

void sheet_free(struct sheet *sheet)
{
    for (size_t i = 0; i < sheet->width; i++)
        free_column(&sheet->columns[i]);
    free(sheet->columns);
    free(sheet->cells);
    free(sheet->name);
    free(sheet->title);
}

static bool is_empty_column(const struct sheet *sheet, size_t column)
{
    for (size_t row = 0; row < sheet->height; row++) {
        union cell cell = sheet_row(sheet, row)[column];
        if (is_text(&sheet->columns[column]) ? *cell.text != '\0' : !isnan(cell.number))
            return false;
    }
    return true;
}

static void drop_empty_columns(struct sheet *sheet)
{
    AUTO_FREE size_t *kept = xcalloc(sheet->width, sizeof *kept);
    size_t width = 0;
    for (size_t i = 0; i < sheet->width; i++) {
        if (i && is_empty_column(sheet, i))
            free_column(&sheet->columns[i]);
        else
            kept[width++] = i;
    }
    for (size_t row = 0; row < sheet->height; row++)
        for (size_t i = 0; i < width; i++)
            sheet->cells[row * width + i] = sheet_row(sheet, row)[kept[i]];
    for (size_t i = 0; i < width; i++)
        sheet->columns[i] = sheet->columns[kept[i]];
    sheet->width = width;
}

/* ---- A result's functions ------------------------------------------------------------------- */

static bool is_extra_metric(const struct job *job, uint32_t id, const struct pmx_metric *metric)
{
    return id != job->metric_id && !is_inclusive_metric(metric);
}

static void add_function_row(const struct job *job, struct rollup *rollup, uint32_t row,
                             struct sheet *sheet)
{
    uint32_t shown = job->metric_id;
    struct pmx_frame frame = rollup_frame(rollup, row);
    double value = rollup_value(rollup, row, shown), total = rollup_value(rollup, 0, shown);
    double to_percent = job->metric.aggregate == PMX_SUM && total > 0 ? 100 / total : NAN;
    union cell *cell = add_row(sheet);
    cell++->text = frame.function;
    cell++->text = base_name(frame.module);
    cell++->number = value;
    cell++->number = value * to_percent;
    cell++->number = rollup_inclusive(rollup, row, shown) * to_percent;
    if (!find_metric(job->result, "samples")) {
        bool sampled = job->metric.aggregate == PMX_SUM && rollup_samples(rollup, 0, shown);
        cell++->number = sampled ? (double)rollup_samples(rollup, row, shown) : NAN;
    }
    struct pmx_metric metric = {.size = sizeof metric};
    for (uint32_t id = 1; pmx->get_metric(job->result, id, &metric); id++)
        if (is_extra_metric(job, id, &metric))
            cell++->number = rollup_value(rollup, row, id);
    cell++->text = frame.file;
    cell->number = frame.line ? (double)frame.line : NAN;
}

void function_sheet(const struct job *job, size_t limit, struct sheet *sheet)
{
    name_sheet(sheet, "functions", "Functions");
    add_column(sheet, "function", "Function", NULL, FUNCTION);
    add_column(sheet, "module", "Module", NULL, NAME);
    add_column(sheet, job->metric.name, job->metric.name, job->metric.unit, AMOUNT);
    add_column(sheet, "percent", "Self", "percent", SHARE);
    add_column(sheet, "inclusive_percent", "With callees", "percent", SHARE);
    if (!find_metric(job->result, "samples"))
        add_column(sheet, "samples", "Samples", NULL, AMOUNT);
    struct pmx_metric metric = {.size = sizeof metric};
    for (uint32_t id = 1; pmx->get_metric(job->result, id, &metric); id++)
        if (is_extra_metric(job, id, &metric))
            add_column(sheet, metric.name, metric.name, metric.unit, AMOUNT);
    add_column(sheet, "file", "File", NULL, NAME);
    add_column(sheet, "line", "Line", NULL, NUMERAL);

    /* First those with a value of their own, then those that only call them. */
    AUTO_ROLLUP struct rollup *rollup = rollup_new(job->result, BY_FUNCTION, NULL);
    AUTO_FREE bool *listed = xcalloc(rollup_rows(rollup) + 1, sizeof *listed);
    for (int inclusive = 0; inclusive <= 1; inclusive++) {
        AUTO_FREE uint32_t *ranking = rollup_ranking(rollup, job->metric_id, inclusive);
        for (const uint32_t *row = ranking; *row; row++) {
            if (!listed[*row] && sheet->full_height++ < limit)
                add_function_row(job, rollup, *row, sheet);
            listed[*row] = true;
        }
    }
}

/* The imbalance of a parallel job: its slowest rank first. */
static void rank_sheet(const struct job *job, size_t limit, struct sheet *sheet)
{
    name_sheet(sheet, "ranks", "Ranks");
    add_column(sheet, "rank", "Rank", NULL, NUMERAL);
    add_column(sheet, job->metric.name, job->metric.name, job->metric.unit, AMOUNT);
    add_column(sheet, "percent_of_largest", "Of the largest", "percent", SHARE);
    AUTO_ROLLUP struct rollup *rollup = rollup_new(job->result, BY_RANK, NULL);
    AUTO_FREE uint32_t *ranking = rollup_ranking(rollup, job->metric_id, false);
    for (const uint32_t *row = ranking; *row; row++) {
        if (sheet->full_height++ >= limit)
            continue;
        union cell *cells = add_row(sheet);
        cells[0].number = rollup_labels(rollup, *row).rank;
        cells[1].number = rollup_value(rollup, *row, job->metric_id);
        cells[2].number = 100 * cells[1].number / rollup_value(rollup, ranking[0], job->metric_id);
    }
}

/* ---- A result's tables ---------------------------------------------------------------------- */

/* In the order of a report. One without a title is drawn instead, or is not for people. */
static const char *const known_tables[][2] = {
    {"findings", "Findings"},
    {"kernel_summary", "Kernels"},
    {"transfer_summary", "Transfers"},
    {"api_summary", "API calls"},
    {"occupancy", "Occupancy"},
    {"roofline_points", "Roofline points"},
    {"roofline_ceilings", "Roofline ceilings"},
    {"changes", "Changes"},
    {"history", "Results, newest first"},
    {"timechart", NULL},
    {"occupancy_curves", NULL},
    {"calls", NULL},
    {"trace", NULL},
};

static enum column_kind kind_of(const pmx_value *column)
{
    const char *name = pmx_text(column, "name", "");
    if (same(pmx_text(column, "type", ""), "string"))
        return same(name, "name") || same(name, "kernel") ? FUNCTION : PROSE;
    if (same(name, "line") || same(name, "pid") || same(name, "tid") || same(name, "thread"))
        return NUMERAL;
    if (same(name, "delta_pct"))
        return CHANGE;
    return same(pmx_text(column, "unit", ""), "percent") ? SHARE : AMOUNT;
}

void table_sheet(pmx_table *table, size_t limit, struct sheet *sheet)
{
    const pmx_value *info = pmx->table_info(table);
    name_sheet(sheet, pmx_text(info, "name", ""), pmx_text(info, "name", ""));
    const pmx_value *columns = pmx_get(info, "columns");
    PMX_EACH (column, columns)
        add_column(sheet, pmx_text(column, "name", ""), pmx_text(column, "name", ""),
                   pmx_text(column, "unit", NULL), kind_of(column));
    sheet->full_height = table_rows(table);
    for (uint32_t row = 0; row < sheet->full_height && row < limit; row++) {
        union cell *cells = add_row(sheet);
        for (uint32_t i = 0; i < sheet->width; i++) {
            const char *text = pmx->cell_text(table, row, i);
            if (is_text(&sheet->columns[i]))
                cells[i].text = text ? text : "";
            else
                cells[i].number = pmx->cell_number(table, row, i);
        }
    }
}

/* A timechart's counters, each with its range. Their units differ, so that is a column. */
static void counter_sheet(pmx_table *table, struct sheet *series, struct sheet *sheet)
{
    static const char *const figures[] = {"min", "mean", "max", "last"};
    table_sheet(table, 0, series);
    name_sheet(sheet, "counters", "Counters");
    add_column(sheet, "counter", "counter", NULL, NAME);
    add_column(sheet, "unit", "unit", NULL, PROSE);
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        add_column(sheet, figures[i], figures[i], NULL, AMOUNT);
    for (uint32_t i = 0; i < series->width; i++) {
        const struct column *column = &series->columns[i];
        if (is_text(column) || same(column->name, "time"))
            continue;
        double low = NAN, high = NAN, last = NAN, sum = 0, count = 0;
        for (uint32_t row = 0; row < series->full_height; row++) {
            double value = pmx->cell_number(table, row, i);
            if (isnan(value))
                continue;
            low = fmin(low, value);
            high = fmax(high, value);
            last = value;
            sum += value;
            count++;
        }
        const union cell cells[] = {{column->name},   {column->unit},
                                    {.number = low},  {.number = count > 0 ? sum / count : NAN},
                                    {.number = high}, {.number = last}};
        memcpy(add_row(sheet), cells, sizeof cells);
    }
    sheet->full_height = sheet->height;
}

/* ---- A comparison's rows -------------------------------------------------------------------- */

#define NOTABLE_PART 0.01 /* of the total */

/* A row that the data cannot judge is classified as unchanged, whatever its numbers are. */
static const char *judgement_of(const pmx_value *row)
{
    return pmx_flag(row, "certain") ? pmx_text(row, "classification", "") : "unclear";
}

struct ranked_row {
    const pmx_value *row;
    bool changed;
    double size;
    size_t place;
};

static int by_interest(const void *left, const void *right)
{
    const struct ranked_row *a = left, *b = right;
    if (a->changed != b->changed)
        return b->changed - a->changed;
    if (a->size != b->size)
        return a->size < b->size ? 1 : -1;
    return a->place < b->place ? -1 : 1;
}

static void add_change_cells(union cell *cell, const pmx_value *row)
{
    static const char *const keys[] = {"baseline_value", "candidate_value", "delta_pct",
                                       "ci_low_pct"};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        cell++->number = pmx_number(row, keys[i], NAN);
    double open_end = isnan(cell[-1].number) ? NAN : INFINITY;
    cell++->number = pmx_number(row, "ci_high_pct", open_end);
    cell->text = judgement_of(row);
}

static void add_change_columns(struct sheet *sheet, const char *unit)
{
    add_column(sheet, "baseline_value", "Baseline", unit, AMOUNT);
    add_column(sheet, "candidate_value", "Candidate", unit, AMOUNT);
    add_column(sheet, "delta_pct", "Change", "percent", CHANGE);
    add_column(sheet, "ci_low_pct", "CI low", "percent", CHANGE);
    add_column(sheet, "ci_high_pct", "CI high", "percent", CHANGE);
    add_column(sheet, "classification", "Verdict", NULL, PROSE);
}

/* The rows that surely changed, then the rest; in each, the largest difference first. */
static void comparison_sheet(const pmx_value *comparison, size_t limit, bool with_noise,
                             struct sheet *sheet)
{
    name_sheet(sheet, "functions", "Functions");
    add_column(sheet, "function", "Function", NULL, FUNCTION);
    add_column(sheet, "module", "Module", NULL, NAME);
    add_change_columns(sheet, pmx_text(comparison, "unit", NULL));
    const pmx_value *rows = pmx_get(comparison, "rows");
    AUTO_FREE struct ranked_row *ranked = xcalloc(pmx_count(rows) + 1, sizeof *ranked);
    size_t count = 0;
    PMX_EACH (row, rows) {
        ranked[count] =
            (struct ranked_row){row, surely_changed(row), fabs(pmx_number(row, "delta", 0)), count};
        count++;
    }
    qsort(ranked, count, sizeof *ranked, by_interest);
    sheet->full_height = count;
    double notable = NOTABLE_PART * fmax(pmx_number(comparison, "total_baseline", 0),
                                         pmx_number(comparison, "total_candidate", 0));
    for (size_t i = 0; i < count && i < limit; i++) {
        if (!with_noise && !ranked[i].changed && ranked[i].size < notable)
            break;
        union cell *cell = add_row(sheet);
        cell++->text = pmx_text(ranked[i].row, "function", "");
        cell++->text = pmx_text(ranked[i].row, "module", "");
        add_change_cells(cell, ranked[i].row);
    }
}

static void resource_sheet(const pmx_value *comparison, struct sheet *sheet)
{
    name_sheet(sheet, "resources", "Whole runs");
    add_column(sheet, "name", "Resource", NULL, PROSE);
    add_column(sheet, "unit", "Unit", NULL, PROSE);
    add_change_columns(sheet, NULL);
    PMX_EACH (row, pmx_get(comparison, "resources")) {
        union cell *cell = add_row(sheet);
        struct scaled_unit unit =
            scale_unit(pmx_text(row, "unit", NULL), pmx_number(row, "baseline_value", 0));
        cell++->text = pmx_text(row, "name", "");
        cell++->text = unit.symbol;
        add_change_cells(cell, row);
        cell[0].number /= unit.size;
        cell[1].number /= unit.size;
    }
    sheet->full_height = sheet->height;
}

/* ---- A report's sheets ---------------------------------------------------------------------- */

typedef void show_function(struct job *job, const struct sheet *sheet);

static void show_and_free(struct job *job, struct sheet *sheet, show_function *show)
{
    if (sheet->height && sheet->width) {
        drop_empty_columns(sheet);
        show(job, sheet);
    }
    sheet_free(sheet);
    *sheet = (struct sheet){0};
}

static bool is_known_table(pmx_table *table)
{
    const char *name = pmx_text(pmx->table_info(table), "name", "");
    for (size_t i = 0; i < COUNT_OF(known_tables); i++)
        if (same(name, known_tables[i][0]))
            return true;
    return is_table_of_program(name);
}

void each_sheet(struct job *job, size_t function_limit, size_t table_limit, show_function *show)
{
    struct sheet sheet = {0};
    if (job->comparison) {
        resource_sheet(job->comparison, &sheet);
        show_and_free(job, &sheet, show);
        bool asked_for = function_limit == SIZE_MAX || pmx_get(job->params, "top_n");
        comparison_sheet(job->comparison, function_limit, asked_for, &sheet);
        show_and_free(job, &sheet, show);
        return;
    }
    pmx_table *table = find_table(job->result, "timechart");
    if (table) {
        AUTO_SHEET struct sheet series = {0};
        counter_sheet(table, &series, &sheet);
        show_and_free(job, &sheet, show);
    }
    for (size_t i = 0; i < COUNT_OF(known_tables); i++) {
        table = known_tables[i][1] ? find_table(job->result, known_tables[i][0]) : NULL;
        if (table) {
            table_sheet(table, table_limit, &sheet);
            free(sheet.title);
            sheet.title = xstrdup(known_tables[i][1]);
            show_and_free(job, &sheet, show);
        }
    }
    if (job->metric_id && function_limit) {
        function_sheet(job, function_limit, &sheet);
        show_and_free(job, &sheet, show);
    }
    if (job->metric_id && pmx_count(pmx_get(job->info, "ranks"))) {
        rank_sheet(job, table_limit, &sheet);
        show_and_free(job, &sheet, show);
    }
    for (uint32_t id = 1; (table = pmx->get_table(job->result, id)); id++) {
        if (!is_known_table(table)) {
            table_sheet(table, table_limit, &sheet);
            show_and_free(job, &sheet, show);
        }
    }
}
