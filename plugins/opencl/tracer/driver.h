/* The way to the real OpenCL. The wrappers are reached in two ways: as preloaded symbols, which
 * works under any loader, and as a layer of the loader, which also works for a program that finds
 * its functions with dlopen() and dlsym(). */
#ifndef TRACER_DRIVER_H
#define TRACER_DRIVER_H

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#define CL_USE_DEPRECATED_OPENCL_2_0_APIS
#define CL_USE_DEPRECATED_OPENCL_2_2_APIS

/* What these headers declare is what the library exports. */
#pragma GCC visibility push(default)
#include <CL/cl_icd.h>
cl_int clGetLayerInfo(cl_uint name, size_t size, void *value, size_t *size_out);
cl_int clInitLayer(cl_uint count, const cl_icd_dispatch *target, cl_uint *count_out,
                   const cl_icd_dispatch **layer_out);
/* Newer loaders from Khronos take no layer without the first of these. */
cl_int clInitLayerWithProperties(cl_uint count, const cl_icd_dispatch *target, cl_uint *count_out,
                                 const cl_icd_dispatch **layer_out, const cl_ulong *properties);
cl_int clDeinitLayer(void);
#pragma GCC visibility pop

#include <stdbool.h>

/* The functions below the layer once the loader has set it up, and until then the loader's own. */
const cl_icd_dispatch *driver(void);
bool driver_is_layered(const cl_icd_dispatch *table);

/* Calls a function of that table, which an old loader may lack. */
#define FORWARD(table, name, missing, ...) ((table)->name ? (table)->name(__VA_ARGS__) : (missing))

/* Answers a clGet...Info query with `answer`. */
cl_int give_info(const void *answer, size_t answer_size, size_t size, void *value,
                 size_t *size_out);

#endif
