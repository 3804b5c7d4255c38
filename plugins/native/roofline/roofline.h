/* `roofline`: measured roofs, and points from a timed run and a counted run of the program. */
#ifndef NATIVE_ROOFLINE_ROOFLINE_H
#define NATIVE_ROOFLINE_ROOFLINE_H

#include <profmux/plugin.h>

int native_roofline_accepts(void);
int native_roofline(const pmx_value *params, pmx_result *result);

#endif
