/* Gives an ELF file to libdwfl, and finds its separate debug file for it. */
#ifndef COMMON_SYMBOLS_DEBUG_FILES_H
#define COMMON_SYMBOLS_DEBUG_FILES_H

#include <elfutils/libdwfl.h>
#include <stdbool.h>

/* Why debug information that exists was not read, or not all of it. */
enum obstacle {
    OBSTACLE_NONE,
    OBSTACLE_SIZE, /* a separate file inflates to more than `debug_limit_mb` */
    OBSTACLE_ZSTD, /* this elfutils cannot inflate it */
    OBSTACLE_SPLIT /* a unit's .dwo file is missing, or in a package that elfutils cannot read */
};

struct debug_search;

/* Reads native's settings. It changes the environment until debug_search_free(), so no other
 * thread may run at either time, and no program may be started in between. */
struct debug_search *debug_search_new(void);
void debug_search_free(struct debug_search *search);

struct debug_session {
    struct debug_search *search;
    const char *path;
    Elf *elf;
    Dwfl *dwfl;
    Dwfl_Module *handle; /* libdwfl's functions accept the NULL of a failure */
    double inflated_mb;  /* the size of its compressed sections, once inflated */
    bool has_zstd, wants_dwarf;
};

/* The session must not move until it is closed. */
void debug_session_open(struct debug_session *session, struct debug_search *search,
                        const char *path, Elf *elf);
/* Call it once. With NULL it may set `obstacle`. */
Dwarf *debug_session_dwarf(struct debug_session *session, Dwarf_Addr *bias,
                           enum obstacle *obstacle);
void debug_session_close(struct debug_session *session);

#endif
