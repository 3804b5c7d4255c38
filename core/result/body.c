#include "core/result/body.h"

#include "core/result/slices.h"
#include "core/result/table.h"
#include <profmux/sdk/file.h>

#include <math.h>
#include <string.h>

#define HAS_OWN_VALUE 1 /* the lowest bit of a slice's step in time */

/* Mostly each count of a sample weighs the same, and then a slice's value need not be stored. */
static double value_by_count(const struct sample *sample, uint64_t count)
{
    return sample->count ? sample->value * ((double)count / (double)sample->count) : 0;
}

/* ---- Writing -------------------------------------------------------------------------------- */

static void flush(struct sink *out)
{
    if (out->fd >= 0)
        out->failed = out->failed || !write_all(out->fd, out->block.data, out->block.length);
    else if (out->block.length)
        out->checksum = hash_bytes(out->block.data, out->block.length, out->checksum);
    buf_clear(&out->block);
}

static void put(struct sink *out, const void *bytes, size_t length)
{
    out->length += length;
    for (size_t done = 0, part; done < length; done += part) {
        size_t room = CHECKSUM_BLOCK_BYTES - out->block.length;
        part = length - done < room ? length - done : room;
        buf_add(&out->block, (const char *)bytes + done, part);
        if (part == room)
            flush(out);
    }
}

/* As LEB128: seven bits a byte, lowest first, and the top bit set in all but the last. */
static void put_numbers(struct sink *out, const uint64_t *numbers, size_t count)
{
    unsigned char bytes[128], *at = bytes;
    for (size_t i = 0; i < count; i++) {
        uint64_t number = numbers[i];
        for (; number >= 0x80; number >>= 7)
            *at++ = (unsigned char)(number | 0x80);
        *at++ = (unsigned char)number;
    }
    put(out, bytes, (size_t)(at - bytes));
}
#define PUT_NUMBERS(out, ...)                                                                      \
    put_numbers(out, (uint64_t[]){__VA_ARGS__}, COUNT_OF(((uint64_t[]){__VA_ARGS__})))

static void put_double(struct sink *out, double number)
{
    put(out, &number, sizeof number);
}

static void put_names(struct sink *out, const pmx_result *result)
{
    PUT_NUMBERS(out, result->strings.count);
    for (uint32_t id = 1; id <= result->strings.count; id++)
        put(out, strings_at(&result->strings, id), strlen(strings_at(&result->strings, id)) + 1);
    PUT_NUMBERS(out, result->metrics.count);
    for (uint32_t id = 1; id <= result->metrics.count; id++) {
        const struct metric *metric = records_at(&result->metrics, id);
        PUT_NUMBERS(out, metric->name, metric->unit, metric->aggregate, metric->better,
                    metric->numerator, metric->denominator);
        put_double(out, metric->scale);
    }
    PUT_NUMBERS(out, result->frames.count);
    for (uint32_t id = 1; id <= result->frames.count; id++) {
        const struct frame *frame = records_at(&result->frames, id);
        PUT_NUMBERS(out, frame->function, frame->module, frame->file, frame->line, frame->flags,
                    frame->build_id, frame->address);
    }
    PUT_NUMBERS(out, result->stacks.count);
    for (uint32_t id = 1; id <= result->stacks.count; id++) {
        const struct stack *stack = records_at(&result->stacks, id);
        PUT_NUMBERS(out, id - stack->parent, stack->frame);
    }
    PUT_NUMBERS(out, result->labels.count);
    for (uint32_t id = 1; id <= result->labels.count; id++) {
        const struct labels *who = records_at(&result->labels, id);
        PUT_NUMBERS(out, who->pid, who->tid, who->rank, who->repeat, who->process, who->thread,
                    who->command, who->wait);
    }
}

static void put_samples(struct sink *out, const pmx_result *result)
{
    const struct slice *slices = result->slices.items;
    put_double(out, result->slice_sec);
    put_double(out, result->end_sec);
    PUT_NUMBERS(out, result->samples.count);
    for (uint32_t id = 1, next = 0; id <= result->samples.count; id++) {
        const struct sample *sample = records_at(&result->samples, id);
        uint32_t end = next;
        while (end < result->slices.count && slices[end].sample == id)
            end++;
        PUT_NUMBERS(out, sample->stack, sample->labels, sample->metric, sample->count, end - next);
        put_double(out, sample->value);
        for (uint64_t previous = 0; next < end; previous = slices[next++].number) {
            const struct slice *slice = &slices[next];
            bool own = fabs(slice->value - value_by_count(sample, slice->count)) >
                       1e-9 * fabs(slice->value);
            PUT_NUMBERS(out, (slice->number - previous) << 1 | own, slice->count);
            if (own)
                put_double(out, slice->value);
        }
    }
}

void body_encode(const pmx_result *result, struct sink *out)
{
    put_names(out, result);
    put_samples(out, result);
    PUT_NUMBERS(out, result->table_count);
    for (size_t i = 0; i < result->table_count; i++) {
        const pmx_table *table = result->tables[i];
        PUT_NUMBERS(out, table->name, table->columns.count);
        for (uint32_t number = 0; number < table->columns.count; number++) {
            const struct column *column = table_column(table, number);
            PUT_NUMBERS(out, column->name, column->type, column->unit, column->filled);
            put(out, column->cells, column->filled * column_cell_size(column));
        }
    }
    flush(out);
    buf_free(&out->block);
}

/* ---- Reading -------------------------------------------------------------------------------- */

struct cursor {
    const char *at;
    size_t left;
    bool first_format; /* numbers have a fixed width, and there are no addresses or times */
    bool bad;
};

static inline void take(struct cursor *in, void *bytes, size_t length)
{
    in->bad = in->bad || length > in->left;
    if (in->bad)
        return;
    memcpy(bytes, in->at, length);
    in->at += length;
    in->left -= length;
}

/* A number that is at most `most`; else 0, and the body is bad. */
static inline uint64_t take_number(struct cursor *in, uint64_t most)
{
    uint64_t number = 0;
    unsigned char byte = in->first_format ? 0 : 0x80;
    if (in->first_format)
        take(in, &number, most > UINT32_MAX ? sizeof(uint64_t) : sizeof(uint32_t));
    for (int shift = 0; byte & 0x80 && shift < 64; shift += 7) {
        take(in, &byte, 1);
        number |= (uint64_t)(byte & 0x7f) << shift;
    }
    in->bad = in->bad || number > most;
    return in->bad ? 0 : number;
}

static double take_double(struct cursor *in)
{
    double number = 0;
    take(in, &number, sizeof number);
    in->bad = in->bad || !isfinite(number);
    return number;
}

/* Makes room for the records that follow, each of which has a byte at least. */
static void *take_records(struct cursor *in, struct records *records)
{
    records->capacity = records->count =
        take_number(in, in->left < UINT32_MAX ? in->left : UINT32_MAX - 1);
    return records->items = xcalloc(records->count, records->item_size);
}

static void take_strings(struct cursor *in, pmx_result *result)
{
    for (uint32_t count = take_number(in, UINT32_MAX); count && !in->bad; count--) {
        size_t length = strnlen(in->at, in->left);
        in->bad = !length || length == in->left;
        if (in->bad)
            return;
        strings_append(&result->strings, in->at);
        in->at += length + 1;
        in->left -= length + 1;
    }
}

static void take_metrics(struct cursor *in, pmx_result *result)
{
    struct metric *metric = take_records(in, &result->metrics);
    for (uint32_t id = 1; id <= result->metrics.count && !in->bad; id++, metric++) {
        metric->name = take_number(in, result->strings.count);
        metric->unit = take_number(in, result->strings.count);
        metric->aggregate = take_number(in, UINT32_MAX);
        metric->better = take_number(in, UINT32_MAX);
        metric->numerator = take_number(in, UINT32_MAX);
        metric->denominator = take_number(in, UINT32_MAX);
        metric->scale = take_double(in);
        in->bad = in->bad || !metric_is_sound(result, metric, id);
    }
}

static void take_frames_and_stacks(struct cursor *in, pmx_result *result)
{
    struct frame *frame = take_records(in, &result->frames);
    for (uint32_t id = 1; id <= result->frames.count && !in->bad; id++, frame++) {
        frame->function = take_number(in, result->strings.count);
        frame->module = take_number(in, result->strings.count);
        frame->file = take_number(in, result->strings.count);
        frame->line = take_number(in, UINT32_MAX);
        frame->flags = take_number(in, UINT32_MAX);
        frame->build_id = in->first_format ? 0 : take_number(in, result->strings.count);
        frame->address = in->first_format ? 0 : take_number(in, UINT64_MAX);
    }
    struct stack *stack = take_records(in, &result->stacks);
    for (uint32_t id = 1; id <= result->stacks.count && !in->bad; id++, stack++) {
        stack->parent = in->first_format ? take_number(in, id) : id - take_number(in, id);
        stack->frame = take_number(in, result->frames.count);
        in->bad = in->bad || stack->parent == id || !stack->frame;
    }
}

static void take_labels(struct cursor *in, pmx_result *result)
{
    struct labels *who = take_records(in, &result->labels);
    for (uint32_t id = 1; id <= result->labels.count && !in->bad; id++, who++) {
        who->pid = take_number(in, UINT32_MAX);
        who->tid = take_number(in, UINT32_MAX);
        who->rank = take_number(in, UINT32_MAX);
        who->repeat = take_number(in, UINT32_MAX);
        who->process = take_number(in, result->strings.count);
        who->thread = take_number(in, result->strings.count);
        who->command = in->first_format ? 0 : take_number(in, result->strings.count);
        who->wait = in->first_format ? 0 : take_number(in, result->strings.count);
    }
}

static void take_slices(struct cursor *in, pmx_result *result, uint32_t sample, uint32_t count)
{
    for (uint32_t number = 0; count && !in->bad; count--) {
        uint32_t step = take_number(in, UINT16_MAX);
        number += step >> 1;
        struct slice slice = {sample, number, .count = take_number(in, UINT64_MAX)};
        slice.value = step & HAS_OWN_VALUE
                          ? take_double(in)
                          : value_by_count(records_at(&result->samples, sample), slice.count);
        in->bad = in->bad || number * result->slice_sec > result->end_sec;
        uint32_t id = records_append(&result->slices, &slice);
        *(struct slice *)records_at(&result->slices, id) = slice;
    }
}

static void take_samples(struct cursor *in, pmx_result *result)
{
    if (!in->first_format) {
        result->slice_sec = take_double(in);
        result->end_sec = take_double(in);
        in->bad = in->bad || result->slice_sec < NARROWEST_SLICE_SEC ||
                  result->end_sec > MOST_SLICES * result->slice_sec;
    }
    struct sample *sample = take_records(in, &result->samples);
    for (uint32_t id = 1; id <= result->samples.count && !in->bad; id++, sample++) {
        sample->stack = take_number(in, UINT32_MAX);
        sample->labels = take_number(in, UINT32_MAX);
        sample->metric = take_number(in, UINT32_MAX);
        if (in->first_format) {
            take_number(in, UINT32_MAX); /* padding */
            sample->value = take_double(in);
            sample->count = take_number(in, UINT64_MAX);
        } else {
            sample->count = take_number(in, UINT64_MAX);
            uint32_t slices = take_number(in, UINT32_MAX);
            sample->value = take_double(in);
            take_slices(in, result, id, slices);
        }
        in->bad = in->bad || !sample_is_sound(result, sample);
    }
}

static const char *take_text(struct cursor *in, const pmx_result *result)
{
    return strings_at(&result->strings, take_number(in, result->strings.count));
}

static void take_column(struct cursor *in, pmx_table *table)
{
    const char *name = take_text(in, table->result);
    uint32_t type = take_number(in, UINT32_MAX);
    const char *unit = take_text(in, table->result);
    uint32_t filled = take_number(in, UINT32_MAX);
    struct column *column = table_column(table, table_add_column(table, name, type, unit));
    size_t cell_size = column_cell_size(column);
    in->bad = in->bad || column->cells || column->type != type || filled > in->left / cell_size;
    if (in->bad)
        return;
    column->cells = xrealloc(NULL, filled, cell_size);
    take(in, column->cells, filled * cell_size);
    column->capacity = column->filled = filled;
    if (filled > table->rows)
        table->rows = filled;
    for (uint32_t row = 0; type == PMX_STRING && row < filled; row++)
        in->bad = in->bad || ((uint32_t *)column->cells)[row] > table->result->strings.count + 1;
}

bool body_decode(const char *bytes, size_t length, uint32_t format, pmx_result *result)
{
    struct cursor in = {bytes, length, .first_format = format == 1};
    take_strings(&in, result);
    take_metrics(&in, result);
    take_frames_and_stacks(&in, result);
    take_labels(&in, result);
    take_samples(&in, result);
    for (uint32_t tables = take_number(&in, MOST_TABLES); tables && !in.bad; tables--) {
        pmx_table *table = table_add(result, take_text(&in, result));
        for (uint32_t columns = take_number(&in, UINT32_MAX); columns && !in.bad; columns--)
            take_column(&in, table);
    }
    return !in.bad && !in.left;
}
