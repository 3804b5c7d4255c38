/* The wrappers of functions that are no commands and fit no pattern of functions.def. */
#include "plugins/opencl/tracer/queues.h"

#include <string.h>

#define PROFILING ((cl_command_queue_properties)CL_QUEUE_PROFILING_ENABLE)

/* ---- Queues, whose profiling the program must not see ---- */

static cl_command_queue end_queue(struct call *call, cl_command_queue queue,
                                  cl_command_queue_properties asked, const struct queue_wish *wish,
                                  cl_int status, cl_int *status_out)
{
    call->flags = asked & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE ? CALL_OUT_OF_ORDER : 0;
    call_end_made(call, queue, status, status_out);
    if (queue)
        queue_remember(queue, wish);
    return queue;
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue_properties asked, cl_int *status_out)
{
    struct call call = call_begin(FN_clCreateCommandQueue, context);
    cl_int status = CL_INVALID_OPERATION;
    cl_command_queue queue = NULL;
    if (!(asked & PROFILING))
        queue = NEXT_OBJECT(clCreateCommandQueue, context, device, asked | PROFILING, &status);
    struct queue_wish wish = {.hidden = queue != NULL};
    if (!queue)
        queue = NEXT_OBJECT(clCreateCommandQueue, context, device, asked, &status);
    return end_queue(&call, queue, asked, &wish, status, status_out);
}

/* Copies the list to `wish`, and with profiling to `changed`. False if it is to stay as it is. */
static bool add_profiling(const cl_queue_properties *list, struct queue_wish *wish,
                          cl_queue_properties *changed, cl_command_queue_properties *asked)
{
    size_t length = 0;
    for (; list && list[wish->count]; wish->count += 2) {
        const cl_queue_properties *pair = list + wish->count;
        if (wish->count + 5 > MAX_QUEUE_PROPERTIES)
            return false;
        memcpy(wish->list + wish->count, pair, 2 * sizeof *pair);
        if (pair[0] == CL_QUEUE_PROPERTIES) {
            *asked = pair[1];
        } else {
            changed[length++] = pair[0];
            changed[length++] = pair[1];
        }
    }
    wish->count += list != NULL;
    changed[length++] = CL_QUEUE_PROPERTIES;
    changed[length++] = *asked | PROFILING;
    changed[length] = 0;
    return !(*asked & (PROFILING | CL_QUEUE_ON_DEVICE));
}

cl_command_queue clCreateCommandQueueWithProperties(cl_context context, cl_device_id device,
                                                    const cl_queue_properties *list,
                                                    cl_int *status_out)
{
    struct call call = call_begin(FN_clCreateCommandQueueWithProperties, context);
    struct queue_wish wish = {0};
    cl_queue_properties changed[MAX_QUEUE_PROPERTIES];
    cl_command_queue_properties asked = 0;
    cl_int status = CL_INVALID_OPERATION;
    cl_command_queue queue = NULL;
    if (add_profiling(list, &wish, changed, &asked))
        queue = NEXT_OBJECT(clCreateCommandQueueWithProperties, context, device, changed, &status);
    wish.hidden = queue != NULL;
    if (!queue)
        queue = NEXT_OBJECT(clCreateCommandQueueWithProperties, context, device, list, &status);
    return end_queue(&call, queue, asked, &wish, status, status_out);
}

cl_int clGetCommandQueueInfo(cl_command_queue queue, cl_command_queue_info name, size_t size,
                             void *value, size_t *size_out)
{
    struct call call = call_begin(FN_clGetCommandQueueInfo, queue);
    struct queue_wish wish;
    size_t ignored;
    bool hidden = queue_is_hidden(queue, &wish);
    if (hidden && name == CL_QUEUE_PROPERTIES_ARRAY &&
        NEXT(clGetCommandQueueInfo, queue, name, 0, NULL, &ignored) == CL_SUCCESS)
        return call_end(
            &call, give_info(wish.list, wish.count * sizeof *wish.list, size, value, size_out));
    cl_int status = NEXT(clGetCommandQueueInfo, queue, name, size, value, size_out);
    if (hidden && name == CL_QUEUE_PROPERTIES && status == CL_SUCCESS && value)
        *(cl_command_queue_properties *)value &= ~PROFILING;
    return call_end(&call, status);
}

/* Of OpenCL 1.0. Profiling stays on, and only what the program sees of it changes. */
cl_int clSetCommandQueueProperty(cl_command_queue queue, cl_command_queue_properties bits,
                                 cl_bool enable, cl_command_queue_properties *before)
{
    struct call call = call_begin(FN_clSetCommandQueueProperty, queue);
    bool hidden = queue_is_hidden(queue, NULL);
    cl_int status =
        NEXT(clSetCommandQueueProperty, queue, enable ? bits : bits & ~PROFILING, enable, before);
    if (status == CL_SUCCESS && hidden && before)
        *before &= ~PROFILING;
    if (status == CL_SUCCESS && bits & PROFILING)
        queue_hide(queue, !enable);
    return call_end(&call, status);
}

static cl_command_queue queue_of(const struct call *call, cl_event event)
{
    cl_command_queue queue = NULL;
    cl_int status = FORWARD(call->next, clGetEventInfo, CL_INVALID_OPERATION, event,
                            CL_EVENT_COMMAND_QUEUE, sizeof queue, &queue, NULL);
    return status == CL_SUCCESS ? queue : NULL;
}

cl_int clGetEventProfilingInfo(cl_event event, cl_profiling_info name, size_t size, void *value,
                               size_t *size_out)
{
    struct call call = call_begin(FN_clGetEventProfilingInfo, event);
    if (queue_is_hidden(queue_of(&call, event), NULL))
        return call_end(&call, CL_PROFILING_INFO_NOT_AVAILABLE);
    return call_end(&call, NEXT(clGetEventProfilingInfo, event, name, size, value, size_out));
}

/* ---- Calls after which commands have finished ---- */

static cl_int end_and_collect(const struct call *call, cl_int status, cl_command_queue flushed)
{
    call_end(call, status);
    commands_collect(flushed);
    return status;
}

cl_int clFlush(cl_command_queue queue)
{
    struct call call = call_begin(FN_clFlush, queue);
    return end_and_collect(&call, NEXT(clFlush, queue), queue);
}

cl_int clFinish(cl_command_queue queue)
{
    struct call call = call_begin(FN_clFinish, queue);
    return end_and_collect(&call, NEXT(clFinish, queue), queue);
}

cl_int clWaitForEvents(cl_uint count, const cl_event *events)
{
    struct call call = call_begin(FN_clWaitForEvents, count == 1 && events ? events[0] : NULL);
    cl_int status = NEXT(clWaitForEvents, count, events);
    bool failed = status == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST && events;
    return end_and_collect(&call, status, failed ? queue_of(&call, events[0]) : NULL);
}

cl_int clGetEventInfo(cl_event event, cl_event_info name, size_t size, void *value,
                      size_t *size_out)
{
    struct call call = poll_begin(FN_clGetEventInfo, event);
    cl_int status = NEXT(clGetEventInfo, event, name, size, value, size_out);
    cl_int state = CL_QUEUED;
    if (name == CL_EVENT_COMMAND_EXECUTION_STATUS && status == CL_SUCCESS && value) {
        memcpy(&state, value, sizeof state);
        call.flags = CALL_POLL;
    }
    poll_end(&call, status, name, state);
    if (state <= CL_COMPLETE)
        commands_collect(state < CL_COMPLETE ? queue_of(&call, event) : NULL);
    return status;
}

cl_int clReleaseCommandQueue(cl_command_queue queue)
{
    struct call call = call_begin(FN_clReleaseCommandQueue, queue);
    return end_and_collect(&call, NEXT(clReleaseCommandQueue, queue), queue);
}

/* The tracer's events go first, so that the context ends when the program expects it to. */
cl_int clReleaseContext(cl_context context)
{
    commands_collect(NULL);
    struct call call = call_begin(FN_clReleaseContext, context);
    return call_end(&call, NEXT(clReleaseContext, context));
}

/* ---- Objects ---- */

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
                      cl_int *status_out)
{
    struct call call = call_begin(FN_clCreateBuffer, context);
    cl_int status = CL_INVALID_OPERATION;
    cl_mem buffer = NEXT_OBJECT(clCreateBuffer, context, flags, size, host, &status);
    call.bytes = size;
    return call_end_made(&call, buffer, status, status_out);
}

/* It has no status, so a refusal is recorded as CL_MEM_OBJECT_ALLOCATION_FAILURE. */
void *clSVMAlloc(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment)
{
    struct call call = call_begin(FN_clSVMAlloc, context);
    void *memory = NEXT_OBJECT(clSVMAlloc, context, flags, size, alignment);
    call.bytes = size;
    return call_end_made(&call, memory, memory ? CL_SUCCESS : CL_MEM_OBJECT_ALLOCATION_FAILURE,
                         NULL);
}

void clSVMFree(cl_context context, void *memory)
{
    struct call call = call_begin(FN_clSVMFree, memory);
    if (call.next->clSVMFree)
        call.next->clSVMFree(context, memory);
    call_end(&call, CL_SUCCESS);
}

static cl_int end_made_many(const struct call *call, cl_int status, const void *objects,
                            cl_uint room, const cl_uint *count)
{
    call_end(call, status);
    if (status == CL_SUCCESS)
        call_name_objects(call, objects, *count < room ? *count : room);
    return status;
}

cl_int clCreateKernelsInProgram(cl_program program, cl_uint room, cl_kernel *kernels,
                                cl_uint *count_out)
{
    struct call call = call_begin(FN_clCreateKernelsInProgram, program);
    cl_uint own = 0, *count = count_out ? count_out : &own;
    cl_int status =
        NEXT(clCreateKernelsInProgram, program, room, kernels, kernels ? count : count_out);
    return end_made_many(&call, status, kernels, room, count);
}

cl_int clCreateSubDevices(cl_device_id device, const cl_device_partition_property *partition,
                          cl_uint room, cl_device_id *devices, cl_uint *count_out)
{
    struct call call = call_begin(FN_clCreateSubDevices, device);
    cl_uint own = 0, *count = count_out ? count_out : &own;
    cl_int status =
        NEXT(clCreateSubDevices, device, partition, room, devices, devices ? count : count_out);
    return end_made_many(&call, status, devices, room, count);
}

/* ---- Odd signatures ---- */

cl_int clUnloadCompiler(void)
{
    struct call call = call_begin(FN_clUnloadCompiler, NULL);
    return call_end(&call, NEXT(clUnloadCompiler, ));
}

/* The program calls what it gets directly, so such commands and shared memory go unseen. */
static void *end_look_up(const struct call *call, const char *name, void *function)
{
    call_end(call, CL_SUCCESS);
    if (function && name && (strstr(name, "clEnqueue") || strstr(name, "MemAlloc")))
        log_untraced(name);
    return function;
}

void *clGetExtensionFunctionAddress(const char *name)
{
    struct call call = call_begin(FN_clGetExtensionFunctionAddress, NULL);
    return end_look_up(&call, name, NEXT_OBJECT(clGetExtensionFunctionAddress, name));
}

void *clGetExtensionFunctionAddressForPlatform(cl_platform_id platform, const char *name)
{
    struct call call = call_begin(FN_clGetExtensionFunctionAddressForPlatform, platform);
    return end_look_up(&call, name,
                       NEXT_OBJECT(clGetExtensionFunctionAddressForPlatform, platform, name));
}
