/* The plugins on the plugin path. */
#ifndef CORE_PLUGINS_CATALOG_H
#define CORE_PLUGINS_CATALOG_H

#include "core/plugins/loader.h"

/* {name, kind, version, abi, path, manifest, imports} for each file, or {name, path, error} for
 * one that is skipped. A child process looks, so no plugin can harm the caller. */
const pmx_value *catalog(void);
/* The usable entries' items in the manifest's list `what`: the one whose `key` is `text`. */
const pmx_value *catalog_find(const char *what, const char *key, const char *text,
                              const pmx_value **entry);

/* Loads the plugin of that name and kind. NAME.so is tried first, which spares the survey. */
struct plugin *plugin_find(const char *name, uint32_t kind);
struct plugin *plugin_of(const pmx_value *entry); /* fails on bad settings too */

#endif
