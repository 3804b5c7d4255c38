#include "plugins/opencl/tracer/driver.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

/* From CL/cl_layer.h, which older header packages lack. */
#define LAYER_API_VERSION 0x4240
#define LAYER_API_VERSION_100 100

static cl_icd_dispatch loader, below, layer;
static atomic_bool layered;

static int match_loader(struct dl_phdr_info *object, size_t size, void *found)
{
    (void)size;
    *(const char **)found = object->dlpi_name;
    return strstr(object->dlpi_name, "/libOpenCL") != NULL;
}

/* RTLD_NEXT misses a loader that came in with a plugin of the program, such as a Python module. */
static void find_loader(void)
{
    int saved = errno;
    void *library = RTLD_NEXT;
    if (!dlsym(library, "clGetPlatformIDs")) {
        const char *name = NULL;
        if (!dl_iterate_phdr(match_loader, (void *)&name))
            name = "libOpenCL.so.1";
        library = dlopen(name, RTLD_LAZY);
    }
    if (library) {
#define FUNCTION(name) loader.name = (__typeof__(loader.name))dlsym(library, #name);
#include "plugins/opencl/functions.def"
    }
    dlerror();
    errno = saved;
}

const cl_icd_dispatch *driver(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (layered)
        return &below;
    pthread_once(&once, find_loader);
    return &loader;
}

bool driver_is_layered(const cl_icd_dispatch *table)
{
    return table == &below;
}

cl_int give_info(const void *answer, size_t answer_size, size_t size, void *value, size_t *size_out)
{
    if (value && size < answer_size)
        return CL_INVALID_VALUE;
    if (value)
        memcpy(value, answer, answer_size);
    if (size_out)
        *size_out = answer_size;
    return CL_SUCCESS;
}

cl_int clGetLayerInfo(cl_uint name, size_t size, void *value, size_t *size_out)
{
    const cl_uint version = LAYER_API_VERSION_100;
    if (name != LAYER_API_VERSION)
        return CL_INVALID_VALUE;
    return give_info(&version, sizeof version, size, value, size_out);
}

cl_int clInitLayer(cl_uint count, const cl_icd_dispatch *target, cl_uint *count_out,
                   const cl_icd_dispatch **layer_out)
{
    static atomic_flag taken = ATOMIC_FLAG_INIT;
    const cl_uint ours = sizeof layer / sizeof(void *);
    if (!target || !count_out || !layer_out || atomic_flag_test_and_set(&taken))
        return CL_INVALID_VALUE;
    *count_out = count < ours ? count : ours;
    memcpy(&below, target, *count_out * sizeof(void *));
    layer = below;
#define FUNCTION(name) layer.name = name;
#include "plugins/opencl/functions.def"
    *layer_out = &layer;

    /* The table points into the loader, which must then outlast the program's dlclose(). */
    Dl_info owner;
    if (dladdr((void *)below.clGetPlatformIDs, &owner))
        dlopen(owner.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
    layered = true;
    return CL_SUCCESS;
}
