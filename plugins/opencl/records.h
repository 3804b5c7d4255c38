/* What the tracer in the program and the plugin agree on. Each traced process maps one file and
 * fills it with 64-byte records; a record refers to another by its number in the file. */
#ifndef OPENCL_RECORDS_H
#define OPENCL_RECORDS_H

#include <stdint.h>

/* "MAX_CALLS COLLAPSE FROM_NS FILTER FOLDER"; FILTER has a 1 for each function to leave out. */
#define TRACER_VARIABLE "PROFMUX_OPENCL_TRACE"
#define TRACE_MAGIC "pmx-cl-1"

enum function {
#define FUNCTION(name) FN_##name,
#include "plugins/opencl/functions.def"
    FUNCTION_COUNT
};

/* A record's kind is set last, so one that a crash cut short stays RECORD_UNUSED. */
enum record_kind {
    RECORD_UNUSED,
    RECORD_CALL,
    RECORD_OBJECT, /* a call_record whose `made` is one of many that its call made or freed */
    RECORD_COMMAND,
    RECORD_QUEUE,
    RECORD_TEXT,
};

/* Record 0. */
struct trace_header {
    char magic[8];
    uint32_t pid;
    uint32_t exited;  /* the process reached exit() */
    uint64_t dropped; /* calls past the cap, or past `error` */
    int32_t error;    /* errno of the failure to grow the file */
    char process[16];
    uint32_t untraced; /* a text_record: an extension function that the program looked up; or 0 */
};

#define CALL_BLOCKING 1u
#define CALL_POLL 2u         /* it asked for an event's status */
#define CALL_OUT_OF_ORDER 4u /* it made such a queue */

/* Host times are nanoseconds of CLOCK_MONOTONIC. */
struct call_record {
    uint16_t kind;
    uint8_t function, flags;
    int32_t status;
    uint32_t tid;
    uint32_t count;      /* of collapsed calls */
    uint64_t start, end; /* `end` is 0 until it returns */
    uint64_t inside;     /* time in the calls, without the gaps between collapsed ones */
    uint64_t object;     /* what it acted on */
    uint64_t made;       /* the object or event that the program now holds */
    uint64_t bytes;      /* of a new buffer */
};

struct command_record {
    uint16_t kind;
    uint8_t function;
    uint8_t timed;  /* the device's times are there */
    int32_t status; /* below 0: the device gave up on it */
    uint32_t tid;
    uint32_t queue;              /* a queue_record */
    uint32_t kernel;             /* a text_record; 0 for a transfer */
    uint32_t group_size;         /* 0: left to the driver */
    uint64_t amount;             /* work-items, or bytes */
    uint64_t called;             /* host time */
    uint64_t queued, start, end; /* device times */
};

struct queue_record {
    uint16_t kind;
    uint32_t device; /* a text_record */
};

/* A text runs on through the next records, up to a NUL. */
struct text_record {
    uint16_t kind;
    char text[62];
};

union record {
    uint16_t kind;
    struct trace_header header;
    struct call_record call;
    struct command_record command;
    struct queue_record queue;
    struct text_record text;
};

_Static_assert(sizeof(union record) == 64, "records fill a cache line");
_Static_assert(FUNCTION_COUNT <= UINT8_MAX, "a function's number fits its field");

#endif
