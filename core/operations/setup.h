/* The configuration of every installed plugin at once. */
#ifndef CORE_OPERATIONS_SETUP_H
#define CORE_OPERATIONS_SETUP_H

#include <profmux/plugin.h>

/* Fails on a bad key or value. Notes what has no effect. `settings` is a list to fill, or NULL. */
int review_configuration(pmx_value *reply, pmx_value *settings);

#endif
