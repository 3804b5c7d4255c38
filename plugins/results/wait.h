/* The operation `wait`. */
#ifndef PLUGINS_RESULTS_WAIT_H
#define PLUGINS_RESULTS_WAIT_H

#include <profmux/plugin.h>

int wait_for_job(const pmx_value *params, pmx_value *reply);

#endif
