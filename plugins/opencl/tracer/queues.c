#include "plugins/opencl/tracer/queues.h"

#include <pthread.h>
#include <stdlib.h>

struct pending {
    struct pending *next;
    cl_event event;
    struct command_record *record;
};

struct backlog {
    struct pending *first, *last;
};

/* Never freed, as events outlive their queue; a new queue at the same address takes it over. */
struct queue {
    struct queue *next;
    cl_command_queue handle;
    uint32_t number; /* of its record; 0 until it has one */
    struct backlog backlog;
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

/* False while the command has not finished. */
static bool settle(const struct pending *pending)
{
    const cl_icd_dispatch *cl = driver();
    struct command_record *record = pending->record;
    cl_int state = CL_COMPLETE;
    cl->clGetEventInfo(pending->event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state,
                       NULL);
    if (state > CL_COMPLETE)
        return false;
    const cl_profiling_info names[] = {CL_PROFILING_COMMAND_QUEUED, CL_PROFILING_COMMAND_START,
                                       CL_PROFILING_COMMAND_END};
    uint64_t *times[] = {&record->queued, &record->start, &record->end};
    bool timed = state == CL_COMPLETE;
    for (size_t i = 0; timed && i < 3; i++)
        timed = !cl->clGetEventProfilingInfo(pending->event, names[i], sizeof(cl_ulong), times[i],
                                             NULL);
    record->status = state;
    __atomic_store_n(&record->timed, timed, __ATOMIC_RELEASE);
    cl->clReleaseEvent(pending->event);
    return true;
}

static struct backlog join(struct backlog front, struct backlog back)
{
    if (!front.first || !back.first)
        return front.first ? front : back;
    front.last->next = back.first;
    return (struct backlog){front.first, back.last};
}

/* Stops at the first unfinished command, so that a long queue costs nothing more. Called with the
 * lock, which it gives up meanwhile. */
static void collect_queue(struct queue *queue)
{
    struct backlog taken = queue->backlog;
    if (!taken.first)
        return;
    queue->backlog = (struct backlog){0};
    unlock();
    while (taken.first && settle(taken.first)) {
        struct pending *done = taken.first;
        taken.first = done->next;
        free(done);
    }
    lock();
    queue->backlog = join(taken, queue->backlog);
}

void commands_collect(void)
{
    busy++;
    lock();
    for (struct queue *queue = queues; queue; queue = queue->next)
        collect_queue(queue);
    unlock();
    busy--;
}

/* Also looks past unfinished commands, which an out-of-order queue overtakes. */
static void collect_at_exit(void)
{
    if (busy) /* exit() from a signal handler or a callback, which must not deadlock */
        return;
    struct backlog all = {0};
    lock();
    for (struct queue *queue = queues; queue; queue = queue->next) {
        all = join(all, queue->backlog);
        queue->backlog = (struct backlog){0};
    }
    unlock();
    while (all.first) {
        struct pending *pending = all.first;
        all.first = pending->next;
        settle(pending);
        free(pending);
    }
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

static uint32_t record_queue(cl_command_queue handle)
{
    const cl_icd_dispatch *cl = driver();
    cl_device_id device = NULL;
    char name[MAX_TEXT];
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
    char name[MAX_TEXT];
    if (driver()->clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL))
        return log_text("[unnamed kernel]");
    return log_text(name);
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
    if (blocking)
        commands_collect();
    /* A blocking command that fails on the device may still have made its event. */
    if (status != CL_SUCCESS && command->own)
        driver()->clReleaseEvent(command->own);
    return status == CL_SUCCESS && command->timed;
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
    cl_command_queue handle = (cl_command_queue)command->call.object;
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
        queue->backlog = join(queue->backlog, (struct backlog){pending, pending});
        collect_queue(queue);
    }
    unlock();
}

void command_track(const struct command *command)
{
    busy++;
    track(command);
    busy--;
}
