#include "plugins/uprof/columns.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#define MAX_COLUMNS 1024
#define COMM_LENGTH 15 /* the kernel cuts the name of a process to this */

bool at_title(const struct csv_file *csv)
{
    const char *text = csv_cell(csv, 0);
    if (csv->count != 1 || ends_with(text, ":") || *text == '(' || starts_with(text, "Note:"))
        return false;
    if (csv->blank_before)
        return true;
    /* An editor may have removed the blank rows. */
    size_t capitals = 0, others = 0;
    for (; *text && *text != '(' && !starts_with(text, " - "); text++) {
        capitals += isupper((unsigned char)*text) != 0;
        others += islower((unsigned char)*text) ? 1 : *text == '_' ? 100 : 0;
    }
    return capitals >= 6 && capitals > 2 * others;
}

enum subject ranking_at(const struct reader *reader, const struct rankings *rankings,
                        const char *title)
{
    const struct csv_file *csv = &reader->csv;
    bool ranked = strstr(title, "HOT") || starts_with(title, "ALL ");
    for (enum subject subject = FUNCTIONS; csv->count > 1 && subject < SUBJECTS; subject++) {
        const char *heading = subject_heading(subject);
        if (csv_find(csv, heading) < 0)
            continue;
        /* --detail repeats the tables; only its list of all processes says more than the first. */
        if (rankings->of[subject].read && !(subject == PROCESSES && starts_with(title, "ALL ") &&
                                            isfinite(rankings->of[subject].cutoff)))
            continue;
        if (ranked ? strstr(title, heading) != NULL
                   : !*field(reader, "uProf Version") ||
                         (subject == FUNCTIONS && csv_find(csv, "Module") >= 0 &&
                          !strstr(title, "CACHELINE")))
            return subject;
    }
    return SUBJECTS;
}

static void ranking_free(struct ranking *ranking)
{
    for (size_t i = 0; i < ranking->width; i++)
        free(ranking->columns[i].name);
    free(ranking->columns);
    *ranking = (struct ranking){0};
}

void rankings_free(struct rankings *rankings)
{
    for (enum subject subject = FUNCTIONS; subject < SUBJECTS; subject++)
        ranking_free(&rankings->of[subject]);
    pmx->value_free(rankings->periods);
    pmx->value_free(rankings->denominators);
}

/* ---- Rows ----------------------------------------------------------------------------------- */

struct row {
    const char *name, *module;
};

static void watch_decimals(const struct csv_file *csv, struct rankings *rankings, size_t column)
{
    size_t decimals = decimals_of(csv_cell(csv, column));
    if (csv->text.unended && column + 1 == csv->width && decimals < rankings->decimals)
        rankings->last_number_short = true;
    rankings->decimals = !rankings->decimals_seen || decimals == rankings->decimals ? decimals : 0;
    rankings->decimals_seen = true;
}

static bool read_cells(struct csv_file *csv, struct rankings *rankings, struct ranking *ranking,
                       struct row *row)
{
    if (csv_check_width(csv, ranking->width))
        return false;
    for (size_t i = 0; i < ranking->width; i++) {
        struct column *column = &ranking->columns[i];
        const char *cell = csv_cell(csv, i);
        column->value = NAN;
        if (column->role == UNDECIDED && !is_missing_cell(cell))
            column->role = is_number_cell(cell) ? VALUE : TEXT;
        if (column->role == NAME)
            row->name = cell;
        if (column->role == MODULE)
            row->module = cell;
        if (!*cell && i + 1 == ranking->width && csv->text.unended && column->role != UNDECIDED)
            return !text_fail_cut_short(&csv->text, "its last cell is missing");
        if (column->role != VALUE)
            continue;
        if (csv_number(csv, i, &column->value))
            return false;
        if (column->value < 0 || column->value > 1e30)
            return !text_fail(&csv->text, "Export the report again.", "%s cannot be %.40s",
                              column->name, cell);
        /* A division keeps 9 ms at 0.009, where a product gives 0.009000000000000001. */
        column->value =
            column->scale < 1 ? column->value / (1 / column->scale) : column->value * column->scale;
        watch_decimals(csv, rankings, i);
    }
    return true;
}

/* uProf prints 0 for a rate whose denominator is 0, which would pull the mean down. */
static void drop_undefined_rates(struct ranking *ranking)
{
    for (size_t i = 0; i < ranking->width; i++) {
        struct column *column = &ranking->columns[i];
        if (column->exact && column->value == 0 && ranking->columns[column->weight].value == 0)
            column->value = NAN;
    }
}

/* A process goes by its name or, in 5.3, by its path. */
static bool is_stub(const pmx_value *stub, enum subject subject, const struct row *row)
{
    const char *module = pmx_text(stub, "module", NULL), *process = pmx_text(stub, "process", NULL);
    if (subject == FUNCTIONS || subject == MODULES)
        return same(subject == MODULES ? row->name : row->module, module);
    const char *end = strstr(row->name, " [TID:");
    if (!end)
        end = strstr(row->name, " (PID:");
    if (!process || !end)
        return false;
    AUTO_FREE char *name = xstrndup(row->name, (size_t)(end - row->name));
    return same(name, module) || !strncmp(base_name(name), process, COMM_LENGTH);
}

/* Someone added it in a spreadsheet. */
static bool is_total(const struct row *row)
{
    return (!row->module || !*row->module) &&
           (!strcasecmp(row->name, "Total") || !strcasecmp(row->name, "Grand Total"));
}

static uint64_t as_count(double number)
{
    return number > 0 ? (uint64_t)fmin(round(number), 1e18) : 0;
}

static double weight_of(const struct ranking *ranking, const struct column *column)
{
    if (column->weight < 0)
        return 1;
    const struct column *by = &ranking->columns[column->weight];
    bool fractional = same(by->unit, "seconds") || same(by->unit, "percent");
    return (double)as_count(fmax(1, by->value * (fractional ? 1000 : 1)));
}

static void add_to_sums(struct ranking *ranking)
{
    for (size_t i = 0; i < ranking->width; i++) {
        struct column *column = &ranking->columns[i];
        if (isnan(column->value))
            continue;
        double weight = column->mean ? weight_of(ranking, column) : 1;
        column->sum += column->value * weight;
        column->weight_sum += weight;
    }
    ranking->rows++;
}

static void add_value(pmx_result *result, const struct rankings *rankings, struct column *column,
                      uint32_t stack, double value, double weight)
{
    struct pmx_sample sample = {
        .size = sizeof sample, .stack = stack, .metric = metric_of(result, column), .value = value};
    if (column->mean)
        sample.count = as_count(weight);
    else if (column->period)
        sample.count = as_count(value);
    else if (same(column->name, "cpu_time") && rankings->interval_sec > 0)
        sample.count = as_count(value / rankings->interval_sec);
    pmx->add_sample(result, &sample);
}

/* If uProf does not double the quotes of `operator"" _km`, CSV takes the two for one. */
static char *with_literal_operator(const char *name)
{
    const char *quote = strstr(name, "operator\"");
    if (!quote || quote[strlen("operator\"")] == '"')
        return NULL;
    quote += strlen("operator");
    return xasprintf("%.*s\"%s", (int)(quote - name), name, quote);
}

static void add_function(struct reader *reader, struct rankings *rankings, const struct row *row)
{
    struct ranking *ranking = &rankings->of[FUNCTIONS];
    AUTO_FREE char *mended = with_literal_operator(row->name);
    struct pmx_frame frame = {.size = sizeof frame,
                              .function = mended       ? mended
                                          : *row->name ? row->name
                                                       : "[unknown]",
                              .module = row->module};
    uint32_t stack = pmx->add_stack(reader->result, 0, pmx->add_frame(reader->result, &frame));
    for (size_t i = 0; i < ranking->width; i++) {
        struct column *column = &ranking->columns[i];
        if (isnan(column->value) && column->id == 1 && !ranking->has_gaps) {
            ranking->has_gaps = true;
            add_line(reader->facts, "warnings", "Some functions have no %s, first in line %zu.",
                     column->name, reader->csv.text.line);
        }
        if (!isnan(column->value))
            add_value(reader->result, rankings, column, stack, column->value,
                      column->mean ? weight_of(ranking, column) : 0);
    }
}

/* Where the rows go that are no samples: all of a process, module or thread, and the text columns
 * of a function. */
struct side_table {
    const char *name;
    pmx_table *table;
    uint32_t *columns; /* one more than each one's number in the table */
    uint32_t rows;
};

static void add_side_row(struct reader *reader, const struct ranking *ranking,
                         struct side_table *side, bool with_values)
{
    bool wanted = with_values;
    for (size_t i = 0; i < ranking->width; i++)
        wanted |= ranking->columns[i].role == TEXT || ranking->columns[i].role == IDENTIFIER;
    if (!wanted)
        return;
    if (!side->table)
        side->table = pmx->add_table(reader->result, side->name);
    for (size_t i = 0; i < ranking->width; i++) {
        const struct column *column = &ranking->columns[i];
        bool number = column->role == VALUE;
        if (column->role == UNDECIDED || (number && !with_values))
            continue;
        if (!side->columns[i])
            side->columns[i] =
                1 + pmx->add_column(side->table, column->name, number ? PMX_NUMBER : PMX_STRING,
                                    number ? column->unit : NULL);
        pmx->set_cell(side->table, side->rows, side->columns[i] - 1, column->value,
                      csv_cell(&reader->csv, i));
    }
    side->rows++;
}

/* The sort event is the first metric, which reports show by default; else CPU time is. */
static void add_leading_metrics(pmx_result *result, struct ranking *ranking, const char *title)
{
    const char *event = strstr(title, "Sort Event - ");
    AUTO_FREE char *sorted_by = xstrdup(event ? event + strlen("Sort Event - ") : "");
    if (ends_with(sorted_by, ")"))
        sorted_by[strlen(sorted_by) - 1] = '\0';
    for (int pass = 0; pass < 2; pass++)
        for (size_t i = 0; i < ranking->width; i++)
            if (same(ranking->columns[i].name, pass ? "cpu_time" : sorted_by))
                metric_of(result, &ranking->columns[i]);
}

void read_ranking(struct reader *reader, struct rankings *rankings, enum subject subject,
                  const char *title)
{
    static const char *const tables[] = {"function_details", "processes", "modules", "threads"};
    struct csv_file *csv = &reader->csv;
    struct ranking *ranking = &rankings->of[subject];
    struct side_table side = {.name = ranking->read ? "all_processes" : tables[subject]};
    if (csv->count > MAX_COLUMNS) {
        text_fail(&csv->text, "Report fewer events.", "more than %d columns", MAX_COLUMNS);
        return;
    }
    AUTO_WORDS struct words header = {0};
    csv_copy_row(csv, &header);
    csv_next(csv);
    csv_unread(csv);
    ranking_free(ranking);
    double cutoff = strtod(isdigit((unsigned char)*title) ? title : "0", NULL);
    *ranking = (struct ranking){.read = true,
                                .cutoff = cutoff >= 1 ? cutoff : INFINITY,
                                .columns = read_columns(reader, rankings, subject, &header),
                                .width = header.count};
    if (subject == FUNCTIONS)
        add_leading_metrics(reader->result, ranking, title);
    side.columns = xcalloc(ranking->width, sizeof *side.columns);
    while (csv_next(csv)) {
        struct row row = {"", NULL};
        if (at_title(csv) || (csv->blank_before && !*title && csv->count != ranking->width)) {
            csv_unread(csv);
            break;
        }
        if (same(csv_cell(csv, 0), header.items[0]) && same(csv_cell(csv, 1), header.items[1]))
            continue;
        if (!read_cells(csv, rankings, ranking, &row) ||
            is_stub(reader->origin->stub, subject, &row))
            continue;
        if (is_total(&row)) {
            add_line(reader->facts, "notes",
                     "A row named Total was taken for a sum, and left out.");
            continue;
        }
        drop_undefined_rates(ranking);
        add_to_sums(ranking);
        if (subject == FUNCTIONS)
            add_function(reader, rankings, &row);
        add_side_row(reader, ranking, &side, subject != FUNCTIONS);
    }
    free(side.columns);
}

/* ---- Totals --------------------------------------------------------------------------------- */

static const struct column *column_named(const struct ranking *ranking, const char *name)
{
    for (size_t i = 0; i < ranking->width; i++)
        if (ranking->columns[i].role == VALUE && same(ranking->columns[i].name, name))
            return &ranking->columns[i];
    return NULL;
}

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

void add_unlisted(struct reader *reader, const struct rankings *rankings)
{
    const struct ranking *functions = &rankings->of[FUNCTIONS];
    for (size_t i = 0; i < functions->width; i++) {
        struct column *listed = &functions->columns[i];
        if (!listed->id || listed->inclusive)
            continue;
        const struct column *whole = whole_of(rankings, listed);
        double rest = whole->sum - listed->sum, weight = whole->weight_sum - listed->weight_sum;
        if (whole != listed && (!listed->mean || listed->exact))
            add_value(reader->result, rankings, listed, 0,
                      listed->mean ? fmax(0, rest / weight) : rest, weight);
    }
    if (functions->rows) {
        note_coverage(reader, rankings);
        note_columns(reader, functions);
    }
}
