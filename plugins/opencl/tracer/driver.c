#include "plugins/opencl/tracer/driver.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

/* From CL/cl_layer.h, which older header packages lack. */
#define LAYER_API_VERSION 0x4240
#define LAYER_API_VERSION_100 100

static cl_icd_dispatch loader, below, layer;
static atomic_bool layered;

/* The tables point into that function's library, which must then outlast the program's dlclose().
 */
static void pin_library(void *function)
{
    Dl_info owner;
    if (function && dladdr(function, &owner))
        dlopen(owner.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

struct search {
    size_t skip;
    char name[PATH_MAX];
};

static int take_name(struct dl_phdr_info *object, size_t size, void *data)
{
    (void)size;
    struct search *search = data;
    if (search->skip--)
        return 0;
    snprintf(search->name, sizeof search->name, "%s", object->dlpi_name);
    return 1;
}

static bool has_opencl(void *library)
{
    void *function = dlsym(library, "clGetPlatformIDs");
    return function && function != (void *)clGetPlatformIDs;
}

/* The first loaded library that has OpenCL, under any name: some drivers are linked directly. */
static void *find_loaded(void)
{
    for (size_t place = 0;; place++) {
        struct search search = {.skip = place};
        if (!dl_iterate_phdr(take_name, &search))
            return NULL;
        void *library = *search.name ? dlopen(search.name, RTLD_LAZY | RTLD_NOLOAD) : NULL;
        if (library && has_opencl(library))
            return library;
        if (library)
            dlclose(library);
    }
}

/* RTLD_NEXT misses a loader that came in with a plugin of the program, such as a Python module. */
static void find_loader(void)
{
    int saved = errno;
    void *library = has_opencl(RTLD_NEXT) ? RTLD_NEXT : find_loaded();
    if (!library)
        library = dlopen("libOpenCL.so.1", RTLD_LAZY);
    if (library) {
#define FUNCTION(name) loader.name = (__typeof__(loader.name))dlsym(library, #name);
#include "plugins/opencl/functions.def"
    }
    pin_library((void *)loader.clGetPlatformIDs);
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
    pin_library((void *)below.clGetPlatformIDs);
    layered = true;
    return CL_SUCCESS;
}

cl_int clInitLayerWithProperties(cl_uint count, const cl_icd_dispatch *target, cl_uint *count_out,
                                 const cl_icd_dispatch **layer_out, const cl_ulong *properties)
{
    (void)properties;
    return clInitLayer(count, target, count_out, layer_out);
}

/* The loader is about to unload the drivers, and answers any later call itself. */
cl_int clDeinitLayer(void)
{
    layered = false;
    return CL_SUCCESS;
}
