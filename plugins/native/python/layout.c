#include "plugins/native/python/layout.h"

#include "plugins/native/python/memory.h"
#include <profmux/sdk/alloc.h>

#include <string.h>

#define FIRST_PUBLISHING_MINOR 13
#define COOKIE "xdebugpy"
#define PUBLISHED_BYTES 768
#define FREE_THREADED_AT 16
#define OBJECTS .object_type = 8, .object_size = 16, .bytes_data = 32

/* These do not change within a minor version. */
static const struct layout fixed_layouts[] = {
    {.minor = 9,
     .first_interpreter = 32,
     .interpreter = {.first_thread = 8},
     .thread = {.next = 8, .pthread = 176, .frame = 24},
     .frame = {.previous = 24, .code = 32, .instruction = 104},
     .code = {.file = 104, .name = 112, .line_table = 120, .first_line = 40},
     .string = {.state = 32, .kind_shift = 2, .ascii_text = 48, .wide_text = 72},
     OBJECTS},
    {.minor = 10,
     .first_interpreter = 32,
     .interpreter = {.first_thread = 8},
     .thread = {.next = 8, .pthread = 176, .frame = 24},
     .frame = {.previous = 24, .code = 32, .instruction = 96},
     .code = {.file = 104, .name = 112, .line_table = 120, .first_line = 40},
     .string = {.state = 32, .kind_shift = 2, .ascii_text = 48, .wide_text = 72},
     OBJECTS},
    {.minor = 11,
     .first_interpreter = 40,
     .interpreter = {.first_thread = 16},
     .thread = {.next = 8, .pthread = 152, .tid = 160, .frame = 56},
     .cframe = {.frame = 8, .previous = 16},
     .frame = {.previous = 48, .code = 32, .instruction = 56, .is_entry = 68},
     .code = {.file = 112, .name = 128, .line_table = 136, .first_line = 72, .bytecode = 184},
     .string = {.state = 32, .kind_shift = 2, .ascii_text = 48, .wide_text = 72},
     OBJECTS},
    {.minor = 12,
     .first_interpreter = 40,
     .interpreter = {.first_thread = 72},
     .thread = {.next = 8, .pthread = 136, .tid = 144, .frame = 56},
     .cframe = {.frame = 0, .previous = 8},
     .frame = {.previous = 8, .code = 0, .instruction = 56, .owner = 70},
     .code = {.file = 112, .name = 128, .line_table = 136, .first_line = 68, .bytecode = 192},
     .string = {.state = 32, .kind_shift = 2, .ascii_text = 40, .wide_text = 56},
     OBJECTS},
};

/* Later versions begin _PyRuntime with a table of offsets, _Py_DebugOffsets. The table's own
 * layout still differs between them. */
static const struct published {
    size_t field;   /* in struct layout */
    uint32_t at[2]; /* in the table of 3.13 and of 3.14; 0 if it has none */
    bool bounded;   /* by MAX_OBJECT_BYTES */
} published[] = {
    {offsetof(struct layout, first_interpreter), {40, 40}, false},
    {offsetof(struct layout, interpreter.next), {64, 64}, false},
    {offsetof(struct layout, interpreter.first_thread), {72, 72}, false},
    {offsetof(struct layout, thread.next), {168, 192}, true},
    {offsetof(struct layout, thread.frame), {184, 208}, true},
    {offsetof(struct layout, thread.pthread), {192, 216}, true},
    {offsetof(struct layout, thread.tid), {200, 224}, true},
    {offsetof(struct layout, frame.previous), {232, 256}, true},
    {offsetof(struct layout, frame.code), {240, 264}, true},
    {offsetof(struct layout, frame.instruction), {248, 272}, true},
    {offsetof(struct layout, frame.owner), {264, 288}, true},
    {offsetof(struct layout, frame.bytecode_copy), {0, 304}, true},
    {offsetof(struct layout, code.file), {280, 320}, true},
    {offsetof(struct layout, code.name), {296, 336}, true},
    {offsetof(struct layout, code.line_table), {304, 344}, true},
    {offsetof(struct layout, code.first_line), {312, 352}, true},
    {offsetof(struct layout, code.bytecode), {344, 384}, false},
    {offsetof(struct layout, code.bytecode_copies), {0, 392}, false},
    {offsetof(struct layout, object_type), {360, 408}, true},
    {offsetof(struct layout, object_size), {520, 600}, true},
    {offsetof(struct layout, bytes_data), {528, 608}, true},
    {offsetof(struct layout, string.state), {544, 624}, true},
    {offsetof(struct layout, string.ascii_text), {560, 640}, true},
};

static bool read_published(uint32_t minor, uint32_t tid, uint64_t runtime, struct layout *layout)
{
    unsigned char table[PUBLISHED_BYTES];
    if (!read_process(tid, runtime, table, sizeof table) || memcmp(table, COOKIE, strlen(COOKIE)))
        return false;
    *layout = (struct layout){.minor = minor};
    for (size_t i = 0; i < COUNT_OF(published); i++) {
        uint32_t at = published[i].at[minor - FIRST_PUBLISHING_MINOR];
        uint32_t offset = at ? (uint32_t)word_at(table, at) : 0;
        if (published[i].bounded && offset > MAX_OBJECT_BYTES - sizeof(uint64_t))
            return false;
        memcpy((char *)layout + published[i].field, &offset, sizeof offset);
    }
    bool interned_is_a_byte = minor >= 14 && word_at(table, FREE_THREADED_AT);
    layout->string.kind_shift = interned_is_a_byte ? 8 : 2;
    layout->string.wide_text = layout->string.ascii_text + 2 * sizeof(uint64_t);
    return true;
}

bool layout_find(uint32_t minor, uint32_t tid, uint64_t runtime, struct layout *layout)
{
    if (minor < OLDEST_MINOR || minor > NEWEST_MINOR)
        return false;
    if (minor >= FIRST_PUBLISHING_MINOR)
        return read_published(minor, tid, runtime, layout);
    *layout = fixed_layouts[minor - OLDEST_MINOR];
    return true;
}
