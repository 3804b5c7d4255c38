/* The operations `compare` and `ab`. */
#ifndef CORE_COMPARE_COMPARE_H
#define CORE_COMPARE_COMPARE_H

#include <profmux/plugin.h>

int op_compare(const pmx_value *params, pmx_value *reply);
int op_ab(const pmx_value *params, pmx_value *reply);

#endif
