#include "plugins/opencl/names.h"

#include <profmux/sdk/alloc.h>

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/opencl.h>
#include <stdio.h>

const char *const function_names[FUNCTION_COUNT] = {
#define FUNCTION(name) #name,
#include "plugins/opencl/functions.def"
};

const char *const transfer_names[FUNCTION_COUNT] = {
    [FN_clEnqueueMapBuffer] = "CL_COMMAND_MAP_BUFFER",
    [FN_clEnqueueMapImage] = "CL_COMMAND_MAP_IMAGE",
#define TRANSFER(name, command, ...) [FN_##name] = "CL_COMMAND_" #command,
#define STATUS(...)
#define CREATE(...)
#define ENQUEUE(...)
#define SPECIAL(...)
#include "plugins/opencl/functions.def"
};

#define CODE(name)                                                                                 \
    {                                                                                              \
        CL_##name, "CL_" #name                                                                     \
    }

static const struct {
    int32_t status;
    const char *name;
} codes[] = {
    CODE(SUCCESS),
    CODE(DEVICE_NOT_FOUND),
    CODE(DEVICE_NOT_AVAILABLE),
    CODE(COMPILER_NOT_AVAILABLE),
    CODE(MEM_OBJECT_ALLOCATION_FAILURE),
    CODE(OUT_OF_RESOURCES),
    CODE(OUT_OF_HOST_MEMORY),
    CODE(PROFILING_INFO_NOT_AVAILABLE),
    CODE(MEM_COPY_OVERLAP),
    CODE(IMAGE_FORMAT_MISMATCH),
    CODE(IMAGE_FORMAT_NOT_SUPPORTED),
    CODE(BUILD_PROGRAM_FAILURE),
    CODE(MAP_FAILURE),
    CODE(MISALIGNED_SUB_BUFFER_OFFSET),
    CODE(EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST),
    CODE(COMPILE_PROGRAM_FAILURE),
    CODE(LINKER_NOT_AVAILABLE),
    CODE(LINK_PROGRAM_FAILURE),
    CODE(DEVICE_PARTITION_FAILED),
    CODE(KERNEL_ARG_INFO_NOT_AVAILABLE),
    CODE(INVALID_VALUE),
    CODE(INVALID_DEVICE_TYPE),
    CODE(INVALID_PLATFORM),
    CODE(INVALID_DEVICE),
    CODE(INVALID_CONTEXT),
    CODE(INVALID_QUEUE_PROPERTIES),
    CODE(INVALID_COMMAND_QUEUE),
    CODE(INVALID_HOST_PTR),
    CODE(INVALID_MEM_OBJECT),
    CODE(INVALID_IMAGE_FORMAT_DESCRIPTOR),
    CODE(INVALID_IMAGE_SIZE),
    CODE(INVALID_SAMPLER),
    CODE(INVALID_BINARY),
    CODE(INVALID_BUILD_OPTIONS),
    CODE(INVALID_PROGRAM),
    CODE(INVALID_PROGRAM_EXECUTABLE),
    CODE(INVALID_KERNEL_NAME),
    CODE(INVALID_KERNEL_DEFINITION),
    CODE(INVALID_KERNEL),
    CODE(INVALID_ARG_INDEX),
    CODE(INVALID_ARG_VALUE),
    CODE(INVALID_ARG_SIZE),
    CODE(INVALID_KERNEL_ARGS),
    CODE(INVALID_WORK_DIMENSION),
    CODE(INVALID_WORK_GROUP_SIZE),
    CODE(INVALID_WORK_ITEM_SIZE),
    CODE(INVALID_GLOBAL_OFFSET),
    CODE(INVALID_EVENT_WAIT_LIST),
    CODE(INVALID_EVENT),
    CODE(INVALID_OPERATION),
    CODE(INVALID_GL_OBJECT),
    CODE(INVALID_BUFFER_SIZE),
    CODE(INVALID_MIP_LEVEL),
    CODE(INVALID_GLOBAL_WORK_SIZE),
    CODE(INVALID_PROPERTY),
    CODE(INVALID_IMAGE_DESCRIPTOR),
    CODE(INVALID_COMPILER_OPTIONS),
    CODE(INVALID_LINKER_OPTIONS),
    CODE(INVALID_DEVICE_PARTITION_COUNT),
    CODE(INVALID_PIPE_SIZE),
    CODE(INVALID_DEVICE_QUEUE),
    CODE(INVALID_SPEC_ID),
    CODE(MAX_SIZE_RESTRICTION_EXCEEDED),
    CODE(INVALID_GL_SHAREGROUP_REFERENCE_KHR),
    CODE(PLATFORM_NOT_FOUND_KHR),
};

const char *status_name(int32_t status, struct status_text *room)
{
    for (size_t i = 0; i < COUNT_OF(codes); i++)
        if (codes[i].status == status)
            return codes[i].name;
    snprintf(room->text, sizeof room->text, "error %d", status);
    return room->text;
}
