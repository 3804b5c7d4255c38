#include "plugins/native/python/code.h"

#include <string.h>
#include <sys/param.h>

#define MAX_CHARACTERS 4096
#define MAX_TABLE_BYTES (16 << 20)
#define PAGE_BYTES 4096
#define MAX_CODE_POINT 0x10ffff
/* Python keeps a byte of a file name that is not UTF-8 as this code point plus the byte. */
#define ESCAPED_BYTES 0xdc00

/* A freed code object leaves its address to the next, and so do its strings. So the names are read
 * for every sample and are part of the key; only the line table is copied just once. */
struct known_code {
    struct code_key {
        uint64_t line_table, first_line;
        uint32_t name, file;
    } key;
    struct code *code;
};

void codes_init(struct codes *codes)
{
    *codes = (struct codes){.known = RECORDS(struct known_code, sizeof(struct code_key))};
}

void codes_free(struct codes *codes)
{
    for (uint32_t id = 1; id <= codes->known.count; id++) {
        struct code *code = ((struct known_code *)records_at(&codes->known, id))->code;
        free(code->lines.bytes);
        free(code);
    }
    records_free(&codes->known);
    strings_free(&codes->texts);
    buf_free(&codes->text);
}

static bool has_type(struct memory *memory, const struct layout *layout,
                     const unsigned char *object, const char *name)
{
    char found[sizeof "bytes"];
    uint64_t type = word_at(object, layout->object_type);
    uint64_t type_name = memory_word(memory, type + layout->object_size + sizeof(uint64_t));
    return memory_read(memory, type_name, found, strlen(name) + 1) &&
           !memcmp(found, name, strlen(name) + 1);
}

static void add_utf8(struct buf *text, uint32_t point)
{
    if (point < 0x80 || (point & ~0xffU) == ESCAPED_BYTES) {
        buf_putc(text, (char)point);
        return;
    }
    int trailing = 1 + (point >= 0x800) + (point >= 0x10000);
    static const unsigned char leads[] = {0, 0xc0, 0xe0, 0xf0};
    buf_putc(text, (char)(leads[trailing] | point >> (6 * trailing)));
    while (trailing--)
        buf_putc(text, (char)(0x80 | ((point >> (6 * trailing)) & 0x3f)));
}

/* The characters are `width` bytes each, and a zero follows them. */
static bool decode_text(const unsigned char *bytes, size_t count, size_t width, struct buf *text)
{
    buf_clear(text);
    for (size_t i = 0; i <= count; i++) {
        uint32_t point = 0;
        memcpy(&point, bytes + i * width, width);
        if ((point == 0) != (i == count) || point > MAX_CODE_POINT)
            return false;
        if (point)
            add_utf8(text, point);
    }
    return true;
}

/* The id of a string's text, or 0. */
static uint32_t read_string(struct codes *codes, struct memory *memory, const struct layout *layout,
                            uint64_t address)
{
    /* Most texts fit in the first read, which must not stray into a page that may be unmapped. */
    unsigned char head[MAX_OBJECT_BYTES], rest[(MAX_CHARACTERS + 1) * sizeof(uint32_t)];
    size_t known = MAX(layout->string.ascii_text, PAGE_BYTES - address % PAGE_BYTES);
    known = MIN(known, sizeof head);
    if (!memory_read(memory, address, head, known) || !has_type(memory, layout, head, "str"))
        return 0;
    uint32_t state = (uint32_t)int_at(head, layout->string.state) >> layout->string.kind_shift;
    size_t width = state & 7, count = word_at(head, layout->object_size);
    bool compact = state & 8, ascii = state & 16;
    if (!compact || count > MAX_CHARACTERS || (width != 1 && width != 2 && width != 4))
        return 0;

    size_t start = ascii ? layout->string.ascii_text : layout->string.wide_text;
    size_t size = (count + 1) * width;
    bool in_head = start + size <= known;
    if (!in_head && !memory_read(memory, address + start, rest, size))
        return 0;
    const unsigned char *bytes = in_head ? head + start : rest;
    if (!count)
        return strings_intern(&codes->texts, "<unnamed>");
    if (ascii && strnlen((const char *)bytes, size) == count)
        return strings_intern(&codes->texts, (const char *)bytes);
    if (!decode_text(bytes, count, width, &codes->text))
        return 0;
    return strings_intern(&codes->texts, codes->text.data);
}

static bool read_line_table(struct memory *memory, const struct layout *layout, uint64_t address,
                            struct line_table *table)
{
    unsigned char head[MAX_OBJECT_BYTES];
    if (!read_process(memory->tid, address, head, layout->bytes_data) ||
        !has_type(memory, layout, head, "bytes"))
        return false;
    size_t size = word_at(head, layout->object_size);
    if (size > MAX_TABLE_BYTES)
        return false;
    unsigned char *bytes = xmalloc(size + 1);
    if (!read_process(memory->tid, address + layout->bytes_data, bytes, size)) {
        free(bytes);
        return false;
    }
    table->bytes = bytes;
    table->size = size;
    return true;
}

const struct code *codes_read(struct codes *codes, struct memory *memory,
                              const struct layout *layout, uint64_t address)
{
    /* In every version, the line table is the last of the fields that are needed. */
    unsigned char object[MAX_OBJECT_BYTES] = {0};
    if (!memory_read(memory, address, object, layout->code.line_table + sizeof(uint64_t)) ||
        !has_type(memory, layout, object, "code"))
        return NULL;
    struct code_key key = {
        .line_table = word_at(object, layout->code.line_table),
        .first_line = (uint32_t)int_at(object, layout->code.first_line),
        .name = read_string(codes, memory, layout, word_at(object, layout->code.name)),
        .file = read_string(codes, memory, layout, word_at(object, layout->code.file))};
    if (!key.name || !key.file)
        return NULL;
    uint32_t id = records_find(&codes->known, &key);
    if (id)
        return ((struct known_code *)records_at(&codes->known, id))->code;

    struct line_table lines = {.minor = layout->minor, .first_line = (uint32_t)key.first_line};
    if (!read_line_table(memory, layout, key.line_table, &lines))
        return NULL;
    struct code *code = xmalloc(sizeof *code);
    *code = (struct code){.name = strings_at(&codes->texts, key.name),
                          .file = strings_at(&codes->texts, key.file),
                          .qualified = layout->minor >= 11,
                          .lines = lines};
    ((struct known_code *)records_at(&codes->known, records_intern(&codes->known, &key)))->code =
        code;
    return code;
}
