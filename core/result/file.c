#include "core/result/file.h"

#include "core/base/error.h"
#include "core/base/json.h"
#include "core/base/value.h"
#include "core/result/table.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/values.h>

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAGIC "\x89PMXRES\n"
#define FORMAT 1
#define LARGEST_FILE ((size_t)1 << (sizeof(size_t) > 4 ? 34 : 30))
#define LARGEST_FACTS (64U << 20)
#define BLOCK_BYTES 65536
#define FIRST_READ 4096

struct header {
    char magic[8];
    uint32_t format, facts_length;
    uint64_t body_length, facts_checksum, body_checksum;
};

_Static_assert(sizeof(struct header) == 40 && sizeof(struct metric) == 32 &&
                   sizeof(struct frame) == 20 && sizeof(struct stack) == 8 &&
                   sizeof(struct labels) == 24 && sizeof(struct sample) == 32,
               "these are the records of format 1");

#define RECORD_SETS(result)                                                                        \
    {                                                                                              \
        &(result)->metrics, &(result)->frames, &(result)->stacks, &(result)->labels,               \
            &(result)->samples                                                                     \
    }

bool is_result_file(const char *head, size_t length)
{
    return length >= strlen(MAGIC) && !memcmp(head, MAGIC, strlen(MAGIC));
}

uint64_t result_checksum(const char *bytes, size_t length)
{
    uint64_t hash = 0;
    for (size_t at = 0; at < length; at += BLOCK_BYTES)
        hash = hash_bytes(bytes + at, length - at < BLOCK_BYTES ? length - at : BLOCK_BYTES, hash);
    return hash;
}

/* The body passes through in blocks, so that it is never in memory twice. */
struct sink {
    int fd; /* -1: only measure it */
    bool failed;
    uint64_t length, checksum;
    struct buf block;
};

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
        size_t room = BLOCK_BYTES - out->block.length;
        part = length - done < room ? length - done : room;
        buf_add(&out->block, (const char *)bytes + done, part);
        if (part == room)
            flush(out);
    }
}

static void put_count(struct sink *out, size_t count)
{
    put(out, &(uint32_t){(uint32_t)count}, sizeof(uint32_t));
}

static void encode_body(const pmx_result *result, struct sink *out)
{
    put_count(out, result->strings.count);
    for (uint32_t id = 1; id <= result->strings.count; id++) {
        const char *text = strings_at(&result->strings, id);
        put(out, text, strlen(text) + 1);
    }
    const struct records *sets[] = RECORD_SETS(result);
    for (size_t i = 0; i < COUNT_OF(sets); i++) {
        put_count(out, sets[i]->count);
        put(out, sets[i]->items, sets[i]->count * sets[i]->item_size);
    }
    put_count(out, result->table_count);
    for (size_t i = 0; i < result->table_count; i++) {
        const pmx_table *table = result->tables[i];
        put_count(out, table->name);
        put_count(out, table->columns.count);
        for (uint32_t number = 0; number < table->columns.count; number++) {
            const struct column *column = table_column(table, number);
            put(out, column, offsetof(struct column, filled) + sizeof column->filled);
            put(out, column->cells, column->filled * column_cell_size(column));
        }
    }
    flush(out);
    buf_free(&out->block);
}

int result_write(pmx_result *result, int fd)
{
    AUTO_BUF struct buf facts = {0};
    struct sink body = {.fd = -1}, file = {.fd = fd};
    buf_json(&facts, result->info);
    encode_body(result, &body);
    /* Never store what cannot be read back, such as two keys that differ in invalid UTF-8 only. */
    AUTO_VALUE pmx_value *read_back = json_parse(facts.data, facts.length);
    if (!read_back)
        return fail_within(PMX_BAD_INPUT, "the result's facts cannot be stored");
    if (facts.length > LARGEST_FACTS || body.length > LARGEST_FILE - LARGEST_FACTS - FIRST_READ)
        return fail(PMX_BAD_INPUT, "Measure a shorter part, or at a lower frequency.",
                    "the result is past the limits of 64 MiB of facts and 16 GiB in all");
    struct header header = {MAGIC,
                            FORMAT,
                            (uint32_t)facts.length,
                            body.length,
                            result_checksum(facts.data, facts.length),
                            body.checksum};
    file.failed =
        !write_all(fd, &header, sizeof header) || !write_all(fd, facts.data, facts.length);
    encode_body(result, &file);
    return file.failed ? fail_errno("cannot write the result") : PMX_OK;
}

static int damaged(const char *how)
{
    return fail(PMX_BAD_INPUT, "Restore it from a copy, or remove it with `profmux delete`.",
                "it is damaged (%s)", how);
}

static int read_header(const char *bytes, size_t have, uint64_t file_size, struct header *header)
{
    if (have < sizeof *header || !is_result_file(bytes, have))
        return damaged("no header");
    memcpy(header, bytes, sizeof *header);
    if (header->format > FORMAT)
        return fail(PMX_UNAVAILABLE, "Open it with the newer profmux that stored it.",
                    "it has format %u, which is newer than this profmux reads (%d)", header->format,
                    FORMAT);
    if (!header->format || header->facts_length > LARGEST_FACTS ||
        header->body_length > file_size ||
        sizeof *header + header->facts_length + header->body_length != file_size)
        return damaged("cut short, or of a wrong length");
    return PMX_OK;
}

static pmx_value *decode_facts(const struct header *header, const char *json,
                               pmx_value *(*parse)(const char *, size_t))
{
    pmx_value *facts = NULL;
    if (result_checksum(json, header->facts_length) == header->facts_checksum)
        facts = parse(json, header->facts_length);
    if (value_type(facts) == PMX_MAP)
        return facts;
    value_free(facts);
    damaged("its facts do not match their checksum");
    return NULL;
}

struct cursor {
    const char *at;
    size_t left;
    bool bad;
};

/* A copy of the next `count` items, or NULL. */
static void *take(struct cursor *in, size_t count, size_t size)
{
    in->bad = in->bad || count > in->left / size;
    if (in->bad)
        return NULL;
    void *items = memcpy(xrealloc(NULL, count, size), in->at, count * size);
    in->at += count * size;
    in->left -= count * size;
    return items;
}

static uint32_t take_count(struct cursor *in)
{
    AUTO_FREE uint32_t *count = take(in, 1, sizeof *count);
    return count ? *count : 0;
}

static const char *take_text(struct cursor *in, const pmx_result *result)
{
    uint32_t id = take_count(in);
    in->bad = in->bad || id > result->strings.count;
    return strings_at(&result->strings, in->bad ? 0 : id);
}

static void decode_strings(struct cursor *in, pmx_result *result)
{
    for (uint32_t count = take_count(in); count && !in->bad; count--) {
        size_t length = strnlen(in->at, in->left);
        in->bad = !length || length == in->left;
        if (in->bad)
            return;
        strings_append(&result->strings, in->at);
        in->at += length + 1;
        in->left -= length + 1;
    }
}

static void decode_column(struct cursor *in, pmx_table *table)
{
    const char *name = take_text(in, table->result);
    uint32_t type = take_count(in);
    const char *unit = take_text(in, table->result);
    uint32_t filled = take_count(in);
    struct column *column = table_column(table, table_add_column(table, name, type, unit));
    in->bad = in->bad || column->cells || column->type != type;
    void *cells = take(in, filled, column_cell_size(column));
    if (!cells)
        return;
    column->cells = cells;
    column->capacity = column->filled = filled;
    if (filled > table->rows)
        table->rows = filled;
    for (uint32_t row = 0; type == PMX_STRING && row < filled; row++)
        in->bad = in->bad || ((uint32_t *)cells)[row] > table->result->strings.count + 1;
}

static bool references_are_sound(const pmx_result *result)
{
    uint32_t texts = result->strings.count;
    bool sound = true;
    for (uint32_t id = 1; sound && id <= result->metrics.count; id++) {
        const struct metric *metric = records_at(&result->metrics, id);
        sound =
            metric->name <= texts && metric->unit <= texts && metric_is_sound(result, metric, id);
    }
    for (uint32_t id = 1; sound && id <= result->frames.count; id++) {
        const struct frame *frame = records_at(&result->frames, id);
        sound = frame->function <= texts && frame->module <= texts && frame->file <= texts;
    }
    for (uint32_t id = 1; sound && id <= result->stacks.count; id++) {
        const struct stack *stack = records_at(&result->stacks, id);
        sound = stack->parent < id && stack->frame && stack->frame <= result->frames.count;
    }
    for (uint32_t id = 1; sound && id <= result->labels.count; id++) {
        const struct labels *labels = records_at(&result->labels, id);
        sound = labels->process <= texts && labels->thread <= texts;
    }
    for (uint32_t id = 1; sound && id <= result->samples.count; id++)
        sound = sample_is_sound(result, records_at(&result->samples, id));
    return sound;
}

static bool decode_body(struct cursor *in, pmx_result *result)
{
    decode_strings(in, result);
    struct records *sets[] = RECORD_SETS(result);
    for (size_t i = 0; i < COUNT_OF(sets); i++) {
        uint32_t count = take_count(in);
        sets[i]->items = take(in, count, sets[i]->item_size);
        sets[i]->capacity = sets[i]->count = sets[i]->items ? count : 0;
    }
    uint32_t tables = take_count(in);
    in->bad = in->bad || tables > MOST_TABLES;
    for (; tables && !in->bad; tables--) {
        pmx_table *table = table_add(result, take_text(in, result));
        for (uint32_t columns = take_count(in); columns && !in->bad; columns--)
            decode_column(in, table);
    }
    return !in->bad && !in->left && references_are_sound(result);
}

pmx_result *result_decode(const char *bytes, size_t length)
{
    struct header header = {0};
    if (read_header(bytes, length, length, &header))
        return NULL;
    pmx_value *facts = decode_facts(&header, bytes + sizeof header, json_parse);
    if (!facts)
        return NULL;
    pmx_result *result = result_new(NULL);
    value_free(result->info);
    result->info = facts;
    struct cursor in = {bytes + sizeof header + header.facts_length, header.body_length, false};
    if (result_checksum(in.at, in.left) != header.body_checksum)
        damaged("its profile does not match its checksum");
    else if (decode_body(&in, result))
        return result;
    else
        damaged("its profile is inconsistent");
    result_free(result);
    return NULL;
}

pmx_result *result_read(const char *path)
{
    AUTO_BUF struct buf bytes = {0};
    if (read_file(path, &bytes, LARGEST_FILE))
        return result_decode(bytes.data, bytes.length);
    fail_errno("cannot read %s", path);
    return NULL;
}

pmx_value *result_read_facts(const char *path, const char *mention)
{
    char first[FIRST_READ];
    struct stat info;
    struct header header = {0};
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t got = fd < 0 || fstat(fd, &info) ? -1 : read(fd, first, sizeof first);
    if (got < 0) {
        fail_errno("cannot read %s", path);
        return NULL;
    }
    if (read_header(first, (size_t)got, (uint64_t)info.st_size, &header))
        return mention && !memmem(first, (size_t)got, mention, strlen(mention)) ? pmx_new_map()
                                                                                : NULL;
    const char *json = first + sizeof header;
    AUTO_FREE char *longer = NULL;
    if (sizeof header + header.facts_length > (size_t)got) {
        json = longer = xmalloc(header.facts_length);
        if (pread(fd, longer, header.facts_length, sizeof header) != (ssize_t)header.facts_length) {
            damaged("cut short");
            return NULL;
        }
    }
    if (mention && !memmem(json, header.facts_length, mention, strlen(mention)))
        return pmx_new_map();
    return decode_facts(&header, json, json_parse_own);
}
