/* The format "result". A narrowed result still holds the names of all that was left out, so it is
 * copied, as far as its samples lead. So is one whose machine code is to be left out. */
#include "plugins/export/cells.h"
#include "plugins/export/job.h"
#include <profmux/sdk/intern.h>

#include <string.h>

#define ROUNDING 1e-9

struct copy {
    pmx_result *from, *to;
    bool omit_code;
    uint32_t *stacks;                         /* by the stack that it is copied from */
    struct strings functions, modules, files; /* those that the copy names */
    struct records code;                      /* the pieces of machine code that it keeps */
};

struct piece {
    const char *module;
    double address, end;
};

/* ---- The profile ---------------------------------------------------------------------------- */

static void copy_stacks(struct copy *copy)
{
    uint32_t count = pmx->result_count(copy->from, PMX_STACKS), parent, leaf;
    AUTO_FREE bool *used = xcalloc((size_t)count + 1, sizeof *used);
    struct pmx_sample sample = {.size = sizeof sample};
    for (uint32_t id = 1; pmx->get_sample(copy->from, id, &sample); id++)
        used[sample.stack] = true;
    for (uint32_t id = count; id && pmx->get_stack(copy->from, id, &parent, &leaf); id--)
        used[parent] |= used[id];

    copy->stacks = xcalloc((size_t)count + 1, sizeof *copy->stacks);
    struct pmx_frame frame = {.size = sizeof frame};
    for (uint32_t id = 1; pmx->get_stack(copy->from, id, &parent, &leaf); id++) {
        if (!used[id])
            continue;
        pmx->get_frame(copy->from, leaf, &frame);
        copy->stacks[id] =
            pmx->add_stack(copy->to, copy->stacks[parent], pmx->add_frame(copy->to, &frame));
        strings_intern(&copy->functions, frame.function);
        strings_intern(&copy->modules, frame.module);
        strings_intern(&copy->files, frame.file);
    }
}

static void copy_sample(const struct copy *copy, struct pmx_sample sample)
{
    struct pmx_labels labels = {.size = sizeof labels};
    if (sample.labels && pmx->get_labels(copy->from, sample.labels, &labels))
        sample.labels = pmx->add_labels(copy->to, &labels);
    sample.stack = copy->stacks[sample.stack];
    pmx->add_sample(copy->to, &sample);
}

/* The slices, and then of each sample what they do not account for. */
static void copy_samples(const struct copy *copy)
{
    struct timed {
        uint32_t key[3];
        bool has_slices;
        double value;
        uint64_t count;
    };
    struct records sums = RECORDS(struct timed, sizeof(uint32_t[3]));
    struct pmx_sample part = {.size = sizeof part};
    for (uint32_t id = 1; pmx->get_slice(copy->from, id, &part); id++) {
        const uint32_t key[] = {part.stack, part.labels, part.metric};
        struct timed *sum = records_at(&sums, records_intern(&sums, key));
        sum->has_slices = true;
        sum->value += part.value;
        sum->count += part.count;
        copy_sample(copy, part);
    }
    for (uint32_t id = 1; pmx->get_sample(copy->from, id, &part); id++) {
        const uint32_t key[] = {part.stack, part.labels, part.metric};
        const struct timed *sum = records_at(&sums, records_intern(&sums, key));
        part.value -= sum->value;
        part.count -= sum->count < part.count ? sum->count : part.count;
        if (!sum->has_slices || part.count || fabs(part.value) > ROUNDING * fabs(sum->value))
            copy_sample(copy, part);
    }
    records_free(&sums);
}

/* ---- Tables --------------------------------------------------------------------------------- */

static bool is_named(struct strings *names, pmx_table *table, uint32_t row, int column)
{
    return strings_find(names, text_at(table, row, column));
}

static bool keeps_code(struct copy *copy, pmx_table *table, uint32_t row)
{
    enum { MODULE, FUNCTION, ADDRESS, MACHINE, BYTES };
    if (copy->omit_code || !is_named(&copy->functions, table, row, FUNCTION))
        return false;
    struct piece piece = {.module = text_at(table, row, MODULE),
                          .address = number_at(table, row, ADDRESS)};
    piece.end = piece.address + (double)strlen(text_at(table, row, BYTES)) / 2;
    records_append(&copy->code, &piece);
    return true;
}

static bool keeps_code_line(struct copy *copy, pmx_table *table, uint32_t row)
{
    enum { MODULE, ADDRESS };
    double address = number_at(table, row, ADDRESS);
    const struct piece *pieces = copy->code.items;
    for (uint32_t i = 0; i < copy->code.count; i++) {
        if (address >= pieces[i].address && address < pieces[i].end &&
            same(pieces[i].module, text_at(table, row, MODULE)))
            return true;
    }
    return false;
}

static bool keeps_file(struct copy *copy, pmx_table *table, uint32_t row)
{
    return is_named(&copy->files, table, row, 0);
}

static bool keeps_module(struct copy *copy, pmx_table *table, uint32_t row)
{
    return is_named(&copy->modules, table, row, 0);
}

static bool keeps_call(struct copy *copy, pmx_table *table, uint32_t row)
{
    return is_named(&copy->functions, table, row, find_column(table, "caller")) &&
           is_named(&copy->functions, table, row, find_column(table, "callee"));
}

typedef bool row_filter(struct copy *copy, pmx_table *table, uint32_t row);

/* "code" comes before "code_lines", which keeps the lines of the code that is kept. */
static const struct {
    const char *table;
    row_filter *keeps;
} filters[] = {{"code", keeps_code},         {"code_lines", keeps_code_line},
               {"source_files", keeps_file}, {"stale_sources", keeps_file},
               {"no_lines", keeps_module},   {"calls", keeps_call}};

/* With a `keeps` of NULL, all rows. */
static void copy_table(struct copy *copy, pmx_table *from, row_filter *keeps)
{
    AUTO_VALUE pmx_value *about = pmx->value_copy(pmx->table_info(from));
    pmx_table *to = pmx->add_table(copy->to, pmx_text(about, "name", ""));
    uint32_t width = 0;
    PMX_EACH (column, pmx_get(about, "columns")) {
        uint32_t type = same(pmx_text(column, "type", NULL), "string") ? PMX_STRING : PMX_NUMBER;
        pmx->add_column(to, pmx_text(column, "name", ""), type, pmx_text(column, "unit", NULL));
        width++;
    }
    for (uint32_t row = 0, rows = table_rows(from), kept = 0; row < rows; row++) {
        if (keeps && !keeps(copy, from, row))
            continue;
        for (uint32_t i = 0; i < width; i++)
            pmx->set_cell(to, kept, i, pmx->cell_number(from, row, i),
                          pmx->cell_text(from, row, i));
        kept++;
    }
}

static void copy_tables(struct copy *copy)
{
    pmx_table *table;
    for (size_t i = 0; i < COUNT_OF(filters); i++)
        if ((table = find_table(copy->from, filters[i].table)))
            copy_table(copy, table, filters[i].keeps);
    for (uint32_t id = 1; (table = pmx->get_table(copy->from, id)); id++) {
        AUTO_FREE char *name = xstrdup(pmx_text(pmx->table_info(table), "name", ""));
        if (!find_table(copy->to, name))
            copy_table(copy, table, NULL);
    }
}

int write_result(pmx_result *result, bool omit_code, int fd)
{
    if (!omit_code && !pmx_get(pmx->result_info(result), "selection"))
        return pmx->result_write(result, fd);
    AUTO_RESULT pmx_result *selected = pmx->result_new(NULL); /* never published */
    if (!selected)
        return pmx->status();
    struct copy copy = {result, selected, omit_code,
                        .code = RECORDS(struct piece, sizeof(struct piece))};
    pmx_value *facts = pmx->result_info(selected);
    for (const pmx_value *fact; (fact = pmx->value_next(facts, NULL));) {
        AUTO_FREE char *key = xstrdup(pmx->value_key(fact));
        pmx->value_put(facts, key, NULL);
    }
    put_all(facts, pmx->result_info(result));
    struct pmx_metric metric = {.size = sizeof metric};
    for (uint32_t id = 1; pmx->get_metric(result, id, &metric); id++)
        pmx->add_metric(selected, &metric);
    copy_stacks(&copy);
    copy_samples(&copy);
    copy_tables(&copy);

    free(copy.stacks);
    strings_free(&copy.functions);
    strings_free(&copy.modules);
    strings_free(&copy.files);
    records_free(&copy.code);
    return pmx->result_write(selected, fd);
}
