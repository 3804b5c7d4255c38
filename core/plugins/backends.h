/* The choice of a backend for a request. */
#ifndef CORE_PLUGINS_BACKENDS_H
#define CORE_PLUGINS_BACKENDS_H

#include "core/plugins/loader.h"
#include <profmux/sdk/buf.h>

/* The request's `backend`, else the configured ones. */
void backend_candidates(const pmx_value *params, struct words *names);
/* The first that can do the operation here. Adds its checked `options` to `params`. */
const struct plugin *backend_choose(const char *operation, pmx_value *params);
int check_backend_names(const pmx_value *params); /* fails on one that is mistyped */
const char *backend_mode(const struct plugin *backend);

#endif
