/* The wrappers that functions.def describes, and those of the other commands. */
#include "plugins/opencl/tracer/queues.h"

typedef void (*on_error)(const char *, const void *, size_t, void *);
typedef void (*on_context)(cl_context, void *);
typedef void (*on_mem)(cl_mem, void *);
typedef void (*on_program)(cl_program, void *);
typedef void (*on_event)(cl_event, cl_int, void *);

/* PARAMETERS(int, char) is `int a1, char a2`, and ARGUMENTS(int, char) is `a1, a2`. */
#define EACH1(f, a) f(a, a1)
#define EACH2(f, a, b) EACH1(f, a), f(b, a2)
#define EACH3(f, a, b, c) EACH2(f, a, b), f(c, a3)
#define EACH4(f, a, b, c, d) EACH3(f, a, b, c), f(d, a4)
#define EACH5(f, a, b, c, d, e) EACH4(f, a, b, c, d), f(e, a5)
#define EACH6(f, a, b, c, d, e, g) EACH5(f, a, b, c, d, e), f(g, a6)
#define EACH7(f, a, b, c, d, e, g, h) EACH6(f, a, b, c, d, e, g), f(h, a7)
#define EACH8(f, a, b, c, d, e, g, h, i) EACH7(f, a, b, c, d, e, g, h), f(i, a8)
#define EACH9(f, a, b, c, d, e, g, h, i, j) EACH8(f, a, b, c, d, e, g, h, i), f(j, a9)
#define EACH10(f, a, b, c, d, e, g, h, i, j, k) EACH9(f, a, b, c, d, e, g, h, i, j), f(k, a10)
#define EACH11(f, a, b, c, d, e, g, h, i, j, k, l)                                                 \
    EACH10(f, a, b, c, d, e, g, h, i, j, k), f(l, a11)
#define TWELFTH(a, b, c, d, e, f, g, h, i, j, k, twelfth, ...) twelfth
#define EACH(f, ...)                                                                               \
    TWELFTH(__VA_ARGS__, EACH11, EACH10, EACH9, EACH8, EACH7, EACH6, EACH5, EACH4, EACH3, EACH2,   \
            EACH1, )                                                                               \
    (f, __VA_ARGS__)
#define PARAMETER(type, name) type name
#define ARGUMENT(type, name) name
#define PARAMETERS(...) EACH(PARAMETER, __VA_ARGS__)
#define ARGUMENTS(...) EACH(ARGUMENT, __VA_ARGS__)

#define EVENTS cl_uint wait_count, const cl_event *wait_list, cl_event *event
#define PASS_EVENTS wait_count, wait_list, command.event

/* Arguments are only read after the driver has accepted them. */
static uint64_t volume(cl_uint dimensions, const size_t *sizes)
{
    uint64_t product = sizes != NULL;
    for (cl_uint i = 0; sizes && i < dimensions; i++)
        product *= sizes[i];
    return product;
}

static uint64_t image_bytes(cl_mem image, const size_t *region)
{
    size_t pixel = 0;
    driver()->clGetImageInfo(image, CL_IMAGE_ELEMENT_SIZE, sizeof pixel, &pixel, NULL);
    return pixel * volume(3, region);
}

#define STATUS(name, ...)                                                                          \
    cl_int name(PARAMETERS(__VA_ARGS__))                                                           \
    {                                                                                              \
        struct call call = call_begin(FN_##name, (const void *)(uintptr_t)a1);                     \
        return call_end(&call, NEXT(name, ARGUMENTS(__VA_ARGS__)));                                \
    }

#define CREATE(type, name, ...)                                                                    \
    type name(PARAMETERS(__VA_ARGS__), cl_int *status_out)                                         \
    {                                                                                              \
        struct call call = call_begin(FN_##name, a1);                                              \
        cl_int status = CL_INVALID_OPERATION;                                                      \
        type made = NEXT_OBJECT(name, ARGUMENTS(__VA_ARGS__), &status);                            \
        return call_end_made(&call, made, status, status_out);                                     \
    }

/* The body of a command that returns a status; `describe` fills `command` after a success. */
#define COMMAND(name, queue, is_timed, blocking, describe, ...)                                    \
    struct command command;                                                                        \
    command_begin(&command, FN_##name, queue, event, is_timed);                                    \
    cl_int status = FORWARD(command.call.next, name, CL_INVALID_OPERATION, __VA_ARGS__);           \
    if (command_end(&command, status, blocking)) {                                                 \
        describe;                                                                                  \
        command_track(&command);                                                                   \
    }

#define ENQUEUE(name, ...)                                                                         \
    cl_int name(PARAMETERS(__VA_ARGS__), EVENTS)                                                   \
    {                                                                                              \
        COMMAND(name, a1, false, 0, , ARGUMENTS(__VA_ARGS__), PASS_EVENTS)                         \
        return status;                                                                             \
    }

#define TRANSFER(name, kind, blocking, bytes, ...)                                                 \
    cl_int name(PARAMETERS(__VA_ARGS__), EVENTS)                                                   \
    {                                                                                              \
        COMMAND(name, a1, true, blocking, command.amount = (bytes), ARGUMENTS(__VA_ARGS__),        \
                PASS_EVENTS)                                                                       \
        return status;                                                                             \
    }

#define SPECIAL(name)

#include "plugins/opencl/functions.def"

static void describe_kernel(struct command *command, cl_kernel kernel, uint64_t work_items,
                            uint64_t group_size)
{
    command->kernel = kernel;
    command->amount = work_items;
    command->group_size = group_size;
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t *offset, const size_t *global, const size_t *local,
                              EVENTS)
{
    COMMAND(
        clEnqueueNDRangeKernel, queue, true, 0,
        describe_kernel(&command, kernel, volume(dimensions, global), volume(dimensions, local)),
        queue, kernel, dimensions, offset, global, local, PASS_EVENTS)
    return status;
}

cl_int clEnqueueTask(cl_command_queue queue, cl_kernel kernel, EVENTS)
{
    COMMAND(clEnqueueTask, queue, true, 0, describe_kernel(&command, kernel, 1, 1), queue, kernel,
            PASS_EVENTS)
    return status;
}

cl_int clEnqueueNativeKernel(cl_command_queue queue, void (*function)(void *), void *arguments,
                             size_t size, cl_uint count, const cl_mem *buffers, const void **places,
                             EVENTS)
{
    COMMAND(clEnqueueNativeKernel, queue, true, 0, , queue, function, arguments, size, count,
            buffers, places, PASS_EVENTS)
    return status;
}

cl_int clEnqueueMarker(cl_command_queue queue, cl_event *event)
{
    COMMAND(clEnqueueMarker, queue, false, 0, , queue, command.event)
    return status;
}

cl_int clEnqueueSVMFree(cl_command_queue queue, cl_uint count, void *pointers[],
                        void (*release)(cl_command_queue, cl_uint, void *[], void *), void *data,
                        EVENTS)
{
    COMMAND(clEnqueueSVMFree, queue, false, 0, , queue, count, pointers, release, data, PASS_EVENTS)
    if (status == CL_SUCCESS)
        call_name_objects(&command.call, pointers, count);
    return status;
}

void *clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                         cl_map_flags flags, size_t offset, size_t size, EVENTS, cl_int *status_out)
{
    struct command command;
    command_begin(&command, FN_clEnqueueMapBuffer, queue, event, true);
    cl_int status = CL_INVALID_OPERATION;
    void *mapped = FORWARD(command.call.next, clEnqueueMapBuffer, NULL, queue, buffer, blocking,
                           flags, offset, size, PASS_EVENTS, &status);
    if (command_end(&command, status, blocking)) {
        command.amount = size;
        command_track(&command);
    }
    if (status_out)
        *status_out = status;
    return mapped;
}

void *clEnqueueMapImage(cl_command_queue queue, cl_mem image, cl_bool blocking, cl_map_flags flags,
                        const size_t *origin, const size_t *region, size_t *row_pitch,
                        size_t *slice_pitch, EVENTS, cl_int *status_out)
{
    struct command command;
    command_begin(&command, FN_clEnqueueMapImage, queue, event, true);
    cl_int status = CL_INVALID_OPERATION;
    void *mapped = FORWARD(command.call.next, clEnqueueMapImage, NULL, queue, image, blocking,
                           flags, origin, region, row_pitch, slice_pitch, PASS_EVENTS, &status);
    if (command_end(&command, status, blocking)) {
        command.amount = image_bytes(image, region);
        command_track(&command);
    }
    if (status_out)
        *status_out = status;
    return mapped;
}
