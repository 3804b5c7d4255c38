#include "plugins/common/exchange/protobuf.h"

#include <string.h>

enum wire_type { VARINT = 0, FIXED64 = 1, BYTES = 2, FIXED32 = 5 };
#define WIRE_TYPE_BITS 3
#define MORE 0x80U

void pb_varint(struct buf *out, uint64_t value)
{
    for (; value >= MORE; value >>= 7)
        buf_putc(out, (char)(value | MORE));
    buf_putc(out, (char)value);
}

void pb_number(struct buf *out, uint32_t field, uint64_t value)
{
    if (value) {
        pb_varint(out, field << WIRE_TYPE_BITS | VARINT);
        pb_varint(out, value);
    }
}

void pb_bytes(struct buf *out, uint32_t field, const char *bytes, size_t length)
{
    pb_varint(out, field << WIRE_TYPE_BITS | BYTES);
    pb_varint(out, length);
    buf_add(out, bytes, length);
}

void pb_message(struct buf *out, uint32_t field, struct buf *message)
{
    pb_bytes(out, field, buf_text(message), message->length);
    buf_clear(message);
}

bool pb_next_varint(struct pb_span *span, uint64_t *value)
{
    *value = 0;
    const char *at = span->at;
    for (unsigned shift = 0; shift < 64 && at != span->end; shift += 7) {
        unsigned char byte = (unsigned char)*at++;
        *value |= (uint64_t)(byte & ~MORE) << shift;
        if (!(byte & MORE)) {
            span->at = at;
            return true;
        }
    }
    return false;
}

bool pb_next(struct pb_span *span, struct pb_field *field)
{
    struct pb_span rest = *span;
    uint64_t tag, length = 0;
    if (!pb_next_varint(&rest, &tag))
        return false;
    uint64_t type = tag & ((1U << WIRE_TYPE_BITS) - 1);
    *field = (struct pb_field){.id = tag >> WIRE_TYPE_BITS, .is_number = type == VARINT};
    if (type == FIXED64 || type == FIXED32)
        length = type == FIXED64 ? 8 : 4;
    else if (type != VARINT && (type != BYTES || !pb_next_varint(&rest, &length)))
        return false;
    field->bytes.at = rest.at;
    if (type == VARINT && !pb_next_varint(&rest, &field->number))
        return false;
    if (!field->id || length > (uint64_t)(rest.end - rest.at))
        return false;
    span->at = field->bytes.end = rest.at + length;
    return true;
}

bool pb_numbers(struct pb_span message, uint64_t numbers[PB_SMALL_FIELDS])
{
    memset(numbers, 0, PB_SMALL_FIELDS * sizeof *numbers);
    for (struct pb_field field; pb_next(&message, &field);)
        if (field.id < PB_SMALL_FIELDS)
            numbers[field.id] = field.number;
    return pb_done(message);
}
