/* Names for the numbers in a trace. */
#ifndef OPENCL_NAMES_H
#define OPENCL_NAMES_H

#include "plugins/opencl/records.h"

extern const char *const function_names[FUNCTION_COUNT];
/* OpenCL's name for the command of a function that transfers data; else NULL. */
extern const char *const transfer_names[FUNCTION_COUNT];

struct status_text {
    char text[24];
};
/* "CL_INVALID_VALUE", or for a code with no name "error -9999", in `room`. */
const char *status_name(int32_t status, struct status_text *room);

#endif
