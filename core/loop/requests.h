/* The host's loop: requests wait, run in workers and are answered. plugin.h describes these. */
#ifndef CORE_LOOP_REQUESTS_H
#define CORE_LOOP_REQUESTS_H

#include <profmux/plugin.h>

uint64_t request_start(const struct pmx_request *given);
void request_cancel(uint64_t handle);
uint32_t requests_step(double timeout_sec);
void requests_end_all(void); /* without callbacks */

#endif
