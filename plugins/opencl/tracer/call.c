#include "plugins/opencl/tracer/call.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static struct {
    bool on, collapse;
    uint64_t from;
    char filter[256];
} options;

static __thread struct {
    uint32_t tid;
    uint32_t in_loader; /* calls that went to the loader's own functions, and have not returned */
    struct call_record *poll;
    cl_uint question;
    cl_int answer;
} thread;

__thread uint32_t busy;

uint64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static void forget_parent(void)
{
    thread.tid = 0;
    thread.poll = NULL;
}

static void read_options(void)
{
    char *text = getenv(TRACER_VARIABLE);
    if (!text)
        return;
    uint64_t max_calls = strtoull(text, &text, 10);
    options.collapse = strtoull(text, &text, 10);
    options.from = strtoull(text, &text, 10);
    if (strspn(text, " ") != 1 || strspn(++text, "01") != FUNCTION_COUNT || !text[FUNCTION_COUNT])
        return;
    memcpy(options.filter, text, FUNCTION_COUNT);
    log_configure(text + FUNCTION_COUNT + 1, max_calls);
    pthread_atfork(NULL, NULL, forget_parent);
    options.on = true;
}

/* Runs at load time, as a program may clear its environment; and on each call, as another library's
 * constructor may call OpenCL before ours has run. */
__attribute__((constructor)) static void configure(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_options);
}

/* Leaves `start` 0 for a call that is outside the trace. */
struct call poll_begin(enum function function, const void *object)
{
    configure();
    busy++;
    struct call call = {.next = driver(), .function = function, .object = object};
    /* The call during which the loader sets up the layer arrives a second time, through it. */
    bool echo = driver_is_layered(call.next) && thread.in_loader;
    thread.in_loader += !driver_is_layered(call.next);
    if (echo || !options.on)
        return call;
    if (!thread.tid)
        thread.tid = (uint32_t)syscall(SYS_gettid);
    uint64_t start = now();
    if (start >= options.from) {
        call.tid = thread.tid;
        call.start = start;
        call.filtered = options.filter[function] == '1';
    }
    return call;
}

static void open_record(struct call *call)
{
    if (!call->start || call->filtered)
        return;
    thread.poll = NULL;
    union record *record = log_admit();
    if (!record)
        return;
    call->record = &record->call;
    record->call.function = call->function;
    record->call.tid = call->tid;
    record->call.count = 1;
    record->call.start = call->start;
    log_publish(record, RECORD_CALL);
}

struct call call_begin(enum function function, const void *object)
{
    struct call call = poll_begin(function, object);
    open_record(&call);
    /* The page fault on a fresh record is no part of the call. */
    if (call.record)
        call.record->start = call.start = now();
    return call;
}

static void close_record(const struct call *call, cl_int status, uint64_t end)
{
    struct call_record *record = call->record;
    busy--;
    thread.in_loader -= !driver_is_layered(call->next);
    if (!record)
        return;
    record->flags = call->flags;
    record->status = status;
    record->inside = end - call->start;
    record->object = (uintptr_t)call->object;
    record->made = (uintptr_t)call->made;
    record->bytes = call->bytes;
    __atomic_store_n(&record->end, end, __ATOMIC_RELEASE);
}

cl_int call_end(const struct call *call, cl_int status)
{
    close_record(call, status, call->record ? now() : 0);
    return status;
}

void *call_end_made(struct call *call, void *made, cl_int status, cl_int *status_out)
{
    call->made = made;
    call_end(call, status);
    if (status_out)
        *status_out = status;
    return made;
}

void call_name_objects(const struct call *call, void *const *objects, cl_uint count)
{
    for (cl_uint i = 0; call->record && objects && i < count; i++) {
        union record *record = log_reserve(NULL);
        if (!record)
            return;
        record->call = *call->record;
        record->call.kind = RECORD_UNUSED;
        record->call.made = (uintptr_t)objects[i];
        log_publish(record, RECORD_OBJECT);
    }
}

cl_int poll_end(struct call *call, cl_int status, cl_uint question, cl_int answer)
{
    uint64_t end = now();
    struct call_record *last = call->start && options.collapse ? thread.poll : NULL;
    if (last && last->object == (uintptr_t)call->object && last->status == status &&
        thread.question == question && thread.answer == answer && last->count < UINT32_MAX) {
        last->count++;
        last->inside += end - call->start;
        last->end = end;
    } else {
        open_record(call);
        thread.poll = call->record;
        thread.question = question;
        thread.answer = answer;
    }
    close_record(call, status, end);
    return status;
}
