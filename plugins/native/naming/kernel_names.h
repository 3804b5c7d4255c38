/* Names for the kernel's functions. */
#ifndef NATIVE_NAMING_KERNEL_NAMES_H
#define NATIVE_NAMING_KERNEL_NAMES_H

#include "plugins/common/symbols/places.h"

#define KERNEL_FUNCTION "[kernel]"

/* Adds one place for each of the sorted addresses. Address 0 is the kernel as a whole. */
void kernel_names_add(const uint64_t *addresses, size_t count, struct places *places);

#endif
