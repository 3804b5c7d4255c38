/* A layer under the tracer that gives PoCL the habits of other drivers. QUIRK chooses one. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NAME_BYTES 6000
#define HOUR_NS 3600000000000ull

static cl_icd_dispatch below, layer;

static int has(const char *quirk)
{
    const char *chosen = getenv("QUIRK");
    return chosen && !strcmp(chosen, quirk);
}

/* AMD's and Intel's drivers flush the queue of an unfinished command here. */
static cl_int event_info(cl_event event, cl_event_info name, size_t size, void *value,
                         size_t *size_out)
{
    cl_int status = below.clGetEventInfo(event, name, size, value, size_out);
    if (name == CL_EVENT_COMMAND_EXECUTION_STATUS && *(cl_int *)value > CL_COMPLETE)
        puts("flushed yes");
    return status;
}

static cl_int times(cl_event event, cl_profiling_info name, size_t size, void *value,
                    size_t *size_out)
{
    cl_int status = below.clGetEventProfilingInfo(event, name, size, value, size_out);
    if (has("no_start") && name == CL_PROFILING_COMMAND_START)
        *(cl_ulong *)value = 0;
    if ((has("late_end") && name == CL_PROFILING_COMMAND_END) ||
        (has("late_queueing") && name == CL_PROFILING_COMMAND_QUEUED))
        *(cl_ulong *)value += HOUR_NS;
    return status;
}

/* As from C++ templates. */
static cl_int long_name(cl_kernel kernel, cl_kernel_info name, size_t size, void *value,
                        size_t *size_out)
{
    if (name != CL_KERNEL_FUNCTION_NAME)
        return below.clGetKernelInfo(kernel, name, size, value, size_out);
    if (value && size <= NAME_BYTES)
        return CL_INVALID_VALUE;
    if (value)
        ((char *)memset(value, 'k', NAME_BYTES))[NAME_BYTES] = '\0';
    if (size_out)
        *size_out = NAME_BYTES + 1;
    return CL_SUCCESS;
}

/* PoCL lacks it. The queue stays as it is. */
static cl_int set_property(cl_command_queue queue, cl_command_queue_properties bits, cl_bool enable,
                           cl_command_queue_properties *before)
{
    (void)bits;
    (void)enable;
    return below.clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof *before, before, NULL);
}

cl_int clGetLayerInfo(cl_uint name, size_t size, void *value, size_t *size_out)
{
    (void)size_out;
    if (name != 0x4240 || size < sizeof(cl_uint))
        return CL_INVALID_VALUE;
    *(cl_uint *)value = 100;
    return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint count, const cl_icd_dispatch *target, cl_uint *count_out,
                   const cl_icd_dispatch **layer_out)
{
    const cl_uint ours = sizeof layer / sizeof(void *);
    *count_out = count < ours ? count : ours;
    memcpy(&below, target, *count_out * sizeof(void *));
    layer = below;
    layer.clGetEventInfo = event_info;
    layer.clGetEventProfilingInfo = times;
    layer.clSetCommandQueueProperty = set_property;
    if (has("long_name"))
        layer.clGetKernelInfo = long_name;
    *layer_out = &layer;
    return CL_SUCCESS;
}

/* Opened by itself, this library is a driver that needs no loader, and has 42 platforms. */
cl_int clGetPlatformIDs(cl_uint room, cl_platform_id *platforms, cl_uint *count)
{
    (void)room;
    (void)platforms;
    *count = 42;
    return CL_SUCCESS;
}
