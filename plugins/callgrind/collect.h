/* collect: runs the program under valgrind. */
#ifndef CALLGRIND_COLLECT_H
#define CALLGRIND_COLLECT_H

#include <profmux/plugin.h>

int check_request(const pmx_value *params);
int callgrind_collect(const pmx_value *params, pmx_result *result);

#endif
