/* The choice of a backend for a request. */
#ifndef CORE_PLUGINS_BACKENDS_H
#define CORE_PLUGINS_BACKENDS_H

#include "core/plugins/loader.h"
#include <profmux/sdk/buf.h>

/* The first that can do the operation here. Adds its checked `options` to `params`. */
const struct plugin *backend_choose(const char *operation, const pmx_value *declared,
                                    pmx_value *params);
int backend_ask(const char *entry, const pmx_value *params, pmx_result *result, pmx_value *reply);
int check_backend_names(const pmx_value *params); /* fails on one that is mistyped */
const char *backend_mode(const struct plugin *backend);

#endif
