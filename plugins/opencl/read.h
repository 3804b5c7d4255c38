/* Turns the tracer's records into activity and findings. */
#ifndef OPENCL_READ_H
#define OPENCL_READ_H

#include "plugins/common/gpu/activity.h"
#include "plugins/common/gpu/rules.h"
#include "plugins/opencl/records.h"

/* Reads the file of one process. It trusts none of it: the program can write over its mapping. */
void read_records(const union record *records, size_t count, struct activity *activity,
                  struct rules *rules, pmx_result *result);

#endif
