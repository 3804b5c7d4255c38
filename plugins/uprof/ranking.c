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
        others += islower((unsigned char)*text) != 0;
        if (*text == '_') /* the name of an event or a function */
            return false;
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
    strings_free(&rankings->held.texts);
    free(rankings->held.rows);
    free(rankings->held.values);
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

void add_value(pmx_result *result, const struct rankings *rankings, struct column *column,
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
    struct pmx_frame frame = {.size = sizeof frame, .function = row->name, .module = row->module};
    uint32_t stack = 0;
    for (size_t i = 0; i < ranking->width; i++) {
        struct column *column = &ranking->columns[i];
        if (isnan(column->value) || column->replaced)
            continue;
        if (!stack)
            stack = pmx->add_stack(reader->result, 0, pmx->add_frame(reader->result, &frame));
        add_value(reader->result, rankings, column, stack, column->value,
                  column->mean ? weight_of(ranking, column) : 0);
    }
}

static void hold_function(struct rankings *rankings, const struct row *row)
{
    const struct ranking *ranking = &rankings->of[FUNCTIONS];
    struct held_functions *held = &rankings->held;
    GROW(held->rows, held->row_capacity, held->count + 1);
    GROW(held->values, held->value_capacity, (held->count + 1) * ranking->width);
    held->rows[held->count].name = strings_intern(&held->texts, row->name);
    held->rows[held->count].module = strings_intern(&held->texts, row->module);
    for (size_t i = 0; i < ranking->width; i++)
        held->values[held->count * ranking->width + i] = ranking->columns[i].value;
    held->count++;
}

void add_held_functions(struct reader *reader, struct rankings *rankings)
{
    const struct ranking *ranking = &rankings->of[FUNCTIONS];
    const struct held_functions *held = &rankings->held;
    for (size_t row = 0; row < held->count; row++) {
        for (size_t i = 0; i < ranking->width; i++)
            ranking->columns[i].value = held->values[row * ranking->width + i];
        add_function(reader, rankings,
                     &(struct row){strings_at(&held->texts, held->rows[row].name),
                                   strings_at(&held->texts, held->rows[row].module)});
    }
}

static void take_function(struct reader *reader, struct rankings *rankings, struct row row)
{
    struct ranking *ranking = &rankings->of[FUNCTIONS];
    AUTO_FREE char *mended = with_literal_operator(row.name);
    if (mended)
        row.name = mended;
    if (!*row.name)
        row.name = "[unknown]";
    for (size_t i = 0; i < ranking->width && !ranking->has_gaps; i++) {
        const struct column *column = &ranking->columns[i];
        ranking->has_gaps = isnan(column->value) && column->id == 1;
        if (ranking->has_gaps)
            add_line(reader->facts, "warnings", "Some functions have no %s, first in line %zu.",
                     column->name, reader->csv.text.line);
    }
    if (reader->samples)
        hold_function(rankings, &row);
    else
        add_function(reader, rankings, &row);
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
        uint32_t type = number ? PMX_NUMBER : PMX_STRING;
        if (!side->columns[i])
            side->columns[i] =
                1 + pmx->add_column(side->table, column->name, type, number ? column->unit : NULL);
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
            take_function(reader, rankings, row);
        add_side_row(reader, ranking, &side, subject != FUNCTIONS);
    }
    free(side.columns);
}
