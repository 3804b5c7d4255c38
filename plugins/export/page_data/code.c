/* What the page shows of one function, beside its costs: source text, instructions, and calls. */
#include "plugins/export/cells.h"
#include "plugins/export/page_data/data.h"
#include "plugins/export/page_data/json.h"
#include <profmux/sdk/rollup.h>
#include <profmux/sdk/sources.h>

#include <stdlib.h>

#define CONTEXT_LINES 3
#define MOST_SOURCE_LINES 30000
#define MOST_LISTINGS 32 /* each opens the result once more */
#define MOST_INSTRUCTIONS 40000

struct ranked {
    double cost;
    uint32_t id;
};

static int costliest_first(const void *left, const void *right)
{
    const struct ranked *a = left, *b = right;
    if (a->cost != b->cost)
        return a->cost > b->cost ? -1 : 1;
    return (a->id > b->id) - (a->id < b->id);
}

/* Yours to free. */
static struct ranked *new_ranking(uint32_t count)
{
    struct ranked *ranking = xcalloc(count, sizeof *ranking);
    for (uint32_t id = 0; id < count; id++)
        ranking[id].id = id;
    return ranking;
}

/* By stack, in the job's metric. Yours to free. */
static double *own_costs(const struct job *job, const struct page_model *model)
{
    double *costs = xcalloc(model->stacks.count, sizeof *costs);
    const struct page_sample *samples = model->samples.items;
    for (uint32_t i = 0; i < model->samples.count; i++)
        if (samples[i].metric == job->metric_id)
            costs[samples[i].stack] += samples[i].value;
    return costs;
}

/* ---- Source text ---------------------------------------------------------------------------- */

struct source_line {
    uint32_t file, number;
};

/* The lines around the frames, those of the costliest frames first. */
static void choose_lines(const struct job *job, const struct page_model *model,
                         struct records *lines)
{
    const struct page_stack *stacks = model->stacks.items;
    const struct page_frame *frames = model->frames.items;
    AUTO_FREE double *costs = own_costs(job, model);
    AUTO_FREE struct ranked *ranking = new_ranking(model->frames.count);
    for (uint32_t id = model->stacks.count - 1; id; id--) {
        costs[stacks[id].parent] += costs[id];
        ranking[stacks[id].frame].cost += costs[id];
    }
    qsort(ranking, model->frames.count, sizeof *ranking, costliest_first);
    for (uint32_t i = 0; i < model->frames.count && lines->count < MOST_SOURCE_LINES; i++) {
        const struct page_frame *frame = &frames[ranking[i].id];
        for (int offset = -CONTEXT_LINES; frame->line && offset <= CONTEXT_LINES; offset++)
            if ((int64_t)frame->line + offset > 0)
                records_intern(lines,
                               &(struct source_line){frame->file, frame->line + (uint32_t)offset});
    }
}

static int by_file_and_line(const void *left, const void *right)
{
    const struct source_line *a = left, *b = right;
    if (a->file != b->file)
        return a->file < b->file ? -1 : 1;
    return (a->number > b->number) - (a->number < b->number);
}

/* Takes what `sources` has said about the file that it opened last. */
static void add_remarks(struct buf *out, const char *key, pmx_value *remarks)
{
    const char *separator = "";
    buf_printf(out, ",\"%s\":[", key);
    PMX_EACH (line, pmx_get(remarks, key)) {
        add_member(out, separator, pmx->value_text(line));
        separator = ",";
    }
    buf_putc(out, ']');
    pmx->value_put(remarks, key, NULL);
}

/* Writes the lines from `line` on that are of its file, and gives the one after them. */
static const struct source_line *add_file(struct job *job, struct sources *sources,
                                          const char *path, const struct source_line *line,
                                          const struct source_line *end)
{
    const char *separator = "";
    buf_puts(&job->out, "\"lines\":{");
    for (uint32_t file = line->file; line < end && line->file == file; line++) {
        AUTO_FREE char *text = sources_line(sources, path, line->number);
        if (!text || !spill(job))
            continue;
        buf_printf(&job->out, "%s\"%u\"", separator, line->number);
        add_member(&job->out, ":", text);
        separator = ",";
    }
    buf_putc(&job->out, '}');
    return line;
}

static int add_sources(struct job *job, const struct page_model *model)
{
    AUTO_VALUE pmx_value *remarks = pmx_new_map();
    AUTO_SOURCES struct sources *sources = sources_open(job->result, job->params, remarks);
    if (!sources)
        return pmx->status();
    struct records lines = RECORDS(struct source_line, sizeof(struct source_line));
    choose_lines(job, model, &lines);
    if (!lines.count)
        return PMX_OK;
    qsort(lines.items, lines.count, sizeof(struct source_line), by_file_and_line);
    const struct source_line *first = lines.items, *end = first + lines.count;
    for (const struct source_line *line = first; line < end;) {
        buf_printf(&job->out, "%s\n\"%u\":{", line > first ? "," : "", line->file);
        line = add_file(job, sources, strings_at(&model->files, line->file), line, end);
        add_remarks(&job->out, "notes", remarks);
        add_remarks(&job->out, "warnings", remarks);
        buf_putc(&job->out, '}');
    }
    records_free(&lines);
    return PMX_OK;
}

/* By module: why it has no source lines, or only rough ones. */
static void add_line_notes(struct job *job, const struct page_model *model)
{
    pmx_table *table = find_table(job->result, "no_lines");
    uint32_t rows = table ? table_rows(table) : 0;
    for (uint32_t module = 0; module <= model->modules.count; module++) {
        const char *note = "";
        for (uint32_t row = 0; row < rows; row++)
            if (same(base_name(text_at(table, row, 0)), strings_at(&model->modules, module)))
                note = text_at(table, row, 1);
        add_member(&job->out, module ? "," : "", note);
    }
}

/* ---- Instructions --------------------------------------------------------------------------- */

/* Functions by the cost of their own machine code, with what was inlined there. Yours to free. */
static struct ranked *rank_machine_code(const struct job *job, const struct page_model *model)
{
    const struct page_stack *stacks = model->stacks.items;
    const struct page_frame *frames = model->frames.items;
    AUTO_FREE double *costs = own_costs(job, model);
    struct ranked *ranking = new_ranking(model->function_count);
    for (uint32_t id = model->stacks.count - 1; id; id--) {
        const struct page_frame *frame = &frames[stacks[id].frame];
        if (frame->inlined)
            costs[stacks[id].parent] += costs[id];
        else if (frame->address != 0)
            ranking[frame->function].cost += costs[id];
    }
    qsort(ranking, model->function_count, sizeof *ranking, costliest_first);
    return ranking;
}

static void add_instruction(struct buf *out, const pmx_value *instruction)
{
    buf_putc(out, '[');
    add_number(out, (double)strtoull(pmx_text(instruction, "address", ""), NULL, 16));
    add_member(out, ",", pmx_text(instruction, "text", ""));
    buf_printf(out, ",%.0f,%d", pmx_number(instruction, "loop_depth", 0),
               pmx_flag(instruction, "loop_start"));
    add_member(out, ",", base_name(pmx_text(instruction, "file", "")));
    buf_printf(out, ",%.0f]", pmx_number(instruction, "line", 0));
}

/* False where the result has not kept the code, or profmux was built without `annotate`. */
static bool annotate(const struct job *job, const struct page_model *model, uint32_t function,
                     pmx_value *reply)
{
    AUTO_VALUE pmx_value *request = pmx_new_map();
    put_all(request, pmx_get(job->info, "selection"));
    value_pick(request, job->info, KEYS("result_id"));
    pmx_put_text(request, "metric", job->metric.name);
    pmx_put_text(request, "function", model->functions[function].name);
    pmx_put_text(request, "module", strings_at(&model->modules, model->functions[function].module));
    return pmx->call("report_annotate", request, reply) == PMX_OK;
}

static void add_listings(struct job *job, const struct page_model *model)
{
    AUTO_FREE struct ranked *ranking = rank_machine_code(job, model);
    size_t written = 0;
    for (uint32_t i = 0; i < model->function_count && i < MOST_LISTINGS && ranking[i].cost > 0 &&
                         written < MOST_INSTRUCTIONS;
         i++) {
        AUTO_VALUE pmx_value *reply = pmx_new_map();
        if (!annotate(job, model, ranking[i].id, reply))
            continue;
        buf_printf(&job->out, "%s\n{\"function\":%u,\"instructions\":[", written ? "," : "",
                   ranking[i].id);
        const char *separator = "";
        PMX_EACH (instruction, pmx_get(reply, "instructions")) {
            buf_puts(&job->out, separator);
            add_instruction(&job->out, instruction);
            separator = ",";
            written++;
        }
        buf_puts(&job->out, "]}");
        spill(job);
    }
}

/* ---- Counted calls -------------------------------------------------------------------------- */

static char *function_key(const char *name, const char *module)
{
    return xasprintf("%s\n%s", base_name(module), name);
}

/* The function at one end of a row of the table "calls", or 0. */
static uint32_t end_of_call(struct strings *keys, const pmx_table *table, uint32_t row,
                            const int columns[2])
{
    AUTO_FREE char *key =
        function_key(text_at(table, row, columns[0]), text_at(table, row, columns[1]));
    return strings_find(keys, key);
}

/* A row for each call: caller, callee, how often, and its cost in each metric. */
static void add_calls(struct job *job, const struct page_model *model, pmx_table *table)
{
    struct strings keys = {0}; /* numbered like the functions */
    for (uint32_t id = 1; id < model->function_count; id++) {
        const struct page_function *function = &model->functions[id];
        AUTO_FREE char *key =
            function_key(function->name, strings_at(&model->modules, function->module));
        strings_append(&keys, key);
    }
    const int callers[] = {find_column(table, "caller"), find_column(table, "caller_module")};
    const int callees[] = {find_column(table, "callee"), find_column(table, "callee_module")};
    uint32_t metrics = pmx->result_count(job->result, PMX_METRICS);
    AUTO_FREE int *columns = xcalloc((size_t)metrics + 1, sizeof *columns);
    columns[0] = find_column(table, "calls");
    struct pmx_metric metric = {.size = sizeof metric};
    for (uint32_t id = 1; pmx->get_metric(job->result, id, &metric); id++)
        columns[id] = find_column(table, metric.name);

    /* The table is that of the first run, and the profile is a sum over all of them. */
    double runs = fmax((double)pmx_count(pmx_get(job->info, "runs")), 1);
    for (uint32_t row = 0, rows = table_rows(table); row < rows && spill(job); row++) {
        buf_printf(&job->out, "%s[%u,%u", row ? "," : "", end_of_call(&keys, table, row, callers),
                   end_of_call(&keys, table, row, callees));
        for (uint32_t i = 0; i <= metrics; i++) {
            buf_putc(&job->out, ',');
            add_number(&job->out, runs * fmax(number_at(table, row, columns[i]), 0));
        }
        buf_putc(&job->out, ']');
    }
    strings_free(&keys);
}

int add_code_data(struct job *job, const struct page_model *model)
{
    struct buf *out = &job->out;
    bool omitted = pmx_flag(job->params, "omit_source"), shown = !omitted && !job->comparison;
    buf_printf(out, "<script type=\"application/json\" id=\"code\">{\"omitted\":%s,\"sources\":{",
               omitted ? "true" : "false");
    if (shown && add_sources(job, model))
        return pmx->status();
    buf_puts(out, "},\n\"lineNotes\":[");
    add_line_notes(job, model);
    buf_puts(out, "],\n\"listings\":[");
    if (shown)
        add_listings(job, model);
    buf_puts(out, "],\n\"calls\":[");
    /* Calls are counted only over the whole run. */
    pmx_table *calls = find_table(job->result, "calls");
    if (calls && !job->comparison && !pmx_get(job->info, "selection") && !has_stacks(job->result))
        add_calls(job, model, calls);
    buf_puts(out, "]}</script>\n");
    return PMX_OK;
}
