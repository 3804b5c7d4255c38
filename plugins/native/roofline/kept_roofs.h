/* Roofs are kept in the user's cache folder, for each host and choice of CPUs. */
#ifndef NATIVE_ROOFLINE_KEPT_ROOFS_H
#define NATIVE_ROOFLINE_KEPT_ROOFS_H

#include "plugins/native/roofline/roofs.h"

/* Reads them, or else measures and keeps them. A note in `facts` tells which. */
int get_roofs(const struct cores *cores, pmx_value *facts, struct roofs *roofs);

#endif
