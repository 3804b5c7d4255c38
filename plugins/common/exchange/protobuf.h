/* As much of the protocol buffer encoding as pprof's format uses, and that format's fields. */
#ifndef EXCHANGE_PROTOBUF_H
#define EXCHANGE_PROTOBUF_H

#include <profmux/sdk/buf.h>

#include <stdbool.h>
#include <stdint.h>

enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE = 2,
    PROFILE_MAPPING = 3,
    PROFILE_LOCATION = 4,
    PROFILE_FUNCTION = 5,
    PROFILE_STRING = 6,
    PROFILE_DURATION_NANOS = 10,
    PROFILE_COMMENT = 13,
    PROFILE_DEFAULT_SAMPLE_TYPE = 14,
    PROFILE_LAST_FIELD = 15
};
enum { TYPE_NAME = 1, TYPE_UNIT = 2 };
enum { SAMPLE_LOCATION = 1, SAMPLE_VALUE = 2, SAMPLE_LABEL = 3 };
enum { LABEL_KEY = 1, LABEL_TEXT = 2, LABEL_NUMBER = 3 };
enum { ENTRY_ID = 1 }; /* of a mapping, a location or a function */
enum {
    MAPPING_START = 2,
    MAPPING_OFFSET = 4,
    MAPPING_FILE = 5,
    MAPPING_BUILD_ID = 6,
    MAPPING_HAS_FUNCTIONS = 7,
    MAPPING_HAS_INLINE_FRAMES = 10
};
enum { LOCATION_MAPPING = 2, LOCATION_ADDRESS = 3, LOCATION_LINE = 4 };
enum { LINE_FUNCTION = 1, LINE_NUMBER = 2 };
enum { FUNCTION_NAME = 2, FUNCTION_SYSTEM_NAME = 3, FUNCTION_FILE = 4 };

void pb_varint(struct buf *out, uint64_t value);
void pb_number(struct buf *out, uint32_t field, uint64_t value); /* leaves out 0, the default */
void pb_bytes(struct buf *out, uint32_t field, const char *bytes, size_t length);
void pb_message(struct buf *out, uint32_t field, struct buf *message); /* and empties `message` */

struct pb_span {
    const char *at, *end;
};

struct pb_field {
    uint64_t id;
    bool is_number;
    uint64_t number;      /* 0 unless it is a varint */
    struct pb_span bytes; /* of a message or string; for a varint its encoding, as if packed */
};

/* These take from the front of `span`. False at its end, or where it is malformed: then they leave
 * it as it was, and pb_done() is false. */
bool pb_next(struct pb_span *span, struct pb_field *field);
bool pb_next_varint(struct pb_span *span, uint64_t *value);

static inline bool pb_done(struct pb_span span)
{
    return span.at == span.end;
}

#define PB_SMALL_FIELDS 8
/* Sets numbers[n] to the message's field n, or to 0. False if it is malformed. */
bool pb_numbers(struct pb_span message, uint64_t numbers[PB_SMALL_FIELDS]);

#endif
