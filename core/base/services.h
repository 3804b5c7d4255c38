/* The table of services behind `pmx`. It starts with those of this layer: values and errors. */
#ifndef CORE_BASE_SERVICES_H
#define CORE_BASE_SERVICES_H

#include <profmux/plugin.h>

extern struct pmx_host services;

#endif
