#include "plugins/opencl/tracer/queues.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/param.h>

#define USUAL_TEXT 1024
#define LONG_BACKLOG 128
#define COARSEST_CLOCK_NS 100000000

struct pending {
    struct pending *next;
    cl_event event;
    struct command_record *record;
};

struct backlog {
    struct pending *first, *last;
    size_t count;
};

/* Never freed, as events outlive their queue; a new queue at the same address takes it over. */
struct queue {
    struct queue *next;
    cl_command_queue handle;
    uint32_t number; /* of its record; 0 until it has one */
    struct backlog backlog;
    size_t least; /* its shortest length since it was last swept */
    struct queue_wish wish;
};

/* Never held across a call of the driver, which may run the program's callbacks. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct queue *queues;

static void lock(void)
{
    busy++;
    pthread_mutex_lock(&mutex);
}

static void unlock(void)
{
    pthread_mutex_unlock(&mutex);
    busy--;
}

/* The parent's commands are the parent's to record. */
static void forget_commands(void)
{
    for (struct queue *queue = queues; queue; queue = queue->next) {
        queue->backlog = (struct backlog){0};
        queue->number = 0;
    }
    unlock();
}

static bool read_time(cl_event event, cl_profiling_info name, uint64_t *time)
{
    return driver()->clGetEventProfilingInfo(event, name, sizeof *time, time, NULL) == CL_SUCCESS;
}

/* Some drivers report success with a time that they never took. */
static bool is_possible(const struct command_record *record)
{
    return record->start && record->start <= record->end &&
           record->end - record->start <= 2 * (now() - record->called) + COARSEST_CLOCK_NS;
}

/* False while the command has not finished. AMD's and Intel's drivers flush a queue when they are
 * asked for an unfinished command's status, so without `may_flush` a command only counts as
 * finished once it has a time of its end. */
static bool settle(const struct pending *pending, bool may_flush)
{
    struct command_record *record = pending->record;
    cl_event event = pending->event;
    if (!may_flush && !read_time(event, CL_PROFILING_COMMAND_END, &record->end))
        return false;
    cl_int state = CL_COMPLETE;
    driver()->clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    if (state > CL_COMPLETE)
        return false;
    read_time(event, CL_PROFILING_COMMAND_QUEUED, &record->queued);
    bool timed = state == CL_COMPLETE &&
                 read_time(event, CL_PROFILING_COMMAND_START, &record->start) &&
                 read_time(event, CL_PROFILING_COMMAND_END, &record->end) && is_possible(record);
    record->status = state;
    __atomic_store_n(&record->timed, timed, __ATOMIC_RELEASE);
    driver()->clReleaseEvent(event);
    return true;
}

static struct backlog join(struct backlog front, struct backlog back)
{
    if (!front.first || !back.first)
        return front.first ? front : back;
    front.last->next = back.first;
    return (struct backlog){front.first, back.last, front.count + back.count};
}

/* Settles commands up to the first unfinished one, and with `sweep` also those that
 * have overtaken it. Leaves the newest `spare` alone. Called with the lock, which it gives up
 * meanwhile. */
static void collect_queue(struct queue *queue, bool may_flush, bool sweep, size_t spare)
{
    struct backlog rest = queue->backlog, kept = {0};
    if (!rest.first)
        return;
    queue->backlog = (struct backlog){0};
    unlock();
    while (rest.count > spare && (sweep || !kept.first)) {
        struct pending *pending = rest.first;
        rest.first = pending->next;
        rest.count--;
        pending->next = NULL;
        if (settle(pending, may_flush && !kept.first))
            free(pending);
        else
            kept = join(kept, (struct backlog){pending, pending, 1});
    }
    lock();
    queue->backlog = join(join(kept, rest), queue->backlog);
    queue->least = sweep ? queue->backlog.count : MIN(queue->least, queue->backlog.count);
}

void commands_collect(cl_command_queue flushed)
{
    busy++;
    lock();
    for (struct queue *queue = queues; queue; queue = queue->next)
        collect_queue(queue, queue->handle == flushed, false, 0);
    unlock();
    busy--;
}

/* Unfinished commands stay, as a later exit handler of the program may wait for them. */
static void collect_at_exit(void)
{
    if (busy) /* exit() from a signal handler or a callback, which must not deadlock */
        return;
    lock();
    for (struct queue *queue = queues; queue; queue = queue->next)
        collect_queue(queue, false, true, 0);
    unlock();
}

/* By now the driver has registered its exit handlers, so ours runs before them. */
static void register_handlers(void)
{
    atexit(collect_at_exit);
    pthread_atfork(lock, unlock, forget_commands);
}

/* Takes the lock, also when it gives NULL. */
static struct queue *lock_queue(cl_command_queue handle, bool create)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_handlers);
    lock();
    struct queue *queue = queues;
    while (queue && queue->handle != handle)
        queue = queue->next;
    if (!queue && create && (queue = calloc(1, sizeof *queue))) {
        queue->handle = handle;
        queue->next = queues;
        queues = queue;
    }
    return queue;
}

void queue_remember(cl_command_queue handle, const struct queue_wish *wish)
{
    struct queue *queue = lock_queue(handle, true);
    if (queue) {
        queue->wish = *wish;
        queue->number = 0;
    }
    unlock();
}

bool queue_is_hidden(cl_command_queue handle, struct queue_wish *wish)
{
    const struct queue *queue = lock_queue(handle, false);
    bool hidden = queue && queue->wish.hidden;
    if (hidden && wish)
        *wish = queue->wish;
    unlock();
    return hidden;
}

void queue_hide(cl_command_queue handle, bool hidden)
{
    struct queue *queue = lock_queue(handle, true);
    if (queue)
        queue->wish.hidden = hidden;
    unlock();
}

static uint32_t record_queue(cl_command_queue handle)
{
    const cl_icd_dispatch *cl = driver();
    cl_device_id device = NULL;
    char name[USUAL_TEXT];
    if (cl->clGetCommandQueueInfo(handle, CL_QUEUE_DEVICE, sizeof device, &device, NULL) ||
        cl->clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL))
        name[0] = '\0';
    uint32_t number = 0;
    union record *record = log_reserve(&number);
    if (record) {
        record->queue.device = log_text(name);
        log_publish(record, RECORD_QUEUE);
    }
    return number;
}

static uint32_t record_kernel(cl_kernel kernel)
{
    const cl_icd_dispatch *cl = driver();
    size_t size = 0;
    cl->clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, 0, NULL, &size);
    char usual[USUAL_TEXT], *name = size <= sizeof usual ? usual : malloc(size);
    bool named =
        size && name && !cl->clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, size, name, NULL);
    uint32_t number = log_text(named ? name : "[unnamed kernel]");
    if (name != usual)
        free(name);
    return number;
}

static cl_command_queue queue_of(const struct command *command)
{
    return (cl_command_queue)command->call.object;
}

void command_begin(struct command *command, enum function function, cl_command_queue queue,
                   cl_event *event, bool timed)
{
    *command = (struct command){.call = call_begin(function, queue), .event = event};
    command->timed = timed && (command->call.record || command->call.filtered);
    if (command->timed && !event)
        command->event = &command->own;
}

bool command_end(struct command *command, cl_int status, cl_bool blocking)
{
    if (status == CL_SUCCESS && command->event && command->event != &command->own)
        command->call.made = *command->event;
    command->call.flags = blocking ? CALL_BLOCKING : 0;
    call_end(&command->call, status);
    bool track = status == CL_SUCCESS && command->timed;
    if (blocking && !track)
        commands_collect(queue_of(command));
    return track;
}

static void describe(union record *record, const struct command *command)
{
    record->command.function = command->call.function;
    record->command.tid = command->call.tid;
    record->command.called = command->call.start;
    record->command.kernel = command->kernel ? record_kernel(command->kernel) : 0;
    record->command.amount = command->amount;
    record->command.group_size = (uint32_t)command->group_size;
}

static void track(const struct command *command)
{
    cl_command_queue handle = queue_of(command);
    union record *record = command->call.filtered ? log_admit() : log_reserve(NULL);
    struct pending *pending = record ? malloc(sizeof *pending) : NULL;
    if (!pending) {
        if (command->own)
            driver()->clReleaseEvent(command->own);
        return;
    }
    *pending = (struct pending){.event = *command->event, .record = &record->command};
    if (!command->own)
        driver()->clRetainEvent(pending->event);
    describe(record, command);

    struct queue *queue = lock_queue(handle, true);
    if (queue && !queue->number) {
        unlock();
        uint32_t number = record_queue(handle);
        lock();
        queue->number = queue->number ? queue->number : number;
    }
    if (queue) {
        record->command.queue = queue->number;
        log_publish(record, RECORD_COMMAND);
        queue->backlog = join(queue->backlog, (struct backlog){pending, pending, 1});
        /* Intel's driver runs a command's due callbacks in the thread that asks about it, which
         * here may hold a lock of the program. So recent commands are left alone. */
        if (queue->backlog.count >= MAX(LONG_BACKLOG, 2 * queue->least))
            collect_queue(queue, true, true, LONG_BACKLOG / 2);
    }
    unlock();
}

void command_track(const struct command *command)
{
    busy++;
    track(command);
    busy--;
    if (command->call.flags & CALL_BLOCKING)
        commands_collect(queue_of(command));
}
