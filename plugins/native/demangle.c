/* libiberty's header declares an xrealloc() of its own, so no support header may join it here. */
#include "plugins/native/demangle.h"

#include <string.h>

#define HAVE_DECL_BASENAME 1
#ifdef HAVE_LIBIBERTY_DEMANGLE_H
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif

char *demangle(const char *symbol)
{
    char *name = rust_demangle(symbol, DMGL_NO_OPTS); /* first: its old scheme is valid C++ */
    return name ? name : cplus_demangle_v3(symbol, DMGL_NO_OPTS);
}

void strip_suffixes(char *symbol)
{
    static const char *const suffixes[] = {"@GLIBC", "@@",          ".part.",     ".isra.",
                                           ".llvm.", ".constprop.", ".lto_priv.", ".cold."};
    for (size_t i = 0; i < sizeof suffixes / sizeof *suffixes; i++) {
        char *found = strstr(symbol, suffixes[i]);
        if (found && found != symbol)
            *found = '\0';
    }
    char *last = strrchr(symbol, '.');
    if (last && last != symbol && !strcmp(last, ".cold"))
        *last = '\0';
}
