/* One API call on its way through the tracer. */
#ifndef TRACER_CALL_H
#define TRACER_CALL_H

#include "plugins/opencl/tracer/driver.h"
#include "plugins/opencl/tracer/log.h"

struct call {
    const cl_icd_dispatch *next;
    struct call_record *record; /* NULL if it is not recorded */
    enum function function;
    bool filtered; /* it would be recorded, but for the filter */
    uint32_t tid;
    uint64_t start;
    /* For the wrapper to fill before call_end(). */
    uint8_t flags;
    const void *object, *made;
    uint64_t bytes;
};

/* Above 0 while this thread may hold a lock of the driver or of the tracer. */
extern __thread uint32_t busy;

uint64_t now(void); /* the host time of records */

/* The record is written before the call is made, so a trace names the call that crashed. */
struct call call_begin(enum function function, const void *object);
cl_int call_end(const struct call *call, cl_int status); /* gives `status` */
/* Ends a call that made an object, and hands `status` to the program. Gives `made`. */
void *call_end_made(struct call *call, void *made, cl_int status, cl_int *status_out);
/* After call_end(): the call made all these objects, or freed them. */
void call_name_objects(const struct call *call, void *const *objects, cl_uint count);

/* For a query that programs repeat in a loop. It joins the thread's last record if that was the
 * same question with the same answer. */
struct call poll_begin(enum function function, const void *object);
cl_int poll_end(struct call *call, cl_int status, cl_uint question, cl_int answer);

/* The next function of that name, for a wrapper that has a `call`. */
#define NEXT(name, ...) FORWARD(call.next, name, CL_INVALID_OPERATION, __VA_ARGS__)
#define NEXT_OBJECT(name, ...) FORWARD(call.next, name, NULL, __VA_ARGS__)

#endif
