#include "plugins/native/sampling/record.h"

#include <string.h>

#define WORD sizeof(uint64_t)
#define MISC_MMAP_BUILD_ID (1 << 14) /* not in older headers */

struct cursor {
    const unsigned char *at;
    size_t left;
    bool overrun;
};

static const unsigned char *take(struct cursor *cursor, uint64_t count, size_t size)
{
    if (count > cursor->left / size) {
        cursor->overrun = true;
        return NULL;
    }
    const unsigned char *start = cursor->at;
    cursor->at += count * size;
    cursor->left -= count * size;
    return start;
}

static uint64_t take_number(struct cursor *cursor, size_t size)
{
    uint64_t number = 0;
    const unsigned char *bytes = take(cursor, 1, size);
    if (bytes)
        memcpy(&number, bytes, size); /* the target is little-endian */
    return number;
}

static uint64_t take_word(struct cursor *cursor)
{
    return take_number(cursor, WORD);
}

static uint32_t take_id(struct cursor *cursor)
{
    return (uint32_t)take_number(cursor, sizeof(uint32_t));
}

static const char *take_text(struct cursor *cursor)
{
    cursor->overrun |= !memchr(cursor->at, 0, cursor->left);
    return (const char *)cursor->at;
}

static void take_snapshot(struct cursor *cursor, struct sample *sample)
{
    uint64_t abi = take_word(cursor);
    sample->has_snapshot = abi != PERF_SAMPLE_REGS_ABI_NONE;
    for (unsigned i = 0; sample->has_snapshot && i < REGISTER_COUNT; i++)
        sample->snapshot.registers[register_of_perf(i)] = take_word(cursor);

    uint64_t reserved = take_word(cursor);
    sample->snapshot.stack = take(cursor, reserved, 1);
    uint64_t filled = reserved ? take_word(cursor) : 0;
    cursor->overrun |= filled > reserved;
    sample->snapshot.stack_size = abi == PERF_SAMPLE_REGS_ABI_64 ? filled : 0;
}

static void take_sample(struct cursor *cursor, uint16_t misc, uint64_t fields,
                        struct sample *sample)
{
    take_word(cursor); /* the counter */
    sample->ip = take_word(cursor);
    sample->pid = take_id(cursor);
    sample->tid = take_id(cursor);
    sample->time_ns = take_word(cursor);
    sample->in_kernel = (misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER;
    if (fields & PERF_SAMPLE_PERIOD)
        sample->weight = (double)take_word(cursor);
    if (fields & PERF_SAMPLE_CALLCHAIN) {
        sample->chain_length = take_word(cursor);
        sample->chain = take(cursor, sample->chain_length, WORD);
    }
    if (fields & PERF_SAMPLE_STACK_USER)
        take_snapshot(cursor, sample);
}

static void take_region(struct cursor *cursor, uint16_t misc, struct region *region)
{
    region->start = take_word(cursor);
    region->end = region->start + take_word(cursor);
    region->offset = take_word(cursor);
    take_word(cursor); /* the device */
    region->inode = take_word(cursor);
    take(cursor, 2, WORD); /* the inode's generation; protection and flags */
    region->path = take_text(cursor);
    if (misc & MISC_MMAP_BUILD_ID)
        region->inode = 0;
    cursor->overrun |= region->end <= region->start;
}

static enum record_kind take_body(struct cursor *cursor, const struct perf_event_header *header,
                                  uint64_t fields, struct record *record)
{
    switch (header->type) {
    case PERF_RECORD_SAMPLE:
        take_sample(cursor, header->misc, fields, &record->sample);
        return RECORD_SAMPLE;
    case PERF_RECORD_MMAP2:
        record->pid = take_id(cursor);
        record->tid = take_id(cursor);
        take_region(cursor, header->misc, &record->region);
        return RECORD_MAP;
    case PERF_RECORD_COMM:
        record->pid = take_id(cursor);
        record->tid = take_id(cursor);
        record->name = take_text(cursor);
        return header->misc & PERF_RECORD_MISC_COMM_EXEC ? RECORD_EXEC : RECORD_NAME;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        record->pid = take_id(cursor);
        record->parent_pid = take_id(cursor);
        record->tid = take_id(cursor);
        record->parent_tid = take_id(cursor);
        return header->type == PERF_RECORD_FORK ? RECORD_FORK : RECORD_EXIT;
    case PERF_RECORD_LOST:
        take_word(cursor); /* the counter */
        record->lost = take_word(cursor);
        return RECORD_LOST;
    case PERF_RECORD_LOST_SAMPLES:
        record->lost = take_word(cursor);
        return RECORD_LOST;
    case PERF_RECORD_THROTTLE:
        return RECORD_THROTTLE;
    default:
        return RECORD_IGNORED;
    }
}

static struct cursor open_record(const unsigned char *bytes, size_t size,
                                 struct perf_event_header *header)
{
    struct cursor cursor = {bytes, size, false};
    *header = (struct perf_event_header){0};
    if (take(&cursor, 1, sizeof *header))
        memcpy(header, bytes, sizeof *header);
    return cursor;
}

size_t record_time_offset(const struct perf_event_header *header)
{
    /* A sample starts with counter, address, thread and time. Others end with time and counter. */
    if (header->type == PERF_RECORD_SAMPLE)
        return header->size >= 5 * WORD ? 4 * WORD : 0;
    return header->size >= 3 * WORD ? header->size - 2 * WORD : 0;
}

uint64_t record_counter(const unsigned char *bytes, size_t size)
{
    struct perf_event_header header;
    struct cursor cursor = open_record(bytes, size, &header);
    return header.type == PERF_RECORD_SAMPLE ? take_word(&cursor) : 0;
}

enum record_kind record_decode(const unsigned char *bytes, size_t size, uint64_t fields,
                               struct record *record)
{
    struct perf_event_header header;
    struct cursor cursor = open_record(bytes, size, &header);
    *record = (struct record){0};
    enum record_kind kind = take_body(&cursor, &header, fields, record);
    return cursor.overrun ? RECORD_IGNORED : kind;
}
