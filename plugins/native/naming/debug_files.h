/* Gives a module to libdwfl, and finds its separate debug file for it. */
#ifndef NATIVE_NAMING_DEBUG_FILES_H
#define NATIVE_NAMING_DEBUG_FILES_H

#include "plugins/native/naming/modules.h"

#include <elfutils/libdwfl.h>

struct debug_search;

/* Reads the plugin's settings. It changes the environment until debug_search_free(), so no other
 * thread may run at either time, and no program may be started in between. */
struct debug_search *debug_search_new(void);
void debug_search_free(struct debug_search *search);

struct debug_session {
    struct debug_search *search;
    struct module *module;
    Dwfl *dwfl;
    Dwfl_Module *handle; /* libdwfl's functions accept the NULL of a failure */
};

/* The session must not move until it is closed. */
void debug_session_open(struct debug_session *session, struct debug_search *search,
                        struct module *module);
void debug_session_close(struct debug_session *session);

#endif
