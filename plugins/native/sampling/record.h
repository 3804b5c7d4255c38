/* Decodes the records of a perf_event ring buffer. Safe on any bytes. */
#ifndef NATIVE_SAMPLING_RECORD_H
#define NATIVE_SAMPLING_RECORD_H

#include "plugins/native/sampling/sample.h"

#include <linux/perf_event.h>

/* Every event has these sample fields. It may add PERIOD, READ, CALLCHAIN, REGS_USER and
 * STACK_USER. */
#define RECORD_BASE_FIELDS                                                                         \
    (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)

enum record_kind {
    RECORD_IGNORED, /* of no interest, or malformed */
    RECORD_SAMPLE,
    RECORD_MAP,
    RECORD_NAME,
    RECORD_EXEC,
    RECORD_FORK,
    RECORD_EXIT,
    RECORD_LOST,
    RECORD_THROTTLE
};

/* Its pointers point into the bytes that were decoded. */
struct record {
    uint32_t pid, tid;
    uint32_t parent_pid, parent_tid; /* FORK */
    const char *name;                /* NAME, EXEC */
    uint64_t lost;                   /* LOST */
    struct region region;            /* MAP */
    struct sample sample;            /* SAMPLE; its weight is 0 without PERF_SAMPLE_PERIOD */
};

/* Where in a record its time is; 0 if it is too short to have one. */
size_t record_time_offset(const struct perf_event_header *header);
/* The id of the counter that took a sample, which tells its `fields`; 0 for other records. */
uint64_t record_counter(const unsigned char *bytes, size_t size);
enum record_kind record_decode(const unsigned char *bytes, size_t size, uint64_t fields,
                               struct record *record);

#endif
