/* The plugins on the plugin path. */
#ifndef CORE_PLUGINS_CATALOG_H
#define CORE_PLUGINS_CATALOG_H

#include "core/plugins/loader.h"

#include <stdbool.h>

/* {name, kind, version, abi, path, manifest, imports} for each file, or {name, path, error} for
 * one that is skipped. A child process looks, so no plugin can harm the caller. */
const pmx_value *catalog(void);
/* The same, and quicker: less our own plugins that are known to have no operations or formats. */
const pmx_value *catalog_of_operations(void);

bool offers_backends(const pmx_value *manifest); /* several, in place of being one */

/* Loads the plugin of that name and kind. NAME.so is tried first, which spares the survey. */
struct plugin *plugin_find(const char *name, uint32_t kind);
struct plugin *plugin_by_file_name(const char *name, uint32_t kind); /* only that first try */
struct plugin *plugin_of_ours(const char *name);  /* an extension that no site's plugin can hide */
struct plugin *plugin_of(const pmx_value *entry); /* fails on bad settings too */
const pmx_value *plugin_settings(const char *name);

#endif
