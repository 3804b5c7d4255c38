/* The OpenCL devices of this host. */
#ifndef OPENCL_DEVICES_H
#define OPENCL_DEVICES_H

#include <profmux/plugin.h>

/* Adds a line of text for each platform and device to the map. Fails if there is no device. */
int describe_devices(pmx_value *fields);

#endif
