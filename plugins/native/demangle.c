/* libiberty's header declares an xrealloc() of its own, so no support header may join it here. */
#include "plugins/native/demangle.h"

#include <ctype.h>
#include <stdbool.h>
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

/* Whether the text is such a suffix, and not a further part of a name with dots, as Go has. */
static bool is_clone_suffix(const char *text)
{
    static const char *const kinds[] = {".cold",      ".part",     ".isra",
                                        ".constprop", ".lto_priv", ".llvm"};
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        size_t length = strlen(kinds[i]);
        if (strncmp(text, kinds[i], length))
            continue;
        const char *rest = text + length;
        return !*rest ? i == 0
                      : *rest == '.' && (isdigit((unsigned char)rest[1]) || is_clone_suffix(rest));
    }
    return false;
}

void strip_suffixes(char *symbol)
{
    for (char *at = symbol; *at && *++at;)
        if (*at == '@' || (*at == '.' && is_clone_suffix(at)))
            *at = '\0';
}
