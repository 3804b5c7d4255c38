/* What a report's tables of processes, modules and threads say about the whole profile. */
#include "plugins/uprof/columns.h"

#include <profmux/sdk/rollup.h>

#include <math.h>

static const char *first_metric(const struct rankings *rankings)
{
    const struct ranking *functions = &rankings->of[FUNCTIONS];
    for (size_t i = 0; i < functions->width; i++)
        if (functions->columns[i].id == 1 && !functions->columns[i].mean)
            return functions->columns[i].name;
    return NULL;
}

double ranking_sum(const struct rankings *rankings, enum subject subject)
{
    const struct column *column = column_named(&rankings->of[subject], first_metric(rankings));
    return column ? column->sum : 0;
}

static double extent(const struct column *column)
{
    return column->mean ? column->weight_sum : column->sum;
}

/* Each table holds the whole or its top, so the one with the most is nearest to the whole. */
static const struct column *whole_of(const struct rankings *rankings, const struct column *listed)
{
    const struct column *whole = listed;
    for (enum subject subject = PROCESSES; subject < SUBJECTS; subject++) {
        const struct column *other = column_named(&rankings->of[subject], listed->name);
        if (other && extent(other) > extent(whole) * (1 + 1e-9))
            whole = other;
    }
    return whole;
}

static void note_coverage(struct reader *reader, const struct rankings *rankings)
{
    const struct ranking *functions = &rankings->of[FUNCTIONS];
    double listed = ranking_sum(rankings, FUNCTIONS), total = listed;
    bool has_total = false, total_is_whole = false;
    for (enum subject subject = PROCESSES; subject < SUBJECTS; subject++) {
        const struct ranking *other = &rankings->of[subject];
        total = fmax(total, ranking_sum(rankings, subject));
        has_total |= other->rows > 0;
        total_is_whole |= other->rows && (double)other->rows < other->cutoff;
    }
    bool at_cutoff = (double)functions->rows >= functions->cutoff;
    if (!has_total)
        add_line(reader->facts, "notes",
                 "The report has no total, so shares are of its %zu listed functions, which may "
                 "be only the top rows.",
                 functions->rows);
    else if (at_cutoff && listed < total * (1 - 1e-9))
        add_line(reader->facts, "notes",
                 "The report lists only its top %zu functions, which hold %.1f%% of the total. "
                 "Shares are of the whole total. `" CLI " report --cutoff 0` lists all.",
                 functions->rows, 100 * listed / total);
    else if (listed < total * 0.9995)
        add_line(
            reader->facts, "notes",
            "%.1f%% of the total belongs to no listed function. Shares are of the whole total.",
            100 * (1 - listed / total));
    if (has_total && at_cutoff && !total_is_whole)
        add_line(reader->facts, "notes",
                 "Every table stops at the report's cutoff, so the true total may be larger.");
}

static void note_columns(struct reader *reader, const struct ranking *functions)
{
    AUTO_BUF struct buf sampled = {0};
    AUTO_BUF struct buf inexact = {0};
    for (size_t i = 0; i < functions->width; i++) {
        const struct column *column = &functions->columns[i];
        if (column->id && column->period) {
            pmx_put_number(pmx_map(reader->facts, "periods"), column->name, column->period);
            buf_join(&sampled, ", ", column->name);
            buf_printf(&sampled, " %.0f", column->period);
        } else if (column->id && column->mean && !column->exact) {
            buf_join(&inexact, ", ", column->name);
        }
    }
    if (sampled.length)
        add_line(reader->facts, "notes",
                 "These values count samples, each of so many events: %.400s.", sampled.data);
    if (inexact.length)
        add_line(reader->facts, "notes",
                 "The report lacks what these rates are divided by, so their totals are estimates; "
                 "`profmux summary` has uProf's own for each process: %.400s.",
                 inexact.data);
}

/* Gives each module of the report's table what its listed functions lack of it, up to `most` in
 * all. Returns the sum. */
static double add_module_rests(struct reader *reader, const struct rankings *rankings,
                               struct column *listed, double most)
{
    pmx_table *modules = find_table(reader->result, "modules");
    int names = modules ? find_column(modules, subject_heading(MODULES)) : -1;
    int values = modules ? find_column(modules, listed->name) : -1;
    if (names < 0 || values < 0)
        return 0;
    AUTO_ROLLUP struct rollup *by_module = rollup_new(reader->result, BY_MODULE, NULL);
    AUTO_VALUE pmx_value *in_functions = pmx_new_map();
    for (uint32_t row = 1; row <= rollup_rows(by_module); row++)
        pmx_put_number(in_functions, rollup_frame(by_module, row).module,
                       rollup_value(by_module, row, listed->id));
    double added = 0;
    for (uint32_t row = 0; row < table_rows(modules); row++) {
        struct pmx_frame frame = {.size = sizeof frame,
                                  .function = UNLISTED_FRAME,
                                  .module = pmx->cell_text(modules, row, (uint32_t)names)};
        double whole = pmx->cell_number(modules, row, (uint32_t)values);
        double rest = frame.module ? whole - pmx_number(in_functions, frame.module, 0) : 0;
        if (!(rest > 1e-9 * whole) || added + rest > most * (1 + 1e-9))
            continue;
        uint32_t stack = pmx->add_stack(reader->result, 0, pmx->add_frame(reader->result, &frame));
        add_value(reader->result, rankings, listed, stack, rest, 0);
        added += rest;
    }
    return added;
}

void add_unlisted(struct reader *reader, const struct rankings *rankings)
{
    const struct ranking *functions = &rankings->of[FUNCTIONS];
    bool has_values = false;
    for (size_t i = 0; i < functions->width; i++) {
        struct column *listed = &functions->columns[i];
        if (!listed->id || listed->inclusive || listed->replaced)
            continue;
        has_values = true;
        const struct column *whole = whole_of(rankings, listed);
        double rest = whole->sum - listed->sum, weight = whole->weight_sum - listed->weight_sum;
        if (whole != listed && !listed->mean)
            rest -= add_module_rests(reader, rankings, listed, rest);
        if (whole != listed && (!listed->mean || listed->exact) && (listed->mean || rest > 0))
            add_value(reader->result, rankings, listed, 0,
                      listed->mean ? fmax(0, rest / weight) : rest, weight);
    }
    if (!functions->rows)
        return;
    if (!reader->samples)
        note_coverage(reader, rankings);
    else if (has_values && (double)functions->rows >= functions->cutoff)
        add_line(reader->facts, "notes",
                 "Metrics that only the report has are known for its top %zu functions.",
                 functions->rows);
    note_columns(reader, functions);
}
