/* The cost of each instruction of a function, from the code that was kept at collection. */
#include "plugins/annotate/report.h"

#include "plugins/annotate/listing.h"
#include "plugins/common/view/view.h"
#include <profmux/sdk/sources.h>
#include <profmux/sdk/values.h>

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define NOTABLE_PERCENT 0.05

/* The columns of the tables "code" and "code_lines". */
enum { CODE_MODULE, CODE_FUNCTION, CODE_ADDRESS, CODE_MACHINE, CODE_BYTES };
enum { LINES_MODULE, LINES_ADDRESS, LINES_FILE, LINES_LINE };

/* The source line from an address on. */
struct line_start {
    uint64_t address;
    const char *file;
    uint32_t line;
};

struct annotation {
    const struct view *view;
    uint32_t row;
    struct pmx_frame function;
    /* By stack: its innermost frame's address, if that is in the function's module; and whether the
     * function is that frame, or one that it was inlined into. */
    uint64_t *addresses;
    bool *in_function;

    struct piece *pieces; /* of the module, by address */
    bool *shown;          /* by piece */
    size_t piece_count;
    struct line_start *lines; /* of the module, by address */
    size_t line_count;
    struct listing listing;
};

static void annotation_free(struct annotation *annotation)
{
    free(annotation->addresses);
    free(annotation->in_function);
    free(annotation->pieces);
    free(annotation->shown);
    free(annotation->lines);
    listing_free(&annotation->listing);
}

/* ---- What the result has kept --------------------------------------------------------------- */

static const char *text_at(const pmx_table *table, uint32_t row, uint32_t column)
{
    const char *text = pmx->cell_text(table, row, column);
    return text ? text : "";
}

static uint64_t whole_at(const pmx_table *table, uint32_t row, uint32_t column)
{
    return (uint64_t)fmin(fmax(pmx->cell_number(table, row, column), 0), 0x1p63);
}

static int compare_addresses(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static int by_address(const void *a, const void *b)
{
    return compare_addresses(*(const uint64_t *)a, *(const uint64_t *)b);
}

static int by_piece_address(const void *a, const void *b)
{
    return compare_addresses(((const struct piece *)a)->address,
                             ((const struct piece *)b)->address);
}

static void read_pieces(struct annotation *annotation)
{
    pmx_table *table = find_table(annotation->view->result, "code");
    uint32_t rows = table ? table_rows(table) : 0;
    annotation->pieces = xcalloc(rows, sizeof *annotation->pieces);
    annotation->shown = xcalloc(rows, sizeof *annotation->shown);
    for (uint32_t row = 0; row < rows; row++) {
        if (!same(text_at(table, row, CODE_MODULE), annotation->function.module))
            continue;
        struct piece piece = {.function = text_at(table, row, CODE_FUNCTION),
                              .machine = text_at(table, row, CODE_MACHINE),
                              .hex = text_at(table, row, CODE_BYTES),
                              .address = whole_at(table, row, CODE_ADDRESS)};
        piece.end = piece.address + strlen(piece.hex) / 2;
        annotation->pieces[annotation->piece_count++] = piece;
    }
    qsort(annotation->pieces, annotation->piece_count, sizeof(struct piece), by_piece_address);
}

static void read_lines(struct annotation *annotation)
{
    pmx_table *table = find_table(annotation->view->result, "code_lines");
    uint32_t rows = table ? table_rows(table) : 0;
    annotation->lines = xcalloc(rows, sizeof *annotation->lines);
    for (uint32_t row = 0; row < rows; row++)
        if (same(text_at(table, row, LINES_MODULE), annotation->function.module))
            annotation->lines[annotation->line_count++] = (struct line_start){
                whole_at(table, row, LINES_ADDRESS), text_at(table, row, LINES_FILE),
                (uint32_t)whole_at(table, row, LINES_LINE)};
    qsort(annotation->lines, annotation->line_count, sizeof(struct line_start), by_address);
}

static int compare_with_piece(const void *key, const void *item)
{
    uint64_t address = *(const uint64_t *)key;
    const struct piece *piece = item;
    return (address >= piece->end) - (address < piece->address);
}

static const struct piece *piece_at(const struct annotation *annotation, uint64_t address)
{
    return bsearch(&address, annotation->pieces, annotation->piece_count, sizeof(struct piece),
                   compare_with_piece);
}

/* ---- Choosing and decoding ------------------------------------------------------------------ */

static void survey_stacks(struct annotation *annotation)
{
    const struct view *view = annotation->view;
    uint32_t stacks = pmx->result_count(view->result, PMX_STACKS), parent, leaf;
    annotation->addresses = xcalloc((size_t)stacks + 1, sizeof *annotation->addresses);
    annotation->in_function = xcalloc((size_t)stacks + 1, sizeof *annotation->in_function);
    struct pmx_frame frame = {.size = sizeof frame};
    for (uint32_t id = 1; pmx->get_stack(view->result, id, &parent, &leaf); id++) {
        pmx->get_frame(view->result, leaf, &frame);
        if (same(frame.module, annotation->function.module))
            annotation->addresses[id] = frame.address;
        annotation->in_function[id] =
            rollup_row_of_frame(view->rollup, leaf) == annotation->row ||
            (frame.flags & PMX_FRAME_INLINED && annotation->in_function[parent]);
    }
}

/* The function's own code, and that of the functions in which an inlined copy of it has a cost. */
static void choose_pieces(struct annotation *annotation, struct landmarks *landmarks)
{
    const struct view *view = annotation->view;
    for (size_t i = 0; i < annotation->piece_count; i++)
        annotation->shown[i] = same(annotation->pieces[i].function, annotation->function.function);
    bool ends_at_calls = pmx_flag(pmx_get(pmx->result_info(view->result), "selection"), "own_code");
    GROW(landmarks->items, landmarks->capacity,
         annotation->line_count + pmx->result_count(view->result, PMX_SAMPLES) + 1);
    struct pmx_sample sample = {.size = sizeof sample};
    for (uint32_t id = 1; pmx->get_sample(view->result, id, &sample); id++) {
        uint64_t address = annotation->addresses[sample.stack];
        const struct piece *piece = address ? piece_at(annotation, address) : NULL;
        if (piece && !ends_at_calls) /* the address of a call is that of its last byte */
            landmarks->items[landmarks->count++] = address;
        if (piece && sample.metric == view->metric && annotation->in_function[sample.stack])
            annotation->shown[piece - annotation->pieces] = true;
    }
    for (size_t i = 0; i < annotation->line_count; i++)
        landmarks->items[landmarks->count++] = annotation->lines[i].address;
    qsort(landmarks->items, landmarks->count, sizeof *landmarks->items, by_address);
}

static int decode(struct annotation *annotation, pmx_value *reply)
{
    struct landmarks landmarks = {0};
    choose_pieces(annotation, &landmarks);
    int status = PMX_OK;
    uint64_t end = 0;
    for (size_t i = 0; i < annotation->piece_count && !status; i++) {
        const struct piece *piece = &annotation->pieces[i];
        if (!annotation->shown[i] || piece->address < end)
            continue;
        status = listing_add(&annotation->listing, piece, &landmarks);
        end = piece->end;
        if (!same(piece->function, annotation->function.function))
            add_line(reply, "notes",
                     "It was inlined into %.200s, which is shown with all of its cost.",
                     piece->function);
    }
    free(landmarks.items);
    return status;
}

static int refuse_without_code(const struct annotation *annotation)
{
    const struct view *view = annotation->view;
    const char *name = annotation->function.function;
    bool has_address = false;
    for (uint32_t id = pmx->result_count(view->result, PMX_STACKS); id; id--)
        has_address |= annotation->in_function[id] && annotation->addresses[id];
    if (has_address && find_table(view->result, "code"))
        return pmx->fail(PMX_NOT_FOUND,
                         "Code is kept for the functions with the most cost of their own: "
                         "`report_hotspots` lists them, and `report_source` takes any.",
                         "the result has not kept the code of '%s'", name);
    return pmx->fail(PMX_NOT_FOUND,
                     "Backends such as native keep it for x86-64 and AArch64 files, but not for "
                     "the kernel, scripts or code compiled at run time, and profmux 1.0 kept none. "
                     "Try `report_source`.",
                     "the result has no machine code for '%s'", name);
}

/* ---- The reply ------------------------------------------------------------------------------ */

struct costs {
    double *own, *inclusive; /* by instruction, from 1 */
    double not_shown;        /* of the function, outside the listing */
};

static struct costs add_up(const struct annotation *annotation)
{
    const struct view *view = annotation->view;
    const struct listing *listing = &annotation->listing;
    uint32_t stacks = pmx->result_count(view->result, PMX_STACKS);
    AUTO_FREE uint32_t *numbers = xcalloc((size_t)stacks + 1, sizeof *numbers);
    for (uint32_t id = 1; id <= stacks; id++) {
        uint64_t address = annotation->addresses[id];
        const struct instruction *instruction = address ? listing_find(listing, address) : NULL;
        numbers[id] = instruction ? (uint32_t)(instruction - listing->items) + 1 : 0;
    }
    struct costs costs = {
        .own = xcalloc(listing->count + 1, sizeof *costs.own),
        .inclusive = sum_through(view->result, view->metric, numbers, (uint32_t)listing->count)};
    struct pmx_sample sample = {.size = sizeof sample};
    for (uint32_t id = 1; pmx->get_sample(view->result, id, &sample); id++) {
        if (sample.metric != view->metric)
            continue;
        costs.own[numbers[sample.stack]] += sample.value;
        if (!numbers[sample.stack] && annotation->in_function[sample.stack])
            costs.not_shown += sample.value;
    }
    return costs;
}

static void put_text(const struct annotation *annotation, const struct instruction *instruction,
                     pmx_value *map)
{
    const struct piece *callee = piece_at(annotation, instruction->target);
    if (callee && callee->address == instruction->target && instruction->target)
        put_printf(map, "text", "%s <%.200s>", instruction->text, callee->function);
    else
        pmx_put_text(map, "text", instruction->text);
}

/* Moves `*passed`, the number of line starts at or before the last address, on to this one. */
static struct line_start line_at(const struct annotation *annotation, uint64_t address,
                                 size_t *passed)
{
    while (*passed < annotation->line_count && annotation->lines[*passed].address <= address)
        ++*passed;
    const struct piece *piece = piece_at(annotation, address);
    if (*passed && piece && annotation->lines[*passed - 1].address >= piece->address)
        return annotation->lines[*passed - 1];
    return (struct line_start){.file = ""};
}

/* Whether any has a source line. */
static bool put_instructions(const struct annotation *annotation, const struct costs *costs,
                             struct sources *sources, pmx_value *list)
{
    const struct view *view = annotation->view;
    struct line_start before = {.file = ""};
    size_t passed = 0;
    bool has_lines = false;
    for (size_t i = 0; i < annotation->listing.count; i++) {
        const struct instruction *instruction = &annotation->listing.items[i];
        double own = costs->own[i + 1], percent = view_percent(view, own);
        pmx_value *map = pmx_map(list, NULL);
        put_printf(map, "address", "0x%" PRIx64, instruction->address);
        put_text(annotation, instruction, map);
        pmx_put_number(map, "value", own);
        pmx_put_number(map, "percent", percent);
        if (view_percent(view, costs->inclusive[i + 1]) > percent)
            pmx_put_number(map, "inclusive_percent", view_percent(view, costs->inclusive[i + 1]));
        if (instruction->loop_depth)
            pmx_put_number(map, "loop_depth", instruction->loop_depth);
        if (instruction->starts_loop)
            pmx_put_flag(map, "loop_start", true);

        struct line_start place = line_at(annotation, instruction->address, &passed);
        if (place.line) {
            has_lines = true;
            pmx_put_text(map, "file", place.file);
            pmx_put_number(map, "line", place.line);
        }
        bool changed = place.line != before.line || !same(place.file, before.file);
        AUTO_FREE char *source = changed ? sources_line(sources, place.file, place.line) : NULL;
        if (source)
            pmx_put_text(map, "source", source);
        before = place;
    }
    return has_lines;
}

static int annotate(struct annotation *annotation, struct sources *sources, pmx_value *reply)
{
    const struct view *view = annotation->view;
    survey_stacks(annotation);
    read_pieces(annotation);
    read_lines(annotation);
    if (decode(annotation, reply))
        return pmx->status();
    if (!annotation->listing.count)
        return refuse_without_code(annotation);
    listing_mark_loops(&annotation->listing);

    struct costs costs = add_up(annotation);
    bool has_lines = put_instructions(annotation, &costs, sources, pmx_list(reply, "instructions"));
    if (!has_lines)
        note_no_lines(view->result, annotation->function.module, reply);
    if (view_percent(view, costs.not_shown) >= NOTABLE_PERCENT)
        add_line(reply, "notes",
                 "%.1f%% of the total is in this function, but at code that was not kept.",
                 view_percent(view, costs.not_shown));
    if (annotation->listing.has_unknown)
        add_line(reply, "notes",
                 "The installed Capstone does not know some instructions; objdump -d shows them.");
    if (rollup_samples(view->rollup, 0, view->metric))
        add_line(reply, "notes",
                 "A sample lands on the next instruction to run, so a cost often belongs to the "
                 "one before.");
    free(costs.own);
    free(costs.inclusive);
    return PMX_OK;
}

int report_annotate(const pmx_value *params, pmx_value *reply)
{
    AUTO_RESULT pmx_result *result = open_selected(params);
    AUTO_SOURCES struct sources *sources = result ? sources_open(result, params, reply) : NULL;
    AUTO_VIEW struct view view = {0};
    if (!sources || view_open(&view, result, BY_FUNCTION, params, reply))
        return pmx->status();
    if (view.about.aggregate != PMX_SUM)
        return pmx->fail(PMX_INVALID_ARGUMENT, "Choose a `metric` such as a time or a count.",
                         "%s does not add up over instructions", view.about.name);
    uint32_t row = view_find_function(&view, params, reply);
    if (!row)
        return pmx->status();
    struct annotation annotation = {&view, row, .function = rollup_frame(view.rollup, row)};
    int status = annotate(&annotation, sources, reply);
    annotation_free(&annotation);
    return status;
}
