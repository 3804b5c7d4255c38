#include "plugins/common/symbols/go_table.h"

#include "plugins/common/symbols/elf_file.h"

#define MAGIC_GO_1_18 0xfffffff0
#define MAGIC_GO_1_20 0xfffffff1
#define INDEX_ENTRY_BYTES 8 /* a function's start, and where its record is */

enum { FLAG_TOP_FRAME = 1, FLAG_WRITES_SP = 2 };

void go_table_read(Elf *elf, struct go_table *table)
{
    *table = (struct go_table){0};
    GElf_Shdr header;
    Elf_Scn *section = find_section(elf, ".gopclntab", &header);
    if (!section)
        section = find_section(elf, ".data.rel.ro.gopclntab", &header);
    const Elf_Data *data = elf_rawdata(section, NULL);
    if (!data)
        return;
    struct table_cursor whole = {data->d_buf, data->d_size, false}, head = whole;
    uint64_t magic = cursor_number(&head, 4);
    cursor_skip(&head, 2);
    table->instruction_unit = cursor_number(&head, 1);
    size_t word = cursor_number(&head, 1);
    if ((magic != MAGIC_GO_1_18 && magic != MAGIC_GO_1_20) || (word != 4 && word != 8))
        return;
    table->has_start_lines = magic == MAGIC_GO_1_20;
    uint64_t count = cursor_number(&head, word);
    cursor_skip(&head, word); /* the number of files */
    table->text_start = cursor_number(&head, word);
    if (!table->text_start && find_section(elf, ".text", &header))
        table->text_start = header.sh_addr;
    table->names = cursor_after(whole, cursor_number(&head, word));
    table->units = cursor_after(whole, cursor_number(&head, word));
    table->files = cursor_after(whole, cursor_number(&head, word));
    table->values = cursor_after(whole, cursor_number(&head, word));
    table->functions = cursor_after(whole, cursor_number(&head, word));
    if (!head.overrun && count < table->functions.left / INDEX_ENTRY_BYTES)
        table->count = count;
}

static uint32_t number_at(struct table_cursor part, uint64_t offset)
{
    cursor_skip(&part, offset);
    return cursor_number(&part, 4);
}

static const char *text_at(struct table_cursor part, uint64_t offset)
{
    cursor_skip(&part, offset);
    return cursor_text(&part);
}

/* The entry after the last function holds that one's end. */
static uint64_t start_of(const struct go_table *table, uint64_t index)
{
    return table->text_start + number_at(table->functions, index * INDEX_ENTRY_BYTES);
}

bool go_function_at(const struct go_table *table, uint64_t address, struct go_function *function)
{
    if (!table->count || address < start_of(table, 0) || address >= start_of(table, table->count))
        return false;
    uint64_t low = 0;
    for (uint64_t high = table->count; high - low > 1;) {
        uint64_t middle = low + (high - low) / 2;
        if (start_of(table, middle) <= address)
            low = middle;
        else
            high = middle;
    }
    function->start = start_of(table, low);
    function->end = start_of(table, low + 1);

    struct table_cursor record =
        cursor_after(table->functions, number_at(table->functions, low * INDEX_ENTRY_BYTES + 4));
    cursor_skip(&record, 4); /* its start */
    function->name = text_at(table->names, cursor_number(&record, 4));
    cursor_skip(&record, 8); /* its arguments and deferred calls */
    function->frame_sizes = cursor_number(&record, 4);
    function->files = cursor_number(&record, 4);
    function->lines = cursor_number(&record, 4);
    cursor_skip(&record, 4); /* the number of further runs of values */
    function->unit = cursor_number(&record, 4);
    cursor_skip(&record, (table->has_start_lines ? 4 : 0) + 1); /* and its id */
    uint64_t flags = cursor_number(&record, 1);
    function->outermost = flags & FLAG_TOP_FRAME;
    function->switches_stack = flags & FLAG_WRITES_SP;
    return !record.overrun && function->name && *function->name;
}

/* A run is pairs of a change of the value, with its sign in the lowest bit, and the length of the
 * code that has the new value. Negative where the run tells nothing. */
static int32_t value_at(const struct go_table *table, const struct go_function *function,
                        uint32_t offset, uint64_t address)
{
    struct table_cursor run = cursor_after(table->values, offset);
    uint32_t value = UINT32_MAX;
    for (uint64_t end = function->start; offset && end <= address;) {
        uint32_t change = cursor_leb128(&run);
        if (run.overrun || (!change && end != function->start))
            return -1;
        value += change & 1 ? ~(change >> 1) : change >> 1;
        end += cursor_leb128(&run) * table->instruction_unit;
    }
    return (int32_t)value;
}

int32_t go_frame_size(const struct go_table *table, const struct go_function *function,
                      uint64_t address)
{
    return value_at(table, function, function->frame_sizes, address);
}

const char *go_source_line(const struct go_table *table, const struct go_function *function,
                           uint64_t address, uint32_t *line)
{
    int32_t file = value_at(table, function, function->files, address);
    int32_t number = value_at(table, function, function->lines, address);
    if (file < 0 || number < 0)
        return NULL;
    *line = number;
    return text_at(table->files, number_at(table->units, ((uint64_t)function->unit + file) * 4));
}
