#include "plugins/common/symbols/cells.h"
#include "plugins/common/symbols/stale_sources.h"
#include <profmux/sdk/values.h>

#include <math.h>

/* A byte of code takes about five in the result, with its lines. The budget grows with the
 * samples, so that a short run stays a small file, and has a cap, so that a long one does. */
#define LEAST_BYTES (32 << 10)
#define MOST_BYTES (256 << 10)
#define BYTES_PER_SAMPLE 16
#define LEAST_SHARE 0.0005
#define LARGEST_WHOLE_FUNCTION (16 << 10)
#define PIECE_BYTES 64 /* kept from a sampled instruction on, in a function that is not whole */

struct piece {
    struct piece_key {
        struct symbol_file *file;
        uint64_t start;
    } key;
    uint64_t end;
    const char *function;
    double share;
};

struct cost {
    double share;   /* summed over the metrics */
    uint32_t stack; /* one that ends in the frame */
};

/* ---- Choosing ------------------------------------------------------------------------------- */

/* By frame. Yours to free. */
static struct cost *self_costs(const pmx_result *result, uint32_t frames, double *samples)
{
    uint32_t metrics = pmx->result_count(result, PMX_METRICS), parent, frame;
    AUTO_FREE double *totals = xcalloc((size_t)metrics + 1, sizeof *totals);
    struct pmx_sample sample = {.size = sizeof sample};
    for (uint32_t id = 1; pmx->get_sample(result, id, &sample); id++) {
        totals[sample.metric] += fabs(sample.value);
        *samples += (double)sample.count;
    }
    struct cost *costs = xcalloc((size_t)frames + 1, sizeof *costs);
    for (uint32_t id = 1; pmx->get_sample(result, id, &sample); id++) {
        if (sample.value && sample.stack && pmx->get_stack(result, sample.stack, &parent, &frame)) {
            costs[frame].share += fabs(sample.value) / totals[sample.metric];
            costs[frame].stack = sample.stack;
        }
    }
    return costs;
}

/* The name of the last function on the stack that is not inlined. */
static const char *outer_function(const pmx_result *result, uint32_t stack)
{
    struct pmx_frame frame = {.size = sizeof frame, .flags = PMX_FRAME_INLINED};
    for (uint32_t id; (frame.flags & PMX_FRAME_INLINED) && stack;) {
        pmx->get_stack(result, stack, &stack, &id);
        pmx->get_frame(result, id, &frame);
    }
    return frame.function;
}

static void add_piece(struct records *pieces, struct symbol_file *file, uint64_t address,
                      const char *function, double share)
{
    struct extent extent = symbol_file_extent(file, address);
    if (!extent.end) {
        extent = (struct extent){.start = address, .end = address + PIECE_BYTES};
    } else if (extent.end - extent.start > LARGEST_WHOLE_FUNCTION) {
        extent.start = address;
        extent.end = address + PIECE_BYTES < extent.end ? address + PIECE_BYTES : extent.end;
    }
    struct piece_key key = {file, extent.start};
    struct piece *piece = records_at(pieces, records_intern(pieces, &key));
    *piece = (struct piece){key, extent.end, function, piece->share + share};
}

static int costliest_first(const void *left, const void *right)
{
    const struct piece *a = left, *b = right;
    if (a->share != b->share)
        return a->share > b->share ? -1 : 1;
    return (a->key.start > b->key.start) - (a->key.start < b->key.start);
}

static int by_address(const void *left, const void *right)
{
    const struct piece_key *a = left, *b = right;
    if (a->file != b->file)
        return (uintptr_t)a->file < (uintptr_t)b->file ? -1 : 1;
    return (a->start > b->start) - (a->start < b->start);
}

/* This and choose_costliest() move the pieces that remain to the front, and give their number. */
static size_t join_overlapping(struct piece *pieces, size_t count)
{
    qsort(pieces, count, sizeof *pieces, by_address);
    size_t kept = 1;
    for (size_t i = 1; i < count; i++) {
        struct piece *last = &pieces[kept - 1];
        if (pieces[i].key.file == last->key.file && pieces[i].key.start < last->end &&
            same(pieces[i].function, last->function)) {
            last->end = pieces[i].end > last->end ? pieces[i].end : last->end;
            last->share += pieces[i].share;
        } else {
            pieces[kept++] = pieces[i];
        }
    }
    return kept;
}

static size_t choose_costliest(struct piece *pieces, size_t count, double budget)
{
    qsort(pieces, count, sizeof *pieces, costliest_first);
    size_t kept = 0;
    for (size_t i = 0; i < count && pieces[i].share >= LEAST_SHARE; i++) {
        double size = (double)(pieces[i].end - pieces[i].key.start);
        if (size <= budget || !kept) {
            budget -= size;
            pieces[kept++] = pieces[i];
        }
    }
    return kept;
}

/* ---- Storing -------------------------------------------------------------------------------- */

struct writer {
    pmx_result *result;
    uint32_t code_rows, line_rows;
};

static uint64_t address_of_line(Dwarf_Lines *lines, size_t index)
{
    Dwarf_Addr address = UINT64_MAX;
    dwarf_lineaddr(dwarf_onesrcline(lines, index), &address);
    return address;
}

static size_t first_line_after(Dwarf_Lines *lines, size_t count, uint64_t address)
{
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (address_of_line(lines, middle) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void store_lines(struct writer *writer, const struct piece *piece)
{
    struct symbol_file *file = piece->key.file;
    struct units *units = symbol_file_units(file);
    uint64_t shift = dwarf_address(file, 0), address = piece->key.start + shift;
    Dwarf_Die unit;
    Dwarf_Lines *lines;
    size_t count;
    if (!units || !units_find_die(units, address, &unit) ||
        dwarf_getsrclines(&unit, &lines, &count))
        return;
    pmx_table *table = pmx->add_table(writer->result, "code_lines");
    const char *last_name = NULL;
    for (int last_number = -1; address < piece->end + shift;
         address = address_of_line(lines, first_line_after(lines, count, address))) {
        Dwarf_Line *line = dwarf_getsrc_die(&unit, address);
        const char *name = dwarf_linesrc(line, NULL, NULL);
        int number = 0;
        dwarf_lineno(line, &number);
        if (number == last_number && name == last_name)
            continue;
        last_number = number;
        last_name = name;
        AUTO_FREE char *path = unit_path(&unit, name);
        uint32_t row = writer->line_rows++;
        set_text_cell(table, row, "module", file->path);
        set_number_cell(table, row, "address", address - shift);
        set_text_cell(table, row, "file", path ? path : "");
        set_number_cell(table, row, "line", number);
    }
}

static const char *machine_of(Elf *elf)
{
    GElf_Ehdr header = {0};
    gelf_getehdr(elf, &header);
    if (header.e_machine == EM_X86_64)
        return "x86-64";
    return header.e_machine == EM_AARCH64 ? "aarch64" : NULL;
}

static void store_piece(struct writer *writer, const struct piece *piece)
{
    static const char digits[] = "0123456789abcdef";
    size_t size;
    const unsigned char *code = symbol_file_code(piece->key.file, piece->key.start, &size);
    const char *machine = machine_of(piece->key.file->elf);
    if (!code || !machine)
        return;
    AUTO_BUF struct buf hex = {0};
    for (size_t i = 0; i < size && i < piece->end - piece->key.start; i++)
        buf_add(&hex, (char[]){digits[code[i] >> 4], digits[code[i] & 15]}, 2);
    pmx_table *table = pmx->add_table(writer->result, "code");
    uint32_t row = writer->code_rows++;
    set_text_cell(table, row, "module", piece->key.file->path);
    set_text_cell(table, row, "function", piece->function);
    set_number_cell(table, row, "address", piece->key.start);
    set_text_cell(table, row, "machine", machine);
    set_text_cell(table, row, "bytes", buf_text(&hex));
    store_lines(writer, piece);
}

void keep_code(struct symbols *symbols, pmx_result *result)
{
    uint32_t frames = pmx->result_count(result, PMX_FRAMES);
    double samples = 0;
    AUTO_FREE struct cost *costs = self_costs(result, frames, &samples);
    struct records pieces = RECORDS(struct piece, sizeof(struct piece_key));
    struct pmx_frame frame = {.size = sizeof frame};
    for (uint32_t id = 1; pmx->get_frame(result, id, &frame); id++) {
        struct symbol_file *file =
            costs[id].share && frame.address ? symbols_of_frame(symbols, &frame) : NULL;
        if (file)
            add_piece(&pieces, file, frame.address, outer_function(result, costs[id].stack),
                      costs[id].share);
    }
    if (pieces.count) {
        double budget = fmin(fmax(samples * BYTES_PER_SAMPLE, LEAST_BYTES), MOST_BYTES);
        size_t count = join_overlapping(pieces.items, pieces.count);
        count = choose_costliest(pieces.items, count, samples ? budget : MOST_BYTES);
        struct writer writer = {.result = result};
        for (uint32_t id = 1; id <= count; id++)
            store_piece(&writer, records_at(&pieces, id));
    }
    records_free(&pieces);
    list_stale_sources(symbols, result);
}
