/* Loads one plugin file, and brackets the calls into it. */
#ifndef CORE_PLUGINS_LOADER_H
#define CORE_PLUGINS_LOADER_H

#include <profmux/plugin.h>

struct plugin {
    struct pmx_plugin table; /* what a shorter table lacks is zero */
    char *path;
    pmx_value *manifest, *settings, *settings_fault;
    struct plugin *next;
};

/* Loads it once, for good. */
struct plugin *plugin_load(const char *path);
/* One of several backends that a plugin offers, with settings of its own. */
struct plugin *plugin_as_backend(const struct plugin *plugin, const char *name,
                                 const pmx_value *manifest);
struct plugin *plugin_loaded(const char *name);      /* or NULL */
struct plugin *plugin_loaded_from(const char *path); /* or NULL */
const char *plugin_kind_name(uint32_t kind);
/* The name of its section in the configuration. Yours to free. */
char *plugin_section(const char *kind, const char *name);
const char *plugin_running(void); /* the name of the one that is being called */
int plugin_check_settings(const struct plugin *plugin);

/* Between these two, a crash or a hang is the plugin's. NULL enters the core, on a plugin's behalf.
 */
struct visit {
    const struct plugin *plugin;
    char outer[64];
};
struct visit plugin_enter(const struct plugin *plugin);
int plugin_leave(const struct visit *visit, int status);
/* PLUGIN_CALL(plugin, collect(params, result)) gives a status, with an error recorded. */
#define PLUGIN_CALL(plugin, call)                                                                  \
    ({                                                                                             \
        struct visit visit_ = plugin_enter(plugin);                                                \
        plugin_leave(&visit_, (plugin)->table.call);                                               \
    })

#endif
