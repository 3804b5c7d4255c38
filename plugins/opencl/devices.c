#include "plugins/opencl/devices.h"

#include <profmux/sdk/values.h>

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <dlfcn.h>

#define MAX_LISTED 64

static void describe_device(const cl_icd_dispatch *cl, cl_device_id device, const char *key,
                            pmx_value *fields)
{
    char name[512] = "", driver[512] = "";
    cl_uint units = 0;
    cl_ulong memory = 0;
    cl_device_type type = 0;
    cl->clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL);
    cl->clGetDeviceInfo(device, CL_DRIVER_VERSION, sizeof driver, driver, NULL);
    cl->clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof type, &type, NULL);
    cl->clGetDeviceInfo(device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, NULL);
    cl->clGetDeviceInfo(device, CL_DEVICE_GLOBAL_MEM_SIZE, sizeof memory, &memory, NULL);
    const char *kind = type & CL_DEVICE_TYPE_CPU ? "CPU" : "accelerator";
    if (type & CL_DEVICE_TYPE_GPU)
        kind = "GPU";
    put_printf(fields, key, "%s (%s, %u compute units, %llu MiB, driver %s)", trim(name), kind,
               units, (unsigned long long)(memory >> 20), driver);
}

/* Gives the number of its devices. */
static cl_uint describe_platform(const cl_icd_dispatch *cl, cl_platform_id platform, cl_uint number,
                                 pmx_value *fields)
{
    char name[512] = "", version[512] = "";
    cl->clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name, name, NULL);
    cl->clGetPlatformInfo(platform, CL_PLATFORM_VERSION, sizeof version, version, NULL);
    AUTO_FREE char *key = xasprintf("platform %u", number);
    put_printf(fields, key, "%s (%s)", name, version);
    cl_device_id devices[MAX_LISTED];
    cl_uint count = 0;
    if (cl->clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, MAX_LISTED, devices, &count))
        return 0;
    for (cl_uint i = 0; i < count && i < MAX_LISTED; i++) {
        AUTO_FREE char *device_key = xasprintf("device %u.%u", number, i);
        describe_device(cl, devices[i], device_key, fields);
    }
    return count;
}

int describe_devices(pmx_value *fields)
{
    const char *hint = "Install your GPU's OpenCL driver, or PoCL for the CPU (pocl-opencl-icd).";
    void *library = dlopen("libOpenCL.so.1", RTLD_LAZY);
    cl_icd_dispatch cl = {0};
#define LOAD(name) (cl.name = (__typeof__(cl.name))dlsym(library, #name))
    if (!library || !LOAD(clGetPlatformIDs) || !LOAD(clGetPlatformInfo) || !LOAD(clGetDeviceIDs) ||
        !LOAD(clGetDeviceInfo))
        return pmx->fail(PMX_UNAVAILABLE, hint, "there is no OpenCL loader (libOpenCL.so.1)");
    cl_platform_id platforms[MAX_LISTED];
    cl_uint count = 0, devices = 0;
    if (cl.clGetPlatformIDs(MAX_LISTED, platforms, &count))
        count = 0;
    for (cl_uint i = 0; i < count && i < MAX_LISTED; i++)
        devices += describe_platform(&cl, platforms[i], i, fields);
    return devices ? PMX_OK : pmx->fail(PMX_UNAVAILABLE, hint, "this host has no OpenCL device");
}
